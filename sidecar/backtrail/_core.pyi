"""Private. The Rust core. Messages of the contract cross as serialized bytes."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Protocol, SupportsFloat, TypeAlias, TypedDict, final

from backtrail.model.v1.service_pb2 import Step
from backtrail.recordings.pieces import Channel, Source

VERSION: str

class _Part(TypedDict):
    name: str
    topic: str
    fields: list[str]
    max_age_ns: int | None
    low: list[float]
    high: list[float]
    normalize: bool

class _RobotType(TypedDict):
    fps: int | None
    action: list[_Part] | None
    features: list[_Part] | None
    cameras: list[_Part] | None
    streams: list[tuple[str, int, list[str], list[str]]]

class Config:
    """A parsed robot.toml. `name` is what errors call it."""

    def __init__(self, text: str, name: str) -> None: ...
    @property
    def tenant_id(self) -> str: ...
    @property
    def robot_id(self) -> str: ...
    @property
    def embodiment(self) -> str: ...
    @property
    def stream_topics(self) -> list[str]: ...
    @property
    def message_definitions(self) -> list[str]: ...
    @property
    def clock_column(self) -> str | None: ...
    @property
    def bridge_url(self) -> str | None: ...
    @property
    def rule_names(self) -> list[str]: ...
    @property
    def robot_type(self) -> _RobotType: ...
    @property
    def rule_topics(self) -> list[str]: ...

class _Array(Protocol):
    def tolist(self) -> object: ...

_Action: TypeAlias = SupportsFloat | _Array | Sequence[_Action]

@final
class DecisionLog:
    """Logs a control loop's steps without blocking it, and takes them to the sidecar in the background.

    With `server=None` nothing is sent, and steps wait for `drain`. Any thread may call any method.
    """

    def __init__(
        self,
        server: str | None = "http://127.0.0.1:8767",
        *,
        capacity: int = 8192,
        max_action: int = 64,
        max_pointer_bytes: int = 512,
        token: str | None = None,
        ca_file: str | PathLike[str] | None = None,
    ) -> None: ...
    def register_context(
        self, policy_version: str = "", model_hash: str = "", embodiment: str = "", task_id: str = ""
    ) -> int:
        """Keeps the names that rarely change, and returns the context to log steps with. Call it outside the loop."""

    def log_step(
        self,
        episode: str,
        index: int,
        context: int,
        inference_us: int,
        *,
        action: _Action | None = None,
        confidence: float | None = None,
        pointers: Sequence[str | PathLike[str]] | None = None,
        time_ns: int | None = None,
    ) -> str:
        """Logs a step and returns its id. It never blocks: a full queue drops the step and counts it."""

    def drain(self) -> list[Step]:
        """Takes the waiting steps, oldest first. Only for a log with `server=None`."""

    def report(self, kind: str, *, decision_id: str | None = None, note: str = "", time_ns: int | None = None) -> None:
        """Sends an outcome after the steps logged so far. With a step's id, it binds to that step."""

    def dropped(self) -> int:
        """How many steps and outcomes are lost: to a full queue, to the sidecar's refusal, or by closing too soon."""

    def last_error(self) -> str | None:
        """Why the sender is not getting through now, or else the last thing that the sidecar refused."""

    def flush(self, timeout: float = 5.0) -> bool:
        """Waits up to `timeout` seconds, and says whether the sidecar took everything sent."""

    def close(self, timeout: float = 2.0) -> bool:
        """Flushes and stops the sender. If anything was not delivered, it warns and returns False."""

    def __enter__(self) -> DecisionLog: ...
    def __exit__(self, *raised: object) -> None: ...

class Sample:
    """The stretches of a serialized `Baseline`, or `ValueError`. Threads may share it."""

    def __init__(self, encoded: bytes) -> None: ...
    def merge(self, other: Sample) -> None: ...
    def forget(self, fingerprints: set[str]) -> None: ...
    def summary(self) -> bytes: ...
    def encode(self) -> bytes: ...

class Window:
    """The numbers before one failure."""

class Knowledge:
    """What is known of a robot type. An engine that was given it sees each change."""

    def fit(self, config: Config, sample: Sample, threads: int, without: str) -> bool: ...
    def calibrate(self, calibration: bytes | None) -> None: ...
    def apply(self, incident: bytes, excerpt: bytes, window: Window | None) -> tuple[bytes, bytes]: ...

class _Ran(TypedDict):
    recording: bytes
    incidents: list[tuple[bytes, bytes]]
    successes: list[bytes]
    placed: list[int]
    is_clip: bool
    sample: Sample
    windows: list[tuple[str, Window]]
    window_room: int

