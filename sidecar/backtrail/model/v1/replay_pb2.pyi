from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Change(_message.Message):
    __slots__ = ("target", "set", "add", "scale", "hold", "delay_s", "policy", "after_s", "for_s")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    DELAY_S_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    AFTER_S_FIELD_NUMBER: _ClassVar[int]
    FOR_S_FIELD_NUMBER: _ClassVar[int]
    target: str
    set: float
    add: float
    scale: float
    hold: bool
    delay_s: float
    policy: str
    after_s: float
    for_s: float
    def __init__(self, target: _Optional[str] = ..., set: _Optional[float] = ..., add: _Optional[float] = ..., scale: _Optional[float] = ..., hold: bool = ..., delay_s: _Optional[float] = ..., policy: _Optional[str] = ..., after_s: _Optional[float] = ..., for_s: _Optional[float] = ...) -> None: ...

class ReplayRequest(_message.Message):
    __slots__ = ("incident_id", "changes", "before_s", "leads")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    BEFORE_S_FIELD_NUMBER: _ClassVar[int]
    LEADS_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    before_s: float
    leads: bool
    def __init__(self, incident_id: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., before_s: _Optional[float] = ..., leads: bool = ...) -> None: ...

class Replay(_message.Message):
    __slots__ = ("incident_id", "tier", "why_not_higher", "validation", "time_ns", "changes", "unchanged", "changed", "differences", "finding", "incident")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_HIGHER_FIELD_NUMBER: _ClassVar[int]
    VALIDATION_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    FINDING_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    tier: _incident_pb2.Tier
    why_not_higher: str
    validation: _incident_pb2.Validation
    time_ns: int
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    unchanged: ReplayRun
    changed: ReplayRun
    differences: _containers.RepeatedCompositeFieldContainer[ReplayDifference]
    finding: str
    incident: _incident_pb2.Incident
    def __init__(self, incident_id: _Optional[str] = ..., tier: _Optional[_Union[_incident_pb2.Tier, str]] = ..., why_not_higher: _Optional[str] = ..., validation: _Optional[_Union[_incident_pb2.Validation, _Mapping]] = ..., time_ns: _Optional[int] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., unchanged: _Optional[_Union[ReplayRun, _Mapping]] = ..., changed: _Optional[_Union[ReplayRun, _Mapping]] = ..., differences: _Optional[_Iterable[_Union[ReplayDifference, _Mapping]]] = ..., finding: _Optional[str] = ..., incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ...) -> None: ...

class ReplayRun(_message.Message):
    __slots__ = ("path", "failed", "failed_ns", "margin")
    PATH_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    FAILED_NS_FIELD_NUMBER: _ClassVar[int]
    MARGIN_FIELD_NUMBER: _ClassVar[int]
    path: str
    failed: bool
    failed_ns: int
    margin: float
    def __init__(self, path: _Optional[str] = ..., failed: bool = ..., failed_ns: _Optional[int] = ..., margin: _Optional[float] = ...) -> None: ...

class ReplayDifference(_message.Message):
    __slots__ = ("topic", "field", "first_ns", "time_ns", "unchanged", "changed")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    FIRST_NS_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    topic: str
    field: str
    first_ns: int
    time_ns: int
    unchanged: float
    changed: float
    def __init__(self, topic: _Optional[str] = ..., field: _Optional[str] = ..., first_ns: _Optional[int] = ..., time_ns: _Optional[int] = ..., unchanged: _Optional[float] = ..., changed: _Optional[float] = ...) -> None: ...
