from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import recording_pb2 as _recording_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SyncRequest(_message.Message):
    __slots__ = ("sender", "tenant_id", "receipt", "records", "health", "sent_ns")
    SENDER_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    HEALTH_FIELD_NUMBER: _ClassVar[int]
    SENT_NS_FIELD_NUMBER: _ClassVar[int]
    sender: str
    tenant_id: str
    receipt: str
    records: _containers.RepeatedCompositeFieldContainer[SyncRecord]
    health: Health
    sent_ns: int
    def __init__(self, sender: _Optional[str] = ..., tenant_id: _Optional[str] = ..., receipt: _Optional[str] = ..., records: _Optional[_Iterable[_Union[SyncRecord, _Mapping]]] = ..., health: _Optional[_Union[Health, _Mapping]] = ..., sent_ns: _Optional[int] = ...) -> None: ...

class SyncRecord(_message.Message):
    __slots__ = ("tenant_id", "config", "recording", "incident", "excerpt", "withdrawn", "age_ns")
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    EXCERPT_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    AGE_NS_FIELD_NUMBER: _ClassVar[int]
    tenant_id: str
    config: _recording_pb2.Config
    recording: _recording_pb2.Recording
    incident: _incident_pb2.Incident
    excerpt: _incident_pb2.Excerpt
    withdrawn: bool
    age_ns: int
    def __init__(self, tenant_id: _Optional[str] = ..., config: _Optional[_Union[_recording_pb2.Config, _Mapping]] = ..., recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ..., incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., excerpt: _Optional[_Union[_incident_pb2.Excerpt, _Mapping]] = ..., withdrawn: bool = ..., age_ns: _Optional[int] = ...) -> None: ...

class SyncResponse(_message.Message):
    __slots__ = ("receipt", "refused", "problems")
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    REFUSED_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    receipt: str
    refused: _containers.RepeatedCompositeFieldContainer[RefusedRecord]
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, receipt: _Optional[str] = ..., refused: _Optional[_Iterable[_Union[RefusedRecord, _Mapping]]] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class RefusedRecord(_message.Message):
    __slots__ = ("index", "problem")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    index: int
    problem: str
    def __init__(self, index: _Optional[int] = ..., problem: _Optional[str] = ...) -> None: ...

class Health(_message.Message):
    __slots__ = ("version", "uptime_s", "bridge_connected", "topics", "topic_problems", "problems", "blind", "waiting", "stopped")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    UPTIME_S_FIELD_NUMBER: _ClassVar[int]
    BRIDGE_CONNECTED_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    TOPIC_PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    BLIND_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    STOPPED_FIELD_NUMBER: _ClassVar[int]
    version: str
    uptime_s: float
    bridge_connected: bool
    topics: int
    topic_problems: _containers.RepeatedCompositeFieldContainer[TopicProblems]
    problems: _containers.RepeatedScalarFieldContainer[str]
    blind: _containers.RepeatedCompositeFieldContainer[_recording_pb2.Detector]
    waiting: int
    stopped: bool
    def __init__(self, version: _Optional[str] = ..., uptime_s: _Optional[float] = ..., bridge_connected: bool = ..., topics: _Optional[int] = ..., topic_problems: _Optional[_Iterable[_Union[TopicProblems, _Mapping]]] = ..., problems: _Optional[_Iterable[str]] = ..., blind: _Optional[_Iterable[_Union[_recording_pb2.Detector, _Mapping]]] = ..., waiting: _Optional[int] = ..., stopped: bool = ...) -> None: ...

class TopicProblems(_message.Message):
    __slots__ = ("topic", "problems")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    topic: str
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, topic: _Optional[str] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class Robot(_message.Message):
    __slots__ = ("robot_id", "tenant_id", "online", "last_seen_ns", "health", "clock_ahead_ns", "machines", "problems", "hours")
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    ONLINE_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_NS_FIELD_NUMBER: _ClassVar[int]
    HEALTH_FIELD_NUMBER: _ClassVar[int]
    CLOCK_AHEAD_NS_FIELD_NUMBER: _ClassVar[int]
    MACHINES_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    HOURS_FIELD_NUMBER: _ClassVar[int]
    robot_id: str
    tenant_id: str
    online: bool
    last_seen_ns: int
    health: Health
    clock_ahead_ns: int
    machines: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    hours: float
    def __init__(self, robot_id: _Optional[str] = ..., tenant_id: _Optional[str] = ..., online: bool = ..., last_seen_ns: _Optional[int] = ..., health: _Optional[_Union[Health, _Mapping]] = ..., clock_ahead_ns: _Optional[int] = ..., machines: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ..., hours: _Optional[float] = ...) -> None: ...

class ListRobotsRequest(_message.Message):
    __slots__ = ("robot_id", "page_token")
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    robot_id: str
    page_token: str
    def __init__(self, robot_id: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListRobotsResponse(_message.Message):
    __slots__ = ("robots", "next_page_token")
    ROBOTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    robots: _containers.RepeatedCompositeFieldContainer[Robot]
    next_page_token: str
    def __init__(self, robots: _Optional[_Iterable[_Union[Robot, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...
