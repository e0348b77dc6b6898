from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEVERITY_UNSPECIFIED: _ClassVar[Severity]
    SEVERITY_WARNING: _ClassVar[Severity]
    SEVERITY_LOSS: _ClassVar[Severity]
    SEVERITY_ERROR: _ClassVar[Severity]

class FindingKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FINDING_KIND_UNSPECIFIED: _ClassVar[FindingKind]
    FINDING_KIND_DAMAGE: _ClassVar[FindingKind]
    FINDING_KIND_MISSING_TOPIC: _ClassVar[FindingKind]
    FINDING_KIND_MISSING_FIELD: _ClassVar[FindingKind]
    FINDING_KIND_UNDECODED: _ClassVar[FindingKind]
    FINDING_KIND_MALFORMED_MESSAGES: _ClassVar[FindingKind]
    FINDING_KIND_GAP: _ClassVar[FindingKind]
    FINDING_KIND_ZERO_STAMPS: _ClassVar[FindingKind]
    FINDING_KIND_CLOCK_JUMP: _ClassVar[FindingKind]
    FINDING_KIND_SKEW: _ClassVar[FindingKind]
    FINDING_KIND_RULE: _ClassVar[FindingKind]
    FINDING_KIND_FORMAT: _ClassVar[FindingKind]
    FINDING_KIND_UNREADABLE: _ClassVar[FindingKind]
SEVERITY_UNSPECIFIED: Severity
SEVERITY_WARNING: Severity
SEVERITY_LOSS: Severity
SEVERITY_ERROR: Severity
FINDING_KIND_UNSPECIFIED: FindingKind
FINDING_KIND_DAMAGE: FindingKind
FINDING_KIND_MISSING_TOPIC: FindingKind
FINDING_KIND_MISSING_FIELD: FindingKind
FINDING_KIND_UNDECODED: FindingKind
FINDING_KIND_MALFORMED_MESSAGES: FindingKind
FINDING_KIND_GAP: FindingKind
FINDING_KIND_ZERO_STAMPS: FindingKind
FINDING_KIND_CLOCK_JUMP: FindingKind
FINDING_KIND_SKEW: FindingKind
FINDING_KIND_RULE: FindingKind
FINDING_KIND_FORMAT: FindingKind
FINDING_KIND_UNREADABLE: FindingKind

class Recording(_message.Message):
    __slots__ = ("path", "format", "fingerprint", "messages", "start_ns", "end_ns", "duration_ns", "topics", "empty_topics", "findings", "robot_id", "detectors", "parameters", "config_id", "is_clip", "counted_from_ns", "imported", "parts")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PATH_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    DURATION_NS_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    EMPTY_TOPICS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    DETECTORS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_ID_FIELD_NUMBER: _ClassVar[int]
    IS_CLIP_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FROM_NS_FIELD_NUMBER: _ClassVar[int]
    IMPORTED_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    path: str
    format: str
    fingerprint: str
    messages: int
    start_ns: int
    end_ns: int
    duration_ns: int
    topics: _containers.RepeatedCompositeFieldContainer[Topic]
    empty_topics: _containers.RepeatedCompositeFieldContainer[Topic]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    robot_id: str
    detectors: _containers.RepeatedCompositeFieldContainer[Detector]
    parameters: _containers.ScalarMap[str, str]
    config_id: str
    is_clip: bool
    counted_from_ns: int
    imported: bool
    parts: _containers.RepeatedCompositeFieldContainer[RecordingPart]
    def __init__(self, path: _Optional[str] = ..., format: _Optional[str] = ..., fingerprint: _Optional[str] = ..., messages: _Optional[int] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., duration_ns: _Optional[int] = ..., topics: _Optional[_Iterable[_Union[Topic, _Mapping]]] = ..., empty_topics: _Optional[_Iterable[_Union[Topic, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., robot_id: _Optional[str] = ..., detectors: _Optional[_Iterable[_Union[Detector, _Mapping]]] = ..., parameters: _Optional[_Mapping[str, str]] = ..., config_id: _Optional[str] = ..., is_clip: bool = ..., counted_from_ns: _Optional[int] = ..., imported: bool = ..., parts: _Optional[_Iterable[_Union[RecordingPart, _Mapping]]] = ...) -> None: ...

class RecordingPart(_message.Message):
    __slots__ = ("start_ns", "end_ns")
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    start_ns: int
    end_ns: int
    def __init__(self, start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ...) -> None: ...

class Detector(_message.Message):
    __slots__ = ("name", "outcome_kind", "topic", "active", "obstacle", "remedy")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_KIND_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_FIELD_NUMBER: _ClassVar[int]
    OBSTACLE_FIELD_NUMBER: _ClassVar[int]
    REMEDY_FIELD_NUMBER: _ClassVar[int]
    name: str
    outcome_kind: str
    topic: str
    active: bool
    obstacle: str
    remedy: str
    def __init__(self, name: _Optional[str] = ..., outcome_kind: _Optional[str] = ..., topic: _Optional[str] = ..., active: bool = ..., obstacle: _Optional[str] = ..., remedy: _Optional[str] = ...) -> None: ...

class Topic(_message.Message):
    __slots__ = ("topic", "count", "schema", "encoding", "decoded", "role", "size_bytes", "start_ns", "end_ns", "fields")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DECODED_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    topic: str
    count: int
    schema: str
    encoding: str
    decoded: bool
    role: _incident_pb2.Role
    size_bytes: int
    start_ns: int
    end_ns: int
    fields: _containers.RepeatedCompositeFieldContainer[Field]
    def __init__(self, topic: _Optional[str] = ..., count: _Optional[int] = ..., schema: _Optional[str] = ..., encoding: _Optional[str] = ..., decoded: bool = ..., role: _Optional[_Union[_incident_pb2.Role, str]] = ..., size_bytes: _Optional[int] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., fields: _Optional[_Iterable[_Union[Field, _Mapping]]] = ...) -> None: ...

class Field(_message.Message):
    __slots__ = ("path", "type")
    PATH_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    path: str
    type: str
    def __init__(self, path: _Optional[str] = ..., type: _Optional[str] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("kind", "severity", "topic", "text")
    KIND_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    kind: FindingKind
    severity: Severity
    topic: str
    text: str
    def __init__(self, kind: _Optional[_Union[FindingKind, str]] = ..., severity: _Optional[_Union[Severity, str]] = ..., topic: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class Config(_message.Message):
    __slots__ = ("id", "text", "folder")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    folder: str
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., folder: _Optional[str] = ...) -> None: ...
