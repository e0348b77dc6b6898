"""What an alert says. Only these fields leave the machine: no path, note, review or recorded number series."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from backtrail.memory import account, figures, patterns, resolutions
from backtrail.model.summary import summary
from backtrail.model.v1.alert_pb2 import AlertIncident
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import Recurrence
from backtrail.model.wording import SHORT_ID, one_line

_LONGEST = 500


def cut(text: str, most: int = _LONGEST) -> str:
    return one_line(text, most)


def described(incident: Incident, recurrence: Recurrence, link: str) -> AlertIncident:
    described = AlertIncident(
        id=incident.id,
        kind=cut(patterns.outcome_of(incident).kind, 100),
        time_ns=incident.outcome.time_ns,
        status=incident.status,
        summary=cut(incident.summary or summary(incident)),
        recurrence=recurrence,
        link=link.replace("{id}", incident.id).replace("{robot}", quote(incident.identity.robot_id[:100], safe="")),
    )
    for field, value in incident.identity.ListFields():
        setattr(described.identity, field.name, cut(value, 100))
    if described.recurrence.HasField("fix"):
        fix = described.recurrence.fix
        fix.cause, fix.fix, fix.ticket, fix.fixed_in = map(cut, (fix.cause, fix.fix, fix.ticket, fix.fixed_in))
        fix.author = ""
    return described


def headline(incident: AlertIncident) -> str:
    robot = incident.identity.robot_id
    return f"{robot}: {incident.summary}" if robot else incident.summary


def storm_title(kinds: Sequence[str], robots: Sequence[str]) -> str:
    """Of each incident, its kind and its robot."""
    where = f", on {_most_common(filter(None, robots))}" if any(robots) else ""
    return cut(f"{len(kinds):,} incidents in a burst: {_most_common(map(account.kind_word, kinds))}{where}")


def _most_common(names: Iterable[str]) -> str:
    counts = Counter(names)
    said = ", ".join(f"{cut(name, 60)} ({count:,})" for name, count in counts.most_common(3))
    return said + (f" and {len(counts) - 3:,} more" if len(counts) > 3 else "")


def history(incident: AlertIncident) -> list[str]:
    """Whether it happened before, and what was done then."""
    lines, fix = [f"{figures.seen(incident.recurrence)}."], incident.recurrence.fix
    if incident.recurrence.HasField("fix"):
        lines.append(f"Last time ({fix.incident_id[:SHORT_ID]}): {resolutions.sentence(fix)}")
    return lines


def in_one_line(incident: AlertIncident) -> str:
    return " ".join([f"{headline(incident)}.", *history(incident)])


def command(incident: AlertIncident) -> str:
    return f"backtrail show {incident.id[:SHORT_ID]}"
