"""Each module here has a `WAY`, and a line in `model.alert_settings.TARGETS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from backtrail.alerting.posting import Post
from backtrail.model.alert_settings import Target
from backtrail.model.errors import ConfigError
from backtrail.model.toml_values import Secret
from backtrail.model.urls import is_web_url
from backtrail.model.v1.alert_pb2 import Alert
from backtrail.model.v1.memory_pb2 import GetStatsResponse


@dataclass(frozen=True)
class Way:
    post: Callable[[Target, Alert, int], Post]
    """The last argument is the Unix time of this try. A missing secret raises ConfigError."""
    gap_s: float = 0.0
    """The least time between two messages, from the service's rate limit."""
    batch: int = 0
    """For a machine that wants every incident: how many go in a message. Zero folds storms instead."""
    tells_resolved: bool = False
    figures: Callable[[Target, GetStatsResponse], Post] | None = None


def way_of(target: Target) -> Way:
    way: Way = import_module(f"{__name__}.{target.to}").WAY
    return way


def url_of(target: Target, default: str = "") -> str:
    if not isinstance(target.url, Secret):
        return target.url or default
    if not is_web_url(url := target.url.reveal()):
        raise ConfigError(f"{target.url} must hold a URL that starts with https:// or http://, with no password.")
    return url


def headers_of(target: Target) -> dict[str, str]:
    return {name: secret.reveal() for name, secret in target.headers.items()}
