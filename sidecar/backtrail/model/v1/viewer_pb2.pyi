from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Update(_message.Message):
    __slots__ = ("sequence", "cursor", "incidents", "withdrawn", "playback")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    PLAYBACK_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    cursor: str
    incidents: _containers.RepeatedCompositeFieldContainer[_incident_pb2.Incident]
    withdrawn: _containers.RepeatedScalarFieldContainer[str]
    playback: Playback
    def __init__(self, sequence: _Optional[int] = ..., cursor: _Optional[str] = ..., incidents: _Optional[_Iterable[_Union[_incident_pb2.Incident, _Mapping]]] = ..., withdrawn: _Optional[_Iterable[str]] = ..., playback: _Optional[_Union[Playback, _Mapping]] = ...) -> None: ...

class CatchUpRequest(_message.Message):
    __slots__ = ("cursor",)
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    cursor: str
    def __init__(self, cursor: _Optional[str] = ...) -> None: ...

class CatchUpResponse(_message.Message):
    __slots__ = ("incidents", "withdrawn", "cursor", "more", "reset")
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    RESET_FIELD_NUMBER: _ClassVar[int]
    incidents: _containers.RepeatedCompositeFieldContainer[_incident_pb2.Incident]
    withdrawn: _containers.RepeatedScalarFieldContainer[str]
    cursor: str
    more: bool
    reset: bool
    def __init__(self, incidents: _Optional[_Iterable[_Union[_incident_pb2.Incident, _Mapping]]] = ..., withdrawn: _Optional[_Iterable[str]] = ..., cursor: _Optional[str] = ..., more: bool = ..., reset: bool = ...) -> None: ...

class PlayRequest(_message.Message):
    __slots__ = ("incident_id", "from_ns", "speed")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    FROM_NS_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    from_ns: int
    speed: float
    def __init__(self, incident_id: _Optional[str] = ..., from_ns: _Optional[int] = ..., speed: _Optional[float] = ...) -> None: ...

class PlayResponse(_message.Message):
    __slots__ = ("playback",)
    PLAYBACK_FIELD_NUMBER: _ClassVar[int]
    playback: Playback
    def __init__(self, playback: _Optional[_Union[Playback, _Mapping]] = ...) -> None: ...

class Playback(_message.Message):
    __slots__ = ("incident_id", "start_ns", "end_ns", "time_ns", "finished")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    start_ns: int
    end_ns: int
    time_ns: int
    finished: bool
    def __init__(self, incident_id: _Optional[str] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., time_ns: _Optional[int] = ..., finished: bool = ...) -> None: ...
