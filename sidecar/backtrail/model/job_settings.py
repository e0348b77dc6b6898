"""The `[jobs]` section of backtrail.toml."""

from __future__ import annotations

import re
from dataclasses import dataclass

from backtrail.model.toml_values import Duration, KeyValueError, Section

MAX_WORKERS = 256


def is_scheduler(address: str) -> bool:
    found = re.fullmatch(r"(?:(?:tcp|tls)://)?(?:[\w.-]{1,253}|\[[0-9a-f:]+\]):(\d{1,5})", address, re.ASCII | re.I)
    return bool(found and 0 < int(found[1]) < 65536)


@dataclass(frozen=True)
class Jobs(Section):
    workers: int | None = None
    """By default, one a core."""
    scheduler: str = ""
    stuck_after: Duration = 60 * 10**9

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise KeyValueError("workers", f"`workers` must be from 1 to {MAX_WORKERS}")
        if self.scheduler and not is_scheduler(self.scheduler):
            raise KeyValueError("scheduler", '`scheduler` must be a Dask scheduler\'s address, as in "tcp://host:8786"')
        if self.scheduler and self.workers:
            raise KeyValueError("workers", "a cluster has its own workers. Drop `workers` or `scheduler`")
        if self.stuck_after < 10**9:
            raise KeyValueError("stuck_after", "`stuck_after` must be at least 1s")
