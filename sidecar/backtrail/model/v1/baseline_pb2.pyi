from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FieldKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FIELD_KIND_UNSPECIFIED: _ClassVar[FieldKind]
    FIELD_KIND_NUMBER: _ClassVar[FieldKind]
    FIELD_KIND_WHOLE_NUMBER: _ClassVar[FieldKind]
    FIELD_KIND_FLAG: _ClassVar[FieldKind]
    FIELD_KIND_TEXT: _ClassVar[FieldKind]
FIELD_KIND_UNSPECIFIED: FieldKind
FIELD_KIND_NUMBER: FieldKind
FIELD_KIND_WHOLE_NUMBER: FieldKind
FIELD_KIND_FLAG: FieldKind
FIELD_KIND_TEXT: FieldKind

class Baseline(_message.Message):
    __slots__ = ("summary", "robot_type", "stretches", "checksum")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ROBOT_TYPE_FIELD_NUMBER: _ClassVar[int]
    STRETCHES_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    summary: _incident_pb2.BaselineSummary
    robot_type: str
    stretches: _containers.RepeatedCompositeFieldContainer[Stretch]
    checksum: bytes
    def __init__(self, summary: _Optional[_Union[_incident_pb2.BaselineSummary, _Mapping]] = ..., robot_type: _Optional[str] = ..., stretches: _Optional[_Iterable[_Union[Stretch, _Mapping]]] = ..., checksum: _Optional[bytes] = ...) -> None: ...

class Stretch(_message.Message):
    __slots__ = ("key", "fingerprint", "start_ns", "end_ns", "failure_kind", "window_ns", "rule", "traces")
    KEY_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    FAILURE_KIND_FIELD_NUMBER: _ClassVar[int]
    WINDOW_NS_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    TRACES_FIELD_NUMBER: _ClassVar[int]
    key: int
    fingerprint: str
    start_ns: int
    end_ns: int
    failure_kind: str
    window_ns: int
    rule: str
    traces: _containers.RepeatedCompositeFieldContainer[Trace]
    def __init__(self, key: _Optional[int] = ..., fingerprint: _Optional[str] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., failure_kind: _Optional[str] = ..., window_ns: _Optional[int] = ..., rule: _Optional[str] = ..., traces: _Optional[_Iterable[_Union[Trace, _Mapping]]] = ...) -> None: ...

class Trace(_message.Message):
    __slots__ = ("topic", "steps_ns", "fields", "selection")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    STEPS_NS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    topic: str
    steps_ns: _containers.RepeatedScalarFieldContainer[int]
    fields: _containers.RepeatedCompositeFieldContainer[TraceField]
    selection: str
    def __init__(self, topic: _Optional[str] = ..., steps_ns: _Optional[_Iterable[int]] = ..., fields: _Optional[_Iterable[_Union[TraceField, _Mapping]]] = ..., selection: _Optional[str] = ...) -> None: ...

class TraceField(_message.Message):
    __slots__ = ("name", "kind", "values", "labels")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: FieldKind
    values: _containers.RepeatedScalarFieldContainer[float]
    labels: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[_Union[FieldKind, str]] = ..., values: _Optional[_Iterable[float]] = ..., labels: _Optional[_Iterable[str]] = ...) -> None: ...
