"""How far a use case is, for whoever wants to know."""

from __future__ import annotations

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called now and then with the share of the work that is done, from 0 to 1."""


def part(progress: Progress | None, index: int, parts: int) -> Progress:
    """Reports one of several equal parts of the work."""

    def tell(share: float) -> None:
        if progress:
            progress((index + share) / parts)

    return tell
