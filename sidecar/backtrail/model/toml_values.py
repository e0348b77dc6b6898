"""The kinds of value in a TOML file. A section is a frozen dataclass, so its defaults need no pydantic."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from backtrail.model.errors import ConfigError
from backtrail.model.typed_text import read_settings

T = TypeVar("T")

_SECOND_NS = 10**9
_DAY_NS = 86_400 * _SECOND_NS
_TIME_UNITS = {
    name: ns
    for names, ns in {
        "ns nsec nanos": 1,
        "us usec \u00b5s": 10**3,
        "ms msec millis": 10**6,
        "s sec secs second seconds": _SECOND_NS,
        "m min mins minute minutes": 60 * _SECOND_NS,
        "h hr hrs hour hours": 3600 * _SECOND_NS,
        "d day days": _DAY_NS,
        "w wk wks week weeks": 7 * _DAY_NS,
        "month months": 2_630_016 * _SECOND_NS,
        "y yr yrs year years": 31_557_600 * _SECOND_NS,
    }.items()
    for name in names.split()
}
_SIZE_UNITS = {"b": 1} | {
    f"{prefix}{suffix}": base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("b", 1000), ("ib", 1024))
}
_AMOUNT = r"(\d{1,20}(?:\.\d{1,20})?)\s*([^\W\d]+)\s*"


class Section:
    """The base of a `@dataclass(frozen=True)` that mirrors a table. Its `__post_init__` may raise ValueError."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "coerce_numbers_to_str": True,
        "str_strip_whitespace": True,
    }


class KeyValueError(ValueError):
    """From `__post_init__`: the fault lies at this key of the section, and `text` is a whole sentence."""

    def __init__(self, key: str | tuple[str | int, ...], text: str) -> None:
        super().__init__(text)
        self.place = (key,) if isinstance(key, str) else key


@dataclass(frozen=True)
class Read:
    """In `Annotated`: `convert(value, folder)` reads the value, or raises ValueError("must be ...")."""

    convert: Callable[[Any, Path], object]
    then_check_type: bool = False

    def __get_pydantic_core_schema__(self, source: object, handler: Any) -> Any:
        from pydantic_core import core_schema

        def convert(value: object, info: Any) -> object:
            return self.convert(value, (info.context or {}).get("folder") or Path.cwd())

        if self.then_check_type:
            return core_schema.with_info_before_validator_function(convert, handler(source))
        return core_schema.with_info_plain_validator_function(convert)


@dataclass(frozen=True)
class Secret:
    """Where a secret is. It is read at each use, so it can be rotated, and it is never held here."""

    env: str = ""
    file: Path | None = None

    def __str__(self) -> str:
        return f"The environment variable {self.env}" if self.env else str(self.file)

    def reveal(self) -> str:
        text = (read_settings(self.file) if self.file else os.environ.get(self.env, "")).strip()
        if not text:
            raise ConfigError(f"{self} is empty or not set. Put the secret there.")
        if not re.fullmatch("[ -~]{1,4096}", text):
            raise ConfigError(f"{self} must hold the secret alone: one line of up to 4,096 ASCII characters.")
        return text


def duration_ns(value: object) -> int:
    if type(value) is int and value == 0:
        return 0
    text = value.strip().lower() if isinstance(value, str) and len(value) < 100 else ""
    parts = re.findall(_AMOUNT, text)
    if re.fullmatch(f"(?:{_AMOUNT})+", text) and all(unit in _TIME_UNITS for _, unit in parts):
        total = sum(round(float(number) * _TIME_UNITS[unit]) for number, unit in parts)
        if total <= 100 * _TIME_UNITS["y"]:
            return total
    raise ValueError('must be a duration with its unit, such as "500ms", "5s", "2m" or "30d", of at most 100 years')


def size_bytes(value: object) -> int:
    found = re.fullmatch(_AMOUNT, value.strip().lower()) if isinstance(value, str) else None
    if found and 1 <= (size := float(found[1]) * _SIZE_UNITS.get(found[2], 0)) < 1e18:
        return round(size)
    raise ValueError('must be a size with its unit, such as "256MB" or "1GiB"')


def relative_path(value: object, folder: Path) -> Path:
    # A backslash that was not doubled, as in "C:\temp", arrives as a control character.
    if not isinstance(value, str) or not value.strip() or not value.isprintable() or "://" in value:
        raise ValueError('must be a path in quotes, such as "data/file"')
    expanded = os.path.expanduser(value.strip().replace("\\", "/"))  # noqa: PTH111 (Path's raises on ~nobody)
    return Path(os.path.normpath(folder / expanded))


def named_secret(value: object, folder: Path) -> Secret:
    match value:
        # A long name with no underscore is a key that was pasted here, which errors would then repeat.
        case {"env": str(name), **rest} if not rest and re.fullmatch(r"(?![^_]{28})[A-Za-z_]\w{0,99}", name, re.ASCII):
            return Secret(env=name)
        case {"file": file, **rest} if not rest:
            return Secret(file=relative_path(file, folder))
    raise ValueError('must say where the secret is, and not hold it: { env = "NAME" } or { file = "PATH" }')


Duration = Annotated[int, Read(lambda value, _: duration_ns(value))]
"""In nanoseconds."""
Size = Annotated[int, Read(lambda value, _: size_bytes(value))]
"""In bytes."""
RelativePath = Annotated[Path, Read(relative_path)]
"""Absolute once read: a relative one starts at the file."""
NamedSecret = Annotated[Secret, Read(named_secret)]
Several = Annotated[tuple[T, ...], Read(lambda value, _: value if isinstance(value, list) else [value], True)]
"""A list, where one value or table stands for a list of one."""
