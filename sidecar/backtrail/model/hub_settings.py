"""`[hub]` in backtrail.toml: on a robot, where its hub is; on a hub, where its store is."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

from backtrail.model.toml_values import KeyValueError, NamedSecret, Read, RelativePath, Secret, Section, named_secret

DATABASE_SCHEMES = ("postgresql://", "postgres://")


def _database(value: object, folder: Path) -> str | Secret:
    if not isinstance(value, str):
        return named_secret(value, folder)
    url = value.strip()
    if not url.startswith(DATABASE_SCHEMES) or _has_password(url):
        raise ValueError('must start with postgresql:// and hold no password, or be { env = "NAME" }')
    return url


def _has_password(url: str) -> bool:
    user = url.partition("://")[2].rpartition("@")[0]
    return ":" in user or "password" in parse_qs(urlsplit(url).query)


@dataclass(frozen=True)
class Hub(Section):
    address: str = ""
    token: NamedSecret | None = None
    tls_ca: RelativePath | None = None
    database: Annotated[str | Secret, Read(_database)] | None = None

    def __post_init__(self) -> None:
        for key in ("token", "tls_ca"):
            if getattr(self, key) and not self.address:
                raise KeyValueError(key, f'`{key}` goes with the hub\'s `address`, such as "grpcs://hub:50051". Add it')
        if "@" in self.address:
            raise KeyValueError("address", '`address` holds no token. Name where that is: token = { env = "NAME" }')
        if self.address and self.database:
            raise KeyValueError("database", "`address` is for a robot, and `database` for its hub. Keep one of them")
