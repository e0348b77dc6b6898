"""Where a sidecar listens, and who may call it."""

from __future__ import annotations

import hmac
import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from backtrail.model.errors import AccessError, UsageError
from backtrail.model.typed_text import decoded

TOKEN_VARIABLE = "BACKTRAIL_TOKEN"
MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH = 16, 1024

DEFAULT_ORIGINS = (
    *(f"{scheme}://{host}:*" for host in ("localhost", "127.0.0.1", "[::1]") for scheme in ("http", "https")),
    "https://app.foxglove.dev",
    "https://studio.foxglove.dev",
    "https://app.rerun.io",
    "https://lichtblick-suite.github.io",
)

_HOST = r"\[[0-9a-f:.]+\]|[a-z0-9_.-]+"
_ADDRESS = re.compile(rf"({_HOST}):([0-9]{{1,5}})")
_ORIGIN = re.compile(rf"([a-z][a-z0-9+.-]*)://({_HOST})(?::([0-9]{{1,5}}|\*))?")
_USUAL_PORTS = {"http": "80", "https": "443"}
_MAKE_ONE = "`openssl rand -hex 24` makes one"


@dataclass(frozen=True)
class Address:
    host: str
    """An IPv6 address has no brackets here."""
    port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        match = _ADDRESS.fullmatch(text.strip().lower())
        if not match or int(match[2]) > 65535:
            raise UsageError(f"{text!r} is no address. Give HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051.")
        return cls(match[1].strip("[]"), int(match[2]))

    @property
    def is_loopback(self) -> bool:
        """No name but `localhost` counts, since what a name stands for can change."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Access:
    """What every door checks."""

    token: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = DEFAULT_ORIGINS
    """Each is scheme://host, with an optional :port, or :* for any."""
    tls_cert: Path | None = None
    tls_key: Path | None = None
    is_hub: bool = False
    """A hub answers nobody without a token, even on loopback, and need not have an owner's."""

    @property
    def needs_token(self) -> bool:
        return self.is_hub or self.token is not None

    def __post_init__(self) -> None:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise UsageError("TLS needs a certificate and its key. Give both --tls-cert and --tls-key.")
        for origin in self.origins:
            if _origin_parts(origin.removesuffix("/")) is None:
                raise UsageError(f"{origin!r} is no origin. Give one such as https://ops.example.com or http://pc:*.")

    def check_listener(self, address: Address) -> None:
        """Raises unless it is safe to listen there."""
        if self.token is not None and len(self.token) < MIN_TOKEN_LENGTH:
            raise UsageError(f"The token is too short. Give at least {MIN_TOKEN_LENGTH} characters; {_MAKE_ONE}.")
        if not self.needs_token and not address.is_loopback:
            raise UsageError(
                f"Other machines could reach {address}, so it needs a token. "
                f"Set {TOKEN_VARIABLE} or give --token-file ({_MAKE_ONE}), or listen on 127.0.0.1."
            )

    def check_token(self, authorization_header: str | None) -> None:
        """Raises unless the caller is the owner."""
        if not self.needs_token:
            return
        if (given := bearer(authorization_header)) is None:
            needs = "hub needs a token" if self.is_hub else "sidecar needs its token"
            raise AccessError(f"This {needs}. Set {TOKEN_VARIABLE}, or send `Authorization: Bearer TOKEN`.")
        if self.token is None or not hmac.compare_digest(given.encode(errors="replace"), self.token.encode()):
            raise AccessError(
                "The token is wrong. Give the one that the sidecar was started with, or one from `backtrail token`."
            )

    def allows_origin(self, origin: str) -> bool:
        given = _origin_parts(origin)
        if given is None or given[2] == "*":
            return False
        allowed = {_origin_parts(entry.removesuffix("/")) for entry in self.origins}
        return given in allowed or (*given[:2], "*") in allowed


def bearer(authorization_header: str | None) -> str | None:
    scheme, _, given = (authorization_header or "").strip().partition(" ")
    return given.strip() if scheme.lower() == "bearer" else None


def _origin_parts(origin: str) -> tuple[str, str, str] | None:
    match = _ORIGIN.fullmatch(origin.lower())
    return (match[1], match[2], match[3] or _USUAL_PORTS.get(match[1], "")) if match else None


def read_token(file: Path | None) -> str | None:
    """The token in `file`, else the one in the environment, else none."""
    if file is None:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        return checked_token(token, TOKEN_VARIABLE) if token else None
    try:
        with file.open("rb") as opened:
            text = decoded(opened.read(4 * MAX_TOKEN_LENGTH))
    except OSError as error:
        raise UsageError(f"The token file {file} cannot be read: {error.strerror}. Check the path.") from None
    return checked_token(text.strip(), str(file))


def checked_token(token: str, place: str) -> str:
    """Only what a header can carry is a token."""
    if not re.fullmatch(f"[!-~]{{1,{MAX_TOKEN_LENGTH}}}", token):
        raise UsageError(
            f"{place} holds no token: one word of up to {MAX_TOKEN_LENGTH:,} ASCII characters. "
            f"Give only what `backtrail token create` printed; for a server's own, {_MAKE_ONE}."
        )
    return token
