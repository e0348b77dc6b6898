"""The `[retention]` section of backtrail.toml."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from backtrail.model.toml_values import Read, Section, duration_ns, size_bytes


def _is_off(value: object) -> bool:
    return value is False or (isinstance(value, str) and value.strip().lower() in ("none", "never", "off"))


def _cap(value: object, _folder: Path) -> int:
    try:
        return 0 if _is_off(value) else size_bytes(value)
    except ValueError as error:
        raise ValueError(f'{error}, or "none"') from None


def _age(value: object, _folder: Path) -> int:
    if _is_off(value):
        return 0
    if isinstance(value, str) and re.fullmatch(r"[\d. ]+m\s*", value, re.IGNORECASE):
        raise ValueError('must say whether it is minutes or months, as in "3 months"')
    # Some read zero as "never", and others as "at once".
    if not (age_ns := duration_ns(value)):
        raise ValueError('must be above zero, or "never"')
    return age_ns


@dataclass(frozen=True)
class Retention(Section):
    """Zero is no limit."""

    max_disk: Annotated[int, Read(_cap)] = 2 * 10**9
    cold_after: Annotated[int, Read(_age)] = 0
    delete_after: Annotated[int, Read(_age)] = 0
