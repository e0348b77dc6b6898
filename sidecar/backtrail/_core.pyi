"""Private. The Rust core. Messages of the contract cross as serialized bytes."""

from collections.abc import Callable
from pathlib import Path

from backtrail.recordings.pieces import Channel, Source

VERSION: str

class Config:
    """A parsed robot.toml. `name` is what errors call it."""

    def __init__(self, text: str, name: str) -> None: ...
    @property
    def tenant_id(self) -> str: ...
    @property
    def robot_id(self) -> str: ...
    @property
    def message_definitions(self) -> list[str]: ...
    @property
    def clock_column(self) -> str | None: ...
    @property
    def rule_names(self) -> list[str]: ...
    @property
    def rule_topics(self) -> list[str]: ...

def run(
    source: Source,
    config: Config,
    *,
    config_id: str,
    thorough: bool,
    reported: Callable[[str, int], list[tuple[int, bytes]]] | None,
    reported_window_ns: int,
    take_late: bool,
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> tuple[bytes, list[tuple[bytes, bytes]], list[bytes], list[int], bool]:
    """The recording, incidents with excerpts, successes, the reported outcomes placed, and whether it is a clip."""

def cut(
    source: Source,
    config: Config,
    *,
    incident: bytes,
    config_text: str,
    summary: str,
    out: Path,
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> list[bytes]:
    """Writes a clip, and returns the findings met on the way."""

def json_line(type_name: str, encoded: bytes) -> str: ...
def read_fields(channel: Channel, paths: list[str], data: bytes) -> list[list[int | float | str | None]]: ...
