from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DistillRequest(_message.Message):
    __slots__ = ("embodiment", "policy", "rollouts", "seed")
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    ROLLOUTS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    embodiment: str
    policy: str
    rollouts: int
    seed: int
    def __init__(self, embodiment: _Optional[str] = ..., policy: _Optional[str] = ..., rollouts: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class Ensemble(_message.Message):
    __slots__ = ("id", "request", "policy_hash", "adapter_hash", "verdict", "distribution", "horizon_s", "weights")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    POLICY_HASH_FIELD_NUMBER: _ClassVar[int]
    ADAPTER_HASH_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    DISTRIBUTION_FIELD_NUMBER: _ClassVar[int]
    HORIZON_S_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    request: DistillRequest
    policy_hash: str
    adapter_hash: str
    verdict: ValueVerdict
    distribution: _containers.RepeatedScalarFieldContainer[float]
    horizon_s: float
    weights: bytes
    def __init__(self, id: _Optional[str] = ..., request: _Optional[_Union[DistillRequest, _Mapping]] = ..., policy_hash: _Optional[str] = ..., adapter_hash: _Optional[str] = ..., verdict: _Optional[_Union[ValueVerdict, _Mapping]] = ..., distribution: _Optional[_Iterable[float]] = ..., horizon_s: _Optional[float] = ..., weights: _Optional[bytes] = ...) -> None: ...

class ValueVerdict(_message.Message):
    __slots__ = ("passed", "text", "decisions", "picked_best", "chance", "p_value", "explained")
    PASSED_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    PICKED_BEST_FIELD_NUMBER: _ClassVar[int]
    CHANCE_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    EXPLAINED_FIELD_NUMBER: _ClassVar[int]
    passed: bool
    text: str
    decisions: int
    picked_best: int
    chance: float
    p_value: float
    explained: float
    def __init__(self, passed: bool = ..., text: _Optional[str] = ..., decisions: _Optional[int] = ..., picked_best: _Optional[int] = ..., chance: _Optional[float] = ..., p_value: _Optional[float] = ..., explained: _Optional[float] = ...) -> None: ...

class GetValueRequest(_message.Message):
    __slots__ = ("incident_id",)
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    def __init__(self, incident_id: _Optional[str] = ...) -> None: ...

class GetValueResponse(_message.Message):
    __slots__ = ("value",)
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: ValueEstimate
    def __init__(self, value: _Optional[_Union[ValueEstimate, _Mapping]] = ...) -> None: ...

class ValueEstimate(_message.Message):
    __slots__ = ("incident_id", "ensemble", "why_not_shown", "offsets_s", "q_proxy_return", "disagreement")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    ENSEMBLE_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_SHOWN_FIELD_NUMBER: _ClassVar[int]
    OFFSETS_S_FIELD_NUMBER: _ClassVar[int]
    Q_PROXY_RETURN_FIELD_NUMBER: _ClassVar[int]
    DISAGREEMENT_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    ensemble: Ensemble
    why_not_shown: str
    offsets_s: _containers.RepeatedScalarFieldContainer[float]
    q_proxy_return: _containers.RepeatedScalarFieldContainer[float]
    disagreement: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, incident_id: _Optional[str] = ..., ensemble: _Optional[_Union[Ensemble, _Mapping]] = ..., why_not_shown: _Optional[str] = ..., offsets_s: _Optional[_Iterable[float]] = ..., q_proxy_return: _Optional[_Iterable[float]] = ..., disagreement: _Optional[_Iterable[float]] = ...) -> None: ...
