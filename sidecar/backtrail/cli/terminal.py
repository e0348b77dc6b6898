"""Results on standard output; warnings, and a progress bar on long work, on standard error; and typed lines."""

from __future__ import annotations

import os
import select
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from backtrail.memory.account import printable

# A signal that comes just before a blocking call, or to another thread, does not end the call, and Python acts on it
# only afterwards. So a wait that Ctrl-C should end wakes this often.
WAKE_EVERY_S = 0.2
_QUIET_S = 0.7
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def tell(label: str, text: str) -> None:
    print(f"{label}: " + "\n  ".join(printable(line) for line in text.split("\n")), file=sys.stderr)


def typed_line() -> str | None:
    """The next line of standard input, or None if the input ends first."""
    line = bytearray()
    while not line.endswith(b"\n"):
        if select.select([sys.stdin], [], [], WAKE_EVERY_S)[0]:
            # Unbuffered, since `select` would not see a later line in a buffer.
            if not (byte := os.read(sys.stdin.fileno(), 1)):
                return None
            line += byte
    return line.decode(sys.stdin.encoding, errors="replace")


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
