"""How a search hands its work to workers, without knowing about jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Mapper(Protocol):
    def __call__(self, stage: str, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]: ...


def here(stage: str, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """In this process, which then runs the owner's code. It is for benchmarks and tests."""
    return list(map(function, items))


def batches(items: Sequence[_Item], size: int) -> list[Sequence[_Item]]:
    """One reroll is too little work for a unit."""
    return [items[first : first + size] for first in range(0, len(items), size)]