def run(
    source: Source,
    config: Config,
    *,
    config_id: str,
    thorough: bool,
    reported: Callable[[str, int], list[tuple[int, bytes]]] | None,
    suggested: list[tuple[int, bytes]],
    reported_window_ns: int,
    take_late: bool,
    knowledge: Knowledge | None,
    learns: bool,
    window_room: int,
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> _Ran:
    """Each incident comes with its excerpt, and with its window while `window_room` lasts."""

class _Searched(TypedDict):
    episode: str
    times_ns: tuple[int, int] | None
    has_span: bool
    moments: list[tuple[int, float, list[str]]]
    watched: list[str]

def find_moments(
    source: Source,
    config: Config,
    span: Callable[[str, int], tuple[int, int] | None],
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> list[_Searched]:
    """One entry for each clock. `span` gives the times to look at, from an episode and the time of its start."""

def reach(config: Config, reported_window_ns: int) -> tuple[int, int, bool]:
    """How long before and after an outcome the engine needs messages, and whether it uses the recorder's times."""

def cut(
    source: Source,
    config: Config,
    *,
    incident: bytes,
    excerpt: bytes,
    config_text: str,
    summary: str,
    out: Path,
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> list[bytes]:
    """Writes a clip, and returns the findings met on the way."""

class _Said(TypedDict):
    series: list[tuple[str, list[str], bytes, bytes]]
    payloads: list[tuple[int, int, int, int]]
    problem: str | None
    malformed: int
    has_spoken: bool

class _Spans(TypedDict):
    spans: list[tuple[int, list[_Said]] | None]
    channels: list[Channel]
    findings: list[bytes]

def read_spans(
    source: Source,
    config: Config,
    *,
    spans: list[tuple[str, int, int, int]],
    wants: list[tuple[str, list[str] | None]],
    spool: Path,
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> _Spans:
    """For each span that the recording reaches: how far it covers it, and what each wanted topic said."""

def read_clip(path: Path) -> tuple[bytes, bytes, str]:
    """The incident, excerpt and config's text of a whole clip."""

class Live:
    """The live core. It listens from the moment that it is made."""

    def __init__(
        self,
        config: tuple[Config, str],
        known: tuple[Knowledge, Sample | None],
        origin: bytes,
        recording: str,
        clips: Path,
        bridge: str | None,
        complete: Callable[[Channel], Channel],
    ) -> None: ...
    def push(self, request: bytes) -> bytes: ...
    def place(self, outcome: bytes) -> tuple[str, bytes]:
        """The id that an outcome would get, and the outcome with its time on the robot's clock."""

    def report(self, placed: bytes) -> None: ...
    def updates(self, timeout_ms: int) -> tuple[list[tuple[bytes, bytes]], list[bytes]]:
        """The incidents that have changed, with their excerpts, and the new successes."""

    def status(self) -> bytes: ...
    def recording(self) -> bytes: ...
    def relay(self) -> Relay: ...
    def base_frame(self) -> str | None: ...
    def stop(self) -> None: ...

class Relay:
    """A tap on the live core. It holds messages until it is closed. A message is its channel's id, time and data."""

    def want(self, topics: list[str]) -> None: ...
    def take(self) -> tuple[int, list[Channel] | None, list[tuple[int, int, bytes]], int]:
        """The robot's time, the channels on offer if they have changed, the new messages, and how many were dropped."""

    def latched(self, channel_id: int) -> list[tuple[int, int, bytes]]: ...
    def close(self) -> None: ...

class ClipMessages:
    """Reads a clip in the order of its file."""

    def __init__(self, path: Path) -> None: ...
    def channels(self) -> list[Channel]: ...
    def take(self) -> list[tuple[int, int, int, bytes]]:
        """The next few, each as its channel's id, log time, publish time and data. Empty at the end."""

def annotation_channels() -> list[Channel]: ...
def annotate(
    incident: bytes, summary: str, start_ns: int, end_ns: int, frame: str | None
) -> list[tuple[str, int, bytes]]:
    """The topic, time and data of the messages that describe an incident. Markers need a frame."""

def sample_bridge(
    url: str,
    milliseconds: int,
    config: Config,
    complete: Callable[[Channel], Channel],
    progress: Callable[[float], None],
) -> bytes:
    """A `Recording` of what a bridge sent in that time."""

def json_line(type_name: str, encoded: bytes) -> str: ...
def read_fields(channel: Channel, paths: list[str], data: bytes) -> list[list[int | float | str | None]]: ...
def recalibrate(incident: bytes, calibration: bytes | None) -> bytes:
    """The `Incident` with its confidences and its trust restated by a `Calibration`."""
