"""`[ask]` in backtrail.toml. Without it, no language model is ever called."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from backtrail.model.toml_values import Duration, KeyValueError, NamedSecret, Read, Section
from backtrail.model.urls import is_web_url

Provider = Annotated[Literal["anthropic", "openai", "local"], Read(lambda value, _: str(value).lower(), True)]


@dataclass(frozen=True)
class Ask(Section):
    provider: Provider
    model: str
    url: str = ""
    key: NamedSecret | None = None
    tools: bool | None = None
    """Whether the model may look things up itself. By default a hosted one may, and a local one may not."""
    timeout: Duration = 120 * 10**9

    def __post_init__(self) -> None:
        if not self.model:
            raise KeyValueError("model", "`model` is empty. Give the name that the provider knows it by")
        if self.url and not is_web_url(self.url):
            raise KeyValueError("url", "`url` must start with https:// or http://, and hold no password")
        if self.provider == "local" and not self.url:
            raise KeyValueError("provider", 'a local model needs `url`, such as url = "http://127.0.0.1:8080/v1"')
        if self.provider != "local" and not self.key:
            example = f'key = {{ env = "{self.provider.upper()}_API_KEY" }}'
            raise KeyValueError("provider", f"{self.provider} needs `key`, such as {example}")
        if not 0 < self.timeout <= 1800 * 10**9:
            raise KeyValueError("timeout", "`timeout` must be over 0, and at most 30m")
