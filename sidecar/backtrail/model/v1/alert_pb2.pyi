from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import memory_pb2 as _memory_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AlertType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ALERT_TYPE_UNSPECIFIED: _ClassVar[AlertType]
    ALERT_TYPE_INCIDENT: _ClassVar[AlertType]
    ALERT_TYPE_STORM: _ClassVar[AlertType]
    ALERT_TYPE_RESOLVED: _ClassVar[AlertType]
    ALERT_TYPE_TEST: _ClassVar[AlertType]
ALERT_TYPE_UNSPECIFIED: AlertType
ALERT_TYPE_INCIDENT: AlertType
ALERT_TYPE_STORM: AlertType
ALERT_TYPE_RESOLVED: AlertType
ALERT_TYPE_TEST: AlertType

class Alert(_message.Message):
    __slots__ = ("id", "type", "key", "time_ns", "title", "count", "incidents")
    ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    type: AlertType
    key: str
    time_ns: int
    title: str
    count: int
    incidents: _containers.RepeatedCompositeFieldContainer[AlertIncident]
    def __init__(self, id: _Optional[str] = ..., type: _Optional[_Union[AlertType, str]] = ..., key: _Optional[str] = ..., time_ns: _Optional[int] = ..., title: _Optional[str] = ..., count: _Optional[int] = ..., incidents: _Optional[_Iterable[_Union[AlertIncident, _Mapping]]] = ...) -> None: ...

class AlertIncident(_message.Message):
    __slots__ = ("id", "identity", "kind", "time_ns", "status", "summary", "recurrence", "link")
    ID_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    RECURRENCE_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    id: str
    identity: _incident_pb2.Identity
    kind: str
    time_ns: int
    status: _incident_pb2.Status
    summary: str
    recurrence: _memory_pb2.Recurrence
    link: str
    def __init__(self, id: _Optional[str] = ..., identity: _Optional[_Union[_incident_pb2.Identity, _Mapping]] = ..., kind: _Optional[str] = ..., time_ns: _Optional[int] = ..., status: _Optional[_Union[_incident_pb2.Status, str]] = ..., summary: _Optional[str] = ..., recurrence: _Optional[_Union[_memory_pb2.Recurrence, _Mapping]] = ..., link: _Optional[str] = ...) -> None: ...

class AlertTarget(_message.Message):
    __slots__ = ("name", "to", "waiting", "sent", "failed", "last_sent_ns", "next_try_ns", "problem")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    SENT_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    LAST_SENT_NS_FIELD_NUMBER: _ClassVar[int]
    NEXT_TRY_NS_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    name: str
    to: str
    waiting: int
    sent: int
    failed: int
    last_sent_ns: int
    next_try_ns: int
    problem: str
    def __init__(self, name: _Optional[str] = ..., to: _Optional[str] = ..., waiting: _Optional[int] = ..., sent: _Optional[int] = ..., failed: _Optional[int] = ..., last_sent_ns: _Optional[int] = ..., next_try_ns: _Optional[int] = ..., problem: _Optional[str] = ...) -> None: ...

class SendAlertsRequest(_message.Message):
    __slots__ = ("target", "test", "retry")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    TEST_FIELD_NUMBER: _ClassVar[int]
    RETRY_FIELD_NUMBER: _ClassVar[int]
    target: str
    test: bool
    retry: bool
    def __init__(self, target: _Optional[str] = ..., test: bool = ..., retry: bool = ...) -> None: ...

class SendAlertsResponse(_message.Message):
    __slots__ = ("targets",)
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    targets: _containers.RepeatedCompositeFieldContainer[AlertTarget]
    def __init__(self, targets: _Optional[_Iterable[_Union[AlertTarget, _Mapping]]] = ...) -> None: ...
