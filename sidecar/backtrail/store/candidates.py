"""Finding the few incidents that are worth a closer look, without reading the rest."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, and_, case, func, literal, select, tuple_

from backtrail.model.v1.incident_pb2 import RESOLUTION_STATE_RESOLVED, RESOLUTION_STATE_WONT_FIX, Excerpt, Incident
from backtrail.store import runs, tables
from backtrail.store.scope import Scope
from backtrail.store.tables import storable

# How many incidents one is compared with. A smaller history is compared whole.
MOST = 300

_traits, _words = tables.traits.c, tables.words.c
_JOINED = tables.words.join(tables.traits, and_(_words.id == _traits.id, _words.tenant == _traits.tenant))
_STANDS_ALONE = _traits.left_out != "linked"


def near(connection: Connection, incident: Incident, scope: Scope) -> list[runs.Key]:
    """Those most likely to be like it, and those whose resolution is most likely to help."""
    tenant, incident_id = runs.key_of(incident)
    own = connection.execute(select(tables.traits).filter_by(tenant=tenant, id=incident_id)).first()
    if own is None:
        return []
    others = select(_traits.id).where(_traits.tenant == tenant, _traits.id != own.id, _STANDS_ALONE, *scope.incidents())
    is_settled = _traits.state.in_([RESOLUTION_STATE_RESOLVED, RESOLUTION_STATE_WONT_FIX])
    shared = sum(
        (
            case((condition, weight), else_=0)
            for condition, weight in (
                (_traits.course == own.course, 4),
                (_traits.topic == own.topic, 2),
                (_traits.kind == own.kind, 1),
            )
        ),
        start=literal(0),
    )
    order = (shared.desc(), func.abs(_traits.at_ns - own.at_ns), _traits.id)
    same_pattern = _traits.pattern == own.pattern
    found: dict[str, None] = {}
    for conditions, up_to in (([same_pattern, is_settled], MOST // 10), ([same_pattern], MOST * 2 // 3), ([], MOST)):
        query = others.where(*conditions, _traits.id.not_in(found)).order_by(*order).limit(up_to - len(found))
        found |= dict.fromkeys(connection.scalars(query))
    return [(tenant, found_id) for found_id in found]


def by_words(connection: Connection, terms: Sequence[str], scope: Scope, limit: int) -> dict[runs.Key, float]:
    """The best matches, each with the share of the terms that it has. A rare term weighs more than a common one."""
    has = [case((_words.text.like(f"% {storable(term)}%"), 1), else_=0) for term in terms]
    total, *counts = connection.execute(select(func.count(), *map(func.sum, has)).select_from(tables.words)).one()
    if not any(counts):
        return {}
    # A term that nothing has says that the question is about something else, but may be a mere figure of speech.
    weights = [math.log(1 + total / count) if count else math.log(2) for count in counts]
    present = [each * weight for each, weight, count in zip(has, weights, counts, strict=True) if count]
    score: ColumnElement[float] = sum(present[1:], start=present[0]).label("score")
    query = (
        select(_traits.tenant, _traits.id, score)
        .select_from(_JOINED)
        .where(_STANDS_ALONE, *scope.incidents())
        .order_by(score.desc(), (_traits.state == RESOLUTION_STATE_RESOLVED).desc(), _traits.at_ns.desc(), _traits.id)
    )
    rows = connection.execute(query.limit(limit))
    return {(row.tenant, row.id): min(row.score / sum(weights), 1.0) for row in rows if row.score}


def with_excerpts(connection: Connection, keys: Sequence[runs.Key]) -> Iterator[tuple[Incident, Excerpt]]:
    """One at a time, as together they would be megabytes."""
    columns = tables.incidents.c
    query = select(columns.body, columns.excerpt).where(*_having(keys))
    for body, excerpt in connection.execute(query):
        yield Incident.FromString(body), Excerpt.FromString(excerpt)


def bodies(connection: Connection, keys: Sequence[runs.Key]) -> Mapping[runs.Key, Incident]:
    found = map(Incident.FromString, connection.scalars(select(tables.incidents.c.body).where(*_having(keys))))
    return {runs.key_of(incident): incident for incident in found}


def _having(keys: Sequence[runs.Key]) -> list[ColumnElement[bool]]:
    columns = tables.incidents.c
    # SQLite uses no index for a list of pairs.
    ids = columns.id.in_([incident_id for _, incident_id in keys])
    return [ids, tuple_(columns.tenant, columns.id).in_(keys), ~columns.withdrawn]
