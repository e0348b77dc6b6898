"""The `[s3]` section of backtrail.toml. What it leaves out comes from the usual AWS variables and files."""

from __future__ import annotations

from dataclasses import dataclass

from backtrail.model.toml_values import KeyValueError, NamedSecret, Section
from backtrail.model.urls import is_web_url


@dataclass(frozen=True)
class S3(Section):
    endpoint: str = ""
    region: str = ""
    access_key_id: NamedSecret | None = None
    secret_access_key: NamedSecret | None = None

    def __post_init__(self) -> None:
        if self.endpoint and not is_web_url(self.endpoint):
            raise KeyValueError("endpoint", "`endpoint` must start with https:// or http://, and hold no password")
        if bool(self.access_key_id) != bool(self.secret_access_key):
            given = "access_key_id" if self.access_key_id else "secret_access_key"
            raise KeyValueError(given, "`access_key_id` and `secret_access_key` go together. Give both, or neither")
