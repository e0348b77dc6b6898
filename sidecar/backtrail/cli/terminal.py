"""Results on standard output; warnings, and a progress bar on long work, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from backtrail.memory.account import printable

_QUIET_S = 0.7
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def tell(label: str, text: str) -> None:
    print(f"{label}: " + "\n  ".join(printable(line) for line in text.split("\n")), file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """Appears only on a terminal, and only once the work has taken a while."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    bar: Any = None

    def show(share: float) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(min(share, 1.0) - bar.n)
        elif time.monotonic() - started > _QUIET_S and share < 1:
            from tqdm import tqdm

            bar = tqdm(desc=label, total=1.0, initial=share, bar_format=_BAR, leave=False, miniters=0)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
