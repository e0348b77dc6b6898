"""Brings the index of the history up to date, and reads it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from backtrail.memory import differences, traits
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.store import Store, indexing, scope

if TYPE_CHECKING:
    from sqlalchemy import Connection


def catch_up(store: Store, go_on: Callable[[], None] = lambda: None) -> None:
    indexing.catch_up(store.whole.database, traits.describe, differences.identity, go_on)


def catch_up_for(store: Store, request: ListIncidentsRequest) -> None:
    if scope.needs_index(request):
        catch_up(store)


@contextmanager
def history(store: Store) -> Iterator[Connection]:
    """One consistent view, whose index holds all that was stored before the call."""
    catch_up(store)
    with store.database.reading() as connection:
        yield connection


@contextmanager
def history_twice(store: Store) -> Iterator[tuple[Connection, Connection]]:
    """The same view for two threads. If a writer came between them, both are one connection."""
    with history(store) as first, store.database.reading() as second:
        yield first, second if indexing.mark(first) == indexing.mark(second) else first
