from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class BackfillRequest(_message.Message):
    __slots__ = ("recordings", "config", "baseline", "calibration", "out", "report", "outcomes", "at", "kind", "tz", "window", "episode")
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    OUT_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TZ_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    recordings: _containers.RepeatedScalarFieldContainer[str]
    config: str
    baseline: str
    calibration: str
    out: str
    report: str
    outcomes: str
    at: _containers.RepeatedScalarFieldContainer[str]
    kind: str
    tz: str
    window: str
    episode: str
    def __init__(self, recordings: _Optional[_Iterable[str]] = ..., config: _Optional[str] = ..., baseline: _Optional[str] = ..., calibration: _Optional[str] = ..., out: _Optional[str] = ..., report: _Optional[str] = ..., outcomes: _Optional[str] = ..., at: _Optional[_Iterable[str]] = ..., kind: _Optional[str] = ..., tz: _Optional[str] = ..., window: _Optional[str] = ..., episode: _Optional[str] = ...) -> None: ...

class BackfillResult(_message.Message):
    __slots__ = ("recordings", "incidents", "unread", "notes", "complete")
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    recordings: int
    incidents: int
    unread: _containers.RepeatedScalarFieldContainer[str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    complete: bool
    def __init__(self, recordings: _Optional[int] = ..., incidents: _Optional[int] = ..., unread: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ..., complete: bool = ...) -> None: ...
