from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import replay_pb2 as _replay_pb2
from backtrail.model.v1 import scan_pb2 as _scan_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CaseKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CASE_KIND_UNSPECIFIED: _ClassVar[CaseKind]
    CASE_KIND_FRESH: _ClassVar[CaseKind]
    CASE_KIND_FINDING: _ClassVar[CaseKind]
    CASE_KIND_INCIDENT: _ClassVar[CaseKind]
CASE_KIND_UNSPECIFIED: CaseKind
CASE_KIND_FRESH: CaseKind
CASE_KIND_FINDING: CaseKind
CASE_KIND_INCIDENT: CaseKind

class GateRequest(_message.Message):
    __slots__ = ("embodiment", "baseline", "candidate", "suite_id", "episodes", "size", "known", "alpha", "task_slack", "seed", "baseline_hash", "candidate_hash")
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    SUITE_ID_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    TASK_SLACK_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BASELINE_HASH_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_HASH_FIELD_NUMBER: _ClassVar[int]
    embodiment: str
    baseline: str
    candidate: str
    suite_id: str
    episodes: int
    size: float
    known: int
    alpha: float
    task_slack: float
    seed: int
    baseline_hash: str
    candidate_hash: str
    def __init__(self, embodiment: _Optional[str] = ..., baseline: _Optional[str] = ..., candidate: _Optional[str] = ..., suite_id: _Optional[str] = ..., episodes: _Optional[int] = ..., size: _Optional[float] = ..., known: _Optional[int] = ..., alpha: _Optional[float] = ..., task_slack: _Optional[float] = ..., seed: _Optional[int] = ..., baseline_hash: _Optional[str] = ..., candidate_hash: _Optional[str] = ...) -> None: ...

class Gate(_message.Message):
    __slots__ = ("id", "request", "passed", "reasons", "tier", "wins", "losses", "p_value", "task", "results", "suite", "earlier_tries")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    WINS_FIELD_NUMBER: _ClassVar[int]
    LOSSES_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    SUITE_FIELD_NUMBER: _ClassVar[int]
    EARLIER_TRIES_FIELD_NUMBER: _ClassVar[int]
    id: str
    request: GateRequest
    passed: bool
    reasons: _containers.RepeatedScalarFieldContainer[str]
    tier: _incident_pb2.Tier
    wins: int
    losses: int
    p_value: float
    task: TaskReward
    results: _containers.RepeatedCompositeFieldContainer[GateResult]
    suite: Suite
    earlier_tries: int
    def __init__(self, id: _Optional[str] = ..., request: _Optional[_Union[GateRequest, _Mapping]] = ..., passed: bool = ..., reasons: _Optional[_Iterable[str]] = ..., tier: _Optional[_Union[_incident_pb2.Tier, str]] = ..., wins: _Optional[int] = ..., losses: _Optional[int] = ..., p_value: _Optional[float] = ..., task: _Optional[_Union[TaskReward, _Mapping]] = ..., results: _Optional[_Iterable[_Union[GateResult, _Mapping]]] = ..., suite: _Optional[_Union[Suite, _Mapping]] = ..., earlier_tries: _Optional[int] = ...) -> None: ...

class TaskReward(_message.Message):
    __slots__ = ("baseline", "candidate", "least_difference", "episodes")
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    LEAST_DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    baseline: float
    candidate: float
    least_difference: float
    episodes: int
    def __init__(self, baseline: _Optional[float] = ..., candidate: _Optional[float] = ..., least_difference: _Optional[float] = ..., episodes: _Optional[int] = ...) -> None: ...

class GateResult(_message.Message):
    __slots__ = ("name", "baseline_failed_s", "candidate_failed_s", "regression")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FAILED_S_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FAILED_S_FIELD_NUMBER: _ClassVar[int]
    REGRESSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    baseline_failed_s: float
    candidate_failed_s: float
    regression: bool
    def __init__(self, name: _Optional[str] = ..., baseline_failed_s: _Optional[float] = ..., candidate_failed_s: _Optional[float] = ..., regression: bool = ...) -> None: ...

class Suite(_message.Message):
    __slots__ = ("version", "embodiment", "period_s", "observations", "commands", "actions", "parameters", "spreads", "cases", "left_out")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    PERIOD_S_FIELD_NUMBER: _ClassVar[int]
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    SPREADS_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    version: int
    embodiment: str
    period_s: float
    observations: _containers.RepeatedScalarFieldContainer[str]
    commands: _containers.RepeatedScalarFieldContainer[str]
    actions: _containers.RepeatedScalarFieldContainer[str]
    parameters: _containers.RepeatedScalarFieldContainer[str]
    spreads: _containers.RepeatedCompositeFieldContainer[_scan_pb2.FieldSpread]
    cases: _containers.RepeatedCompositeFieldContainer[SuiteCase]
    left_out: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, version: _Optional[int] = ..., embodiment: _Optional[str] = ..., period_s: _Optional[float] = ..., observations: _Optional[_Iterable[str]] = ..., commands: _Optional[_Iterable[str]] = ..., actions: _Optional[_Iterable[str]] = ..., parameters: _Optional[_Iterable[str]] = ..., spreads: _Optional[_Iterable[_Union[_scan_pb2.FieldSpread, _Mapping]]] = ..., cases: _Optional[_Iterable[_Union[SuiteCase, _Mapping]]] = ..., left_out: _Optional[_Iterable[str]] = ...) -> None: ...

class SuiteCase(_message.Message):
    __slots__ = ("name", "kind", "episode", "held_out", "tier", "changes", "recording", "time_ns", "incident_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    HELD_OUT_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: CaseKind
    episode: str
    held_out: bool
    tier: _incident_pb2.Tier
    changes: _containers.RepeatedCompositeFieldContainer[_replay_pb2.Change]
    recording: str
    time_ns: int
    incident_id: str
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[_Union[CaseKind, str]] = ..., episode: _Optional[str] = ..., held_out: bool = ..., tier: _Optional[_Union[_incident_pb2.Tier, str]] = ..., changes: _Optional[_Iterable[_Union[_replay_pb2.Change, _Mapping]]] = ..., recording: _Optional[str] = ..., time_ns: _Optional[int] = ..., incident_id: _Optional[str] = ...) -> None: ...
