"""Finding the few incidents that are worth a closer look, without reading the rest."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, case, func, literal, select, tuple_

from backtrail.model.v1.incident_pb2 import RESOLUTION_STATE_RESOLVED, RESOLUTION_STATE_WONT_FIX, Excerpt, Incident
from backtrail.store import runs, tables
from backtrail.store.scope import Scope
from backtrail.store.tables import storable

# How many incidents one is compared with. A smaller history is compared whole.
MOST = 300
# How many incidents tell how rare a word is.
_SAMPLE = 5_000

_traits, _words = tables.traits.c, tables.words.c


def near(connection: Connection, incident: Incident, scope: Scope) -> list[runs.Key]:
    """Those most likely to be like it, and those whose resolution is most likely to help."""
    tenant, incident_id = runs.key_of(incident)
    own = connection.execute(select(tables.traits).filter_by(tenant=tenant, id=incident_id)).first()
    if own is None:
        return []
    # Adding nothing keeps SQLite from walking the table through its index of ids, which takes ten times as long.
    is_other = (_traits.tenant.concat("") == tenant, _traits.id.concat("") != own.id, _traits.left_out != "linked")
    others = select(_traits.id).where(*is_other, *scope.incidents())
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
    for conditions, up_to in (
        ([same_pattern, is_settled], MOST // 10),
        ([same_pattern], MOST * 2 // 3),
        ([~same_pattern], MOST),
    ):
        query = others.where(*conditions).order_by(*order).limit(up_to)
        fresh = [found_id for found_id in connection.scalars(query) if found_id not in found]
        found |= dict.fromkeys(fresh[: up_to - len(found)])
    return [(tenant, found_id) for found_id in found]


def by_words(connection: Connection, terms: Sequence[str], scope: Scope, limit: int) -> dict[runs.Key, float]:
    """The best matches, each with the share of the terms that it has. A rare term weighs more than a common one."""
    find = func.instr if connection.dialect.name == "sqlite" else func.strpos
    has = [case((find(_words.text, f" {storable(term)}") > 0, 1), else_=0) for term in terms]
    # Ids are hashes, so the first by id are a random sample.
    sample = (
        select(*(each.label(f"term{n}") for n, each in enumerate(has))).order_by(_words.id).limit(_SAMPLE).subquery()
    )
    total, *counts = connection.execute(select(func.count(), *map(func.sum, sample.c))).one()
    # A term that nothing at all has may be a mere figure of speech.
    unseen = total if total == _SAMPLE else 1
    weights = [math.log(1 + (total / count if count else unseen)) for count in counts]
    score = sum((each * weight for each, weight in zip(has, weights, strict=True)), start=literal(0.0)).label("score")
    query = select(_words.tenant, _words.id, score).order_by(score.desc(), _words.rank.desc(), _words.id).limit(limit)
    if conditions := scope.incidents():
        query = query.where(_words.id.concat("").in_(select(_traits.id).where(*conditions)))
    return {(row.tenant, row.id): min(row.score / sum(weights), 1.0) for row in connection.execute(query) if row.score}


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
