"""`[[alerts]]` in backtrail.toml: one table a target."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from backtrail.model.errors import UsageError
from backtrail.model.toml_values import (
    Duration,
    KeyValueError,
    NamedSecret,
    Read,
    Secret,
    Section,
    Several,
    named_secret,
)
from backtrail.model.urls import is_web_url

MAX_TARGETS = 32


class Keys(NamedTuple):
    needed: tuple[str, ...]
    optional: tuple[str, ...] = ()
    has_secret_url: bool = False


# Each has a module of its name in alerting/targets.
TARGETS = {
    "slack": Keys(("url",), has_secret_url=True),
    "pagerduty": Keys(("key",), ("url", "severity")),
    "webhook": Keys(("url",), ("key", "headers")),
    "opentelemetry": Keys(("url",), ("headers", "severity")),
}


def _url(value: object, folder: Path) -> str | Secret:
    if not isinstance(value, str):
        return named_secret(value, folder)
    if not is_web_url(value.strip()):
        raise ValueError('must start with https:// or http:// and hold no password, or be { env = "NAME" }')
    return value.strip()


def _status(value: object, _folder: Path) -> int:
    from backtrail.model.statuses import status_number

    try:
        return status_number(str(value))
    except UsageError:
        raise ValueError("must be among trusted, needs_review, unattributed and confirmed") from None


def _kind(value: object, _folder: Path) -> object:
    from backtrail.model.kinds import normal_kind

    return normal_kind(value.strip()) if isinstance(value, str) else value


Url = Annotated[str | Secret, Read(_url)]
StatusWord = Annotated[int, Read(_status)]
Kind = Annotated[str, Read(_kind, then_check_type=True)]
TargetWord = Annotated[str, Read(lambda value, _: str(value).lower())]


@dataclass(frozen=True)
class Target(Section):
    to: TargetWord
    name: str = ""
    url: Url | None = None
    key: NamedSecret | None = None
    headers: dict[str, NamedSecret] = field(default_factory=dict)
    severity: Literal["critical", "error", "warning", "info"] | None = None
    kinds: Several[Kind] = ()
    statuses: Several[StatusWord] = ()
    robots: Several[str] = ()
    max_age: Duration = 3600 * 10**9
    link: str = ""

    def __post_init__(self) -> None:
        from backtrail.model.toml_file import nearest

        if (keys := TARGETS.get(self.to)) is None:
            raise KeyValueError("to", f"`to` names no known target; {nearest(self.to, list(TARGETS))}")
        for key in ("url", "key", "headers", "severity"):
            if getattr(self, key) and key not in keys.needed + keys.optional:
                raise KeyValueError(key, f"a {self.to} target takes no `{key}`. Remove it")
            if not getattr(self, key) and key in keys.needed:
                raise KeyValueError(key, f'a {self.to} target needs `{key}`, such as {key} = {{ env = "NAME" }}')
        if keys.has_secret_url and isinstance(self.url, str):
            raise KeyValueError(
                "url", 'this `url` is a secret. Name where it is: { env = "NAME" } or { file = "PATH" }'
            )
        if not all(re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", name, re.ASCII) for name in self.headers):
            raise KeyValueError("headers", "the name of a header has only letters, digits, - and _")
        if self.link and not re.fullmatch(r"[a-z][a-z0-9+.-]*://(?:[^\s{}<>|]|\{id\}|\{robot\}){1,500}", self.link):
            raise KeyValueError("link", "`link` must be a URL, in which only {id} and {robot} are filled in")
        object.__setattr__(self, "name", self.name or self.to)
        if len(self.name) > 64 or not self.name.isprintable():
            raise KeyValueError("name", "`name` must be one line of up to 64 characters")


def check_targets(targets: tuple[Target, ...]) -> None:
    if len(targets) > MAX_TARGETS:
        raise KeyValueError("alerts", f"there are over {MAX_TARGETS} alert targets. Remove some")
    names = [target.name for target in targets]
    for number, name in enumerate(names):
        if name in names[:number]:
            raise KeyValueError(("alerts", number, "name"), f"two targets are called {name}. Give each its own `name`")
