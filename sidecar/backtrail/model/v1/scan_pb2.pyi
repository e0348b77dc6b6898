from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import replay_pb2 as _replay_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ScanRequest(_message.Message):
    __slots__ = ("embodiment", "policy", "budget", "size", "for_s", "horizon_s", "history_s")
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    FOR_S_FIELD_NUMBER: _ClassVar[int]
    HORIZON_S_FIELD_NUMBER: _ClassVar[int]
    HISTORY_S_FIELD_NUMBER: _ClassVar[int]
    embodiment: str
    policy: str
    budget: int
    size: float
    for_s: float
    horizon_s: float
    history_s: float
    def __init__(self, embodiment: _Optional[str] = ..., policy: _Optional[str] = ..., budget: _Optional[int] = ..., size: _Optional[float] = ..., for_s: _Optional[float] = ..., horizon_s: _Optional[float] = ..., history_s: _Optional[float] = ...) -> None: ...

class Scan(_message.Message):
    __slots__ = ("id", "request", "tier", "why_not_higher", "findings", "spreads", "recordings", "healthy_s", "candidates", "rerolls", "failed_anyway", "left_out")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_HIGHER_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    SPREADS_FIELD_NUMBER: _ClassVar[int]
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    HEALTHY_S_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    REROLLS_FIELD_NUMBER: _ClassVar[int]
    FAILED_ANYWAY_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    id: str
    request: ScanRequest
    tier: _incident_pb2.Tier
    why_not_higher: str
    findings: _containers.RepeatedCompositeFieldContainer[ScanFinding]
    spreads: _containers.RepeatedCompositeFieldContainer[FieldSpread]
    recordings: int
    healthy_s: float
    candidates: int
    rerolls: int
    failed_anyway: int
    left_out: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., request: _Optional[_Union[ScanRequest, _Mapping]] = ..., tier: _Optional[_Union[_incident_pb2.Tier, str]] = ..., why_not_higher: _Optional[str] = ..., findings: _Optional[_Iterable[_Union[ScanFinding, _Mapping]]] = ..., spreads: _Optional[_Iterable[_Union[FieldSpread, _Mapping]]] = ..., recordings: _Optional[int] = ..., healthy_s: _Optional[float] = ..., candidates: _Optional[int] = ..., rerolls: _Optional[int] = ..., failed_anyway: _Optional[int] = ..., left_out: _Optional[_Iterable[str]] = ...) -> None: ...

class FieldSpread(_message.Message):
    __slots__ = ("target", "spread")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    target: str
    spread: float
    def __init__(self, target: _Optional[str] = ..., spread: _Optional[float] = ...) -> None: ...

class ScanFinding(_message.Message):
    __slots__ = ("tier", "why_not_higher", "recording", "fingerprint", "incident_id", "policy", "time_ns", "offset_s", "change", "score", "failed_after_s")
    TIER_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_HIGHER_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_S_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    FAILED_AFTER_S_FIELD_NUMBER: _ClassVar[int]
    tier: _incident_pb2.Tier
    why_not_higher: str
    recording: str
    fingerprint: str
    incident_id: str
    policy: str
    time_ns: int
    offset_s: float
    change: _replay_pb2.Change
    score: float
    failed_after_s: float
    def __init__(self, tier: _Optional[_Union[_incident_pb2.Tier, str]] = ..., why_not_higher: _Optional[str] = ..., recording: _Optional[str] = ..., fingerprint: _Optional[str] = ..., incident_id: _Optional[str] = ..., policy: _Optional[str] = ..., time_ns: _Optional[int] = ..., offset_s: _Optional[float] = ..., change: _Optional[_Union[_replay_pb2.Change, _Mapping]] = ..., score: _Optional[float] = ..., failed_after_s: _Optional[float] = ...) -> None: ...
