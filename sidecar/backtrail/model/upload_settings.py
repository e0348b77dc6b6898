"""`[uploads]` in backtrail.toml: on a robot, where its clips go; on a hub, the bucket that it reads them from."""

from __future__ import annotations

import re
from dataclasses import dataclass

from backtrail.model.kinds import SAFETY_KINDS
from backtrail.model.toml_values import KeyValueError, Section, Several, Size

HUB = "hub"


def _is_prefix(url: str) -> bool:
    return bool(re.fullmatch(r"s3://\w[\w.-]{1,254}(/[\w=-][\w.=-]*)*/?", url, re.ASCII)) and len(url) <= 500


@dataclass(frozen=True)
class Uploads(Section):
    to: str = ""
    max_bytes_per_day: Size | None = None
    max_clips_per_day: int | None = None
    safety: Several[str] = SAFETY_KINDS
    bucket: str = ""

    def __post_init__(self) -> None:
        form = '"s3://bucket/prefix", in letters, digits and . _ - ='
        if self.to not in ("", HUB) and not _is_prefix(self.to):
            raise KeyValueError("to", f'`to` must be "{HUB}", or {form}')
        if self.bucket and not _is_prefix(self.bucket):
            raise KeyValueError("bucket", f"`bucket` must be {form}")
        if self.to and self.bucket:
            raise KeyValueError("bucket", "`to` is for a robot, and `bucket` for its hub. Keep one of them")
        if self.max_clips_per_day is not None and not 0 <= self.max_clips_per_day <= 10**6:
            raise KeyValueError("max_clips_per_day", "`max_clips_per_day` must be from 0 to 1,000,000")
        budgets = [key for key in ("max_bytes_per_day", "max_clips_per_day") if getattr(self, key) is not None]
        if self.to and not budgets:
            raise KeyValueError("to", 'uploads need a budget. Add one, such as max_bytes_per_day = "500MB"')
        if budgets and self.bucket:
            raise KeyValueError(budgets[0], f"`{budgets[0]}` is for a robot, and `bucket` for its hub. Keep one")
