from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GroupMember(_message.Message):
    __slots__ = ("robot_id", "fired_id", "incident_id", "problem", "time_ns", "uncertainty_ns", "clock_rate", "heard_after_ns", "shared_frame", "hub_time_ns", "kind")
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    FIRED_ID_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    UNCERTAINTY_NS_FIELD_NUMBER: _ClassVar[int]
    CLOCK_RATE_FIELD_NUMBER: _ClassVar[int]
    HEARD_AFTER_NS_FIELD_NUMBER: _ClassVar[int]
    SHARED_FRAME_FIELD_NUMBER: _ClassVar[int]
    HUB_TIME_NS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    robot_id: str
    fired_id: str
    incident_id: str
    problem: str
    time_ns: int
    uncertainty_ns: int
    clock_rate: float
    heard_after_ns: int
    shared_frame: str
    hub_time_ns: int
    kind: str
    def __init__(self, robot_id: _Optional[str] = ..., fired_id: _Optional[str] = ..., incident_id: _Optional[str] = ..., problem: _Optional[str] = ..., time_ns: _Optional[int] = ..., uncertainty_ns: _Optional[int] = ..., clock_rate: _Optional[float] = ..., heard_after_ns: _Optional[int] = ..., shared_frame: _Optional[str] = ..., hub_time_ns: _Optional[int] = ..., kind: _Optional[str] = ...) -> None: ...

class ExchangeFiringsRequest(_message.Message):
    __slots__ = ("group", "robot_id", "tenant_id", "parts")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    group: str
    robot_id: str
    tenant_id: str
    parts: _containers.RepeatedCompositeFieldContainer[GroupMember]
    def __init__(self, group: _Optional[str] = ..., robot_id: _Optional[str] = ..., tenant_id: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[GroupMember, _Mapping]]] = ...) -> None: ...

class ExchangeFiringsResponse(_message.Message):
    __slots__ = ("hub_time_ns", "firings")
    HUB_TIME_NS_FIELD_NUMBER: _ClassVar[int]
    FIRINGS_FIELD_NUMBER: _ClassVar[int]
    hub_time_ns: int
    firings: _containers.RepeatedCompositeFieldContainer[GroupMember]
    def __init__(self, hub_time_ns: _Optional[int] = ..., firings: _Optional[_Iterable[_Union[GroupMember, _Mapping]]] = ...) -> None: ...
