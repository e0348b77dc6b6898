"""Has this happened before? The incidents most like one, or that best match some words."""

from __future__ import annotations

import heapq
from typing import TYPE_CHECKING

from backtrail.memory import likeness, patterns, resolutions, wording
from backtrail.model.errors import UsageError
from backtrail.model.kinds import normal_kind
from backtrail.model.v1 import memory_pb2 as memory
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import FindSimilarRequest, FindSimilarResponse, GetStatsRequest, Match
from backtrail.store import Store, candidates
from backtrail.store.resolutions import original
from backtrail.store.scope import Scope
from backtrail.workbench import indexing
from backtrail.workbench.history import inquiries
from backtrail.workbench.history.recurring import Recall
from backtrail.workbench.history.resolving import first_of_event
from backtrail.workbench.history.verdicts import Time
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, workspace_folder

if TYPE_CHECKING:
    from sqlalchemy import Connection

MAX_TEXT = 10_000
# The matches end early past this, to stay under the 4 MiB that gRPC clients take by default.
_MAX_BYTES = 3 << 20


def similar(
    incident_id: str | None = None,
    *,
    text: str | None = None,
    limit: int = inquiries.USUAL_MATCHES,
    since: Time | None = None,
    until: Time | None = None,
    robot: str | None = None,
    site: str | None = None,
    kind: str | None = None,
    tz: str | None = None,
    workspace: StrPath | None = None,
) -> FindSimilarResponse:
    """`matches` are the incidents most like this one, or that best match `text`; `pattern` is what it belongs to."""
    request = inquiries.similar_request(incident_id, text, limit, inquiries.scope(since, until, robot, site, kind, tz))
    with open_store(workspace_folder(workspace)) as store:
        return find_similar(store, request)


def scope_of(request: FindSimilarRequest | GetStatsRequest) -> Scope:
    if request.since_ns < 0 or request.until_ns < 0 or 0 < request.until_ns <= request.since_ns:
        raise UsageError("The time range is empty. Give --since before --until.")
    return Scope(request.since_ns, request.until_ns, request.robot_id, request.site, normal_kind(request.kind.strip()))


def find_similar(store: Store, request: FindSimilarRequest) -> FindSimilarResponse:
    if bool(request.id) == bool(request.text):
        raise UsageError("Give an incident's id, or --text with words to search for, and not both.")
    if len(request.text) > MAX_TEXT:
        raise UsageError(f"The text has {len(request.text):,} characters, over the limit of {MAX_TEXT:,}. Shorten it.")
    scope, limit = scope_of(request), min(request.limit or inquiries.USUAL_MATCHES, inquiries.MAX_MATCHES)
    if request.text:
        with indexing.history(store) as connection:
            return _response(connection, _by_words(connection, request.text, scope, limit))

    incident = first_of_event(store, request.id)
    own = likeness.signature(incident, store.excerpt(incident))
    with indexing.history(store) as connection:
        response = _response(connection, _by_likeness(connection, incident, own, scope, limit))
        recall = Recall(connection)
        bar = recall.bars(own.pattern_id).get(own.pattern_id, [None])[-1]
        about = FindSimilarResponse(
            incident_id=incident.id,
            recurrence=recall.recurrence(incident),
            pattern=recall.pattern(own.pattern_id, Scope(), bar),
            changes=recall.changes(incident),
            class_hint=resolutions.class_hint(incident),
        )
    response.MergeFrom(about)
    return response


def _by_likeness(
    connection: Connection, incident: Incident, own: likeness.Signature, scope: Scope, limit: int
) -> list[Match]:
    keys = candidates.near(connection, incident, scope)
    signed = (
        (other, likeness.signature(other, excerpt)) for other, excerpt in candidates.with_excerpts(connection, keys)
    )
    scored = ((round(likeness.similarity(own, signature), 4), other, signature) for other, signature in signed)
    matches = []
    # Of equals, the one that was resolved is the more useful.
    for value, other, signature in heapq.nlargest(
        limit, scored, key=lambda row: (row[0], row[1].resolution.fixed_ns, row[1].id)
    ):
        if value >= likeness.LEAST:
            reasons, differences = likeness.explained(own, signature)
            strength = likeness.strength(own, signature, value)
            matches.append(
                Match(incident=other, similarity=value, strength=strength, reasons=reasons, differences=differences)
            )
    return matches


def _by_words(connection: Connection, text: str, scope: Scope, limit: int) -> list[Match]:
    terms = wording.terms(text)
    found = candidates.by_words(connection, list(terms), scope, limit) if terms else {}
    incidents, matches = candidates.bodies(connection, list(found)), []
    for key, value in found.items():
        if incident := incidents.get(key):
            words = wording.of_incident(incident, patterns.cause_of(incident))
            had = dict.fromkeys(word for term, word in terms.items() if f" {term}" in words)
            lacked = dict.fromkeys(word for word in terms.values() if word not in had)
            matches.append(
                Match(
                    incident=incident,
                    similarity=round(value, 4),
                    # Words alone are never a strong match.
                    strength=memory.STRENGTH_WEAK if lacked else memory.STRENGTH_MODERATE,
                    reasons=[f"has the words: {', '.join(had)}"],
                    differences=[f"lacks: {', '.join(lacked)}"] if lacked else [],
                )
            )
    return matches


def _response(connection: Connection, matches: list[Match]) -> FindSimilarResponse:
    response, room = FindSimilarResponse(), _MAX_BYTES
    for match in matches:
        match.pattern_id = patterns.pattern_id(match.incident)
        if match.incident.HasField("resolution"):
            settled = original(connection, match.incident)
            match.resolution.CopyFrom((settled if settled.HasField("resolution") else match.incident).resolution)
        room -= match.ByteSize()
        if room < 0 and response.matches:
            break
        response.matches.append(match)
    return response
