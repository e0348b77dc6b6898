"""Resolutions, patterns and similar incidents as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from backtrail.cli.text import SHORT_ID, wrapped
from backtrail.memory import account, figures, resolutions
from backtrail.memory.account import printable
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import FindSimilarResponse, Match, Pattern, Strength


def facts(pairs: Iterable[tuple[str, str]], indent: int) -> Iterator[str]:
    """Labels in a column, with their texts wrapped beside them."""
    rows = list(pairs)
    width = indent + max((len(label) for label, _ in rows), default=0) + 2
    for label, text in rows:
        first, *rest = wrapped(" ".join(text.split()), width) or [""]
        yield from (f"{' ' * indent}{label}".ljust(width) + first[width:], *rest)


def resolved(incident: Incident) -> Iterator[str]:
    resolution, short_id = incident.resolution, incident.id[:SHORT_ID]
    yield printable(f"{short_id}  {resolutions.heading(resolution)}")
    yield from facts(resolutions.details(resolution), 2)
    if not resolution.failure_class and (hint := resolutions.class_word(resolutions.class_hint(incident))):
        yield f"It has no class yet. If {hint} fits: backtrail resolve {short_id} --class {hint}"


def pattern(found: Pattern, more: Iterable[tuple[str, str]] = ()) -> Iterator[str]:
    yield printable(f"Pattern {found.id}  {found.title}: {figures.standing(found)}")
    yield from facts([*figures.pattern_facts(found), *more], 2)


def similar(found: FindSimilarResponse) -> Iterator[str]:
    if found.HasField("pattern"):
        own = [("this one", figures.seen(found.recurrence))]
        if found.HasField("changes") and found.changes.incident_id != found.pattern.changes.incident_id:
            own.append(("before this one", figures.changed(found.changes)))
        yield from (*pattern(found.pattern, own), "")
    for index, match in enumerate(found.matches):
        yield from [""][:index]
        yield from _match(match)


def _match(match: Match) -> Iterator[str]:
    incident, identity = match.incident, match.incident.identity
    strength = Strength.Name(match.strength).removeprefix("STRENGTH_").lower()
    yield printable(f"{incident.id[:SHORT_ID]}  {strength} match, similarity {match.similarity:.2f}")
    where = (identity.robot_id, identity.site, identity.policy_version, account.status_word(incident.status))
    outcome = resolutions.sentence(match.resolution) if match.HasField("resolution") else "Open"
    if match.resolution.incident_id not in ("", incident.id):
        outcome = f"As {match.resolution.incident_id[:SHORT_ID]}: {outcome}"
    rows = [
        ("what", f"{account.title(incident)} at {account.when(incident)}; {', '.join(filter(None, where))}"),
        ("alike", "; ".join(match.reasons)),
        ("unlike", "; ".join(match.differences)),
        ("resolution", outcome),
    ]
    yield from facts((row for row in rows if row[1]), 2)
