"""Tokens, and the robots of guests. Of a token's secret there is only a hash."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from backtrail.model.errors import NotFoundError
from backtrail.model.v1.token_pb2 import Token
from backtrail.store import runs, tables
from backtrail.store.changes import Changes
from backtrail.store.database import Database

_TOKENS = tables.tokens.c


class KnownRobot(NamedTuple):
    """A guest's."""

    config: str
    sender_id: str = ""
    sequence: int = 0
    """Of the last batch that was charged for."""


def add(database: Database, token: Token, digest: str) -> None:
    row = {"tenant": token.tenant_id, "token_id": token.id, "digest": digest, "body": token.SerializeToString()}
    with database.writing() as connection:
        connection.execute(tables.tokens.insert(), row)


def by_digest(database: Database, digest: str) -> Token | None:
    with database.reading() as connection:
        body = connection.scalar(select(_TOKENS.body).where(_TOKENS.digest == digest))
    return None if body is None else Token.FromString(body)


def read(database: Database, ids: Collection[str] | None = None) -> list[Token]:
    """Oldest first. With no `ids`, every one."""
    query = select(_TOKENS.body)
    queries = [query] if ids is None else [query.where(_TOKENS.token_id.in_(some)) for some in runs.batches(list(ids))]
    with database.reading() as connection:
        found = [Token.FromString(body) for each in queries for body in connection.scalars(each)]
    return sorted(found, key=lambda token: (token.created_ns, token.id))


def revoke(database: Database, token_id: str) -> Token:
    with database.writing() as connection:
        token = _locked(connection, token_id)
        token.revoked_ns = token.revoked_ns or time.time_ns()
        _rewrite(connection, token)
    return token


def known_robot(database: Database, tenant: str, robot_id: str) -> KnownRobot | None:
    query = select(*(tables.guest_robots.c[name] for name in KnownRobot._fields))
    with database.reading() as connection:
        row = connection.execute(query.filter_by(tenant=tenant, robot_id=robot_id)).first()
    return KnownRobot(*row) if row else None


def charge(
    database: Database, token_id: str, robot_id: str, robot: KnownRobot, spend: Callable[[Token], None]
) -> Token:
    """Stores the robot and what `spend` makes of the token, together."""
    with database.writing() as connection:
        token = _locked(connection, token_id)
        spend(token)
        _rewrite(connection, token)
        key = {"tenant": token.tenant_id, "robot_id": robot_id}
        connection.execute(tables.guest_robots.delete().filter_by(**key))
        connection.execute(tables.guest_robots.insert(), key | robot._asdict())
    return token


def spend(database: Database, token_id: str, change: Callable[[Token], None]) -> None:
    with database.writing() as connection:
        change(token := _locked(connection, token_id))
        _rewrite(connection, token)


def outcomes(database: Database, tenant: str) -> int:
    with database.reading() as connection:
        queries = (
            select(func.count()).where(table.c.tenant == tenant) for table in (tables.incidents, tables.successes)
        )
        return sum(connection.execute(query).scalar_one() for query in queries)


def _locked(connection: Connection, token_id: str) -> Token:
    Changes(connection)
    if (body := connection.scalar(select(_TOKENS.body).where(_TOKENS.token_id == token_id))) is None:
        raise NotFoundError(f"The token {token_id} has just been purged.")
    return Token.FromString(body)


def _rewrite(connection: Connection, token: Token) -> None:
    connection.execute(tables.tokens.update().where(_TOKENS.token_id == token.id), {"body": token.SerializeToString()})
