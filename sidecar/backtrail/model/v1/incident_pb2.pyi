from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Tier(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TIER_UNSPECIFIED: _ClassVar[Tier]
    TIER_PLAYBACK: _ClassVar[Tier]
    TIER_POLICY_ONLY: _ClassVar[Tier]
    TIER_PHYSICS_REROLL: _ClassVar[Tier]
    TIER_PHYSICS_VALIDATED: _ClassVar[Tier]

class RepairEffect(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REPAIR_EFFECT_UNSPECIFIED: _ClassVar[RepairEffect]
    REPAIR_EFFECT_REMOVES_FAILURE: _ClassVar[RepairEffect]
    REPAIR_EFFECT_STILL_FAILS: _ClassVar[RepairEffect]

class Part(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PART_UNSPECIFIED: _ClassVar[Part]
    PART_ORIGIN: _ClassVar[Part]
    PART_ECHO: _ClassVar[Part]
    PART_REACTION: _ClassVar[Part]
    PART_DECOY: _ClassVar[Part]

class Evidence(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVIDENCE_UNSPECIFIED: _ClassVar[Evidence]
    EVIDENCE_UNEXPECTED_VALUE: _ClassVar[Evidence]
    EVIDENCE_LATE: _ClassVar[Evidence]
    EVIDENCE_FROZEN: _ClassVar[Evidence]
    EVIDENCE_RARE_MODE: _ClassVar[Evidence]
    EVIDENCE_PRECEDES_FAILURES: _ClassVar[Evidence]

class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METHOD_UNSPECIFIED: _ClassVar[Method]
    METHOD_EXPLICIT: _ClassVar[Method]
    METHOD_TEMPORAL: _ClassVar[Method]
    METHOD_SPATIAL: _ClassVar[Method]
    METHOD_UPSTREAM: _ClassVar[Method]
    METHOD_COVERAGE: _ClassVar[Method]
    METHOD_EVIDENCE: _ClassVar[Method]
    METHOD_REPLAY: _ClassVar[Method]

class Status(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATUS_UNSPECIFIED: _ClassVar[Status]
    STATUS_TRUSTED: _ClassVar[Status]
    STATUS_NEEDS_REVIEW: _ClassVar[Status]
    STATUS_UNATTRIBUTED: _ClassVar[Status]
    STATUS_CONFIRMED: _ClassVar[Status]
    STATUS_EXCLUDED: _ClassVar[Status]

class RefusalKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REFUSAL_KIND_UNSPECIFIED: _ClassVar[RefusalKind]
    REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW: _ClassVar[RefusalKind]
    REFUSAL_KIND_NEARNESS_ONLY: _ClassVar[RefusalKind]
    REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION: _ClassVar[RefusalKind]
    REFUSAL_KIND_AMBIGUOUS_DECISION: _ClassVar[RefusalKind]
    REFUSAL_KIND_DIFFERENT_CLOCKS: _ClassVar[RefusalKind]
    REFUSAL_KIND_OTHER_TENANT: _ClassVar[RefusalKind]
    REFUSAL_KIND_NO_DECISION_TOPICS: _ClassVar[RefusalKind]
    REFUSAL_KIND_OUTSIDE_SOFTWARE: _ClassVar[RefusalKind]
    REFUSAL_KIND_LEADS_TIED: _ClassVar[RefusalKind]
    REFUSAL_KIND_BELOW_THRESHOLD: _ClassVar[RefusalKind]
    REFUSAL_KIND_THIN_BASELINE: _ClassVar[RefusalKind]
    REFUSAL_KIND_SUGGESTED: _ClassVar[RefusalKind]
    REFUSAL_KIND_REPAIR_CHANGES_NOTHING: _ClassVar[RefusalKind]
    REFUSAL_KIND_REPLAY_NOT_VALIDATED: _ClassVar[RefusalKind]

class ResolutionState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RESOLUTION_STATE_UNSPECIFIED: _ClassVar[ResolutionState]
    RESOLUTION_STATE_OPEN: _ClassVar[ResolutionState]
    RESOLUTION_STATE_INVESTIGATING: _ClassVar[ResolutionState]
    RESOLUTION_STATE_RESOLVED: _ClassVar[ResolutionState]
    RESOLUTION_STATE_DUPLICATE: _ClassVar[ResolutionState]
    RESOLUTION_STATE_WONT_FIX: _ClassVar[ResolutionState]

class FailureClass(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FAILURE_CLASS_UNSPECIFIED: _ClassVar[FailureClass]
    FAILURE_CLASS_PERCEPTION: _ClassVar[FailureClass]
    FAILURE_CLASS_LOCALISATION: _ClassVar[FailureClass]
    FAILURE_CLASS_PLANNING: _ClassVar[FailureClass]
    FAILURE_CLASS_CONTROL: _ClassVar[FailureClass]
    FAILURE_CLASS_MANIPULATION: _ClassVar[FailureClass]
    FAILURE_CLASS_CONFIGURATION: _ClassVar[FailureClass]
    FAILURE_CLASS_HARDWARE: _ClassVar[FailureClass]
    FAILURE_CLASS_NETWORK: _ClassVar[FailureClass]
    FAILURE_CLASS_ENVIRONMENT: _ClassVar[FailureClass]
    FAILURE_CLASS_OPERATOR: _ClassVar[FailureClass]

class Judgement(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JUDGEMENT_UNSPECIFIED: _ClassVar[Judgement]
    JUDGEMENT_SUCCESS: _ClassVar[Judgement]
    JUDGEMENT_NO_SUCCESS: _ClassVar[Judgement]
    JUDGEMENT_UNKNOWN: _ClassVar[Judgement]

class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROLE_UNSPECIFIED: _ClassVar[Role]
    ROLE_DECISION: _ClassVar[Role]
    ROLE_SIGNAL: _ClassVar[Role]
    ROLE_OUTCOME: _ClassVar[Role]
TIER_UNSPECIFIED: Tier
TIER_PLAYBACK: Tier
TIER_POLICY_ONLY: Tier
TIER_PHYSICS_REROLL: Tier
TIER_PHYSICS_VALIDATED: Tier
REPAIR_EFFECT_UNSPECIFIED: RepairEffect
REPAIR_EFFECT_REMOVES_FAILURE: RepairEffect
REPAIR_EFFECT_STILL_FAILS: RepairEffect
PART_UNSPECIFIED: Part
PART_ORIGIN: Part
PART_ECHO: Part
PART_REACTION: Part
PART_DECOY: Part
EVIDENCE_UNSPECIFIED: Evidence
EVIDENCE_UNEXPECTED_VALUE: Evidence
EVIDENCE_LATE: Evidence
EVIDENCE_FROZEN: Evidence
EVIDENCE_RARE_MODE: Evidence
EVIDENCE_PRECEDES_FAILURES: Evidence
METHOD_UNSPECIFIED: Method
METHOD_EXPLICIT: Method
METHOD_TEMPORAL: Method
METHOD_SPATIAL: Method
METHOD_UPSTREAM: Method
METHOD_COVERAGE: Method
METHOD_EVIDENCE: Method
METHOD_REPLAY: Method
STATUS_UNSPECIFIED: Status
STATUS_TRUSTED: Status
STATUS_NEEDS_REVIEW: Status
STATUS_UNATTRIBUTED: Status
STATUS_CONFIRMED: Status
STATUS_EXCLUDED: Status
REFUSAL_KIND_UNSPECIFIED: RefusalKind
REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW: RefusalKind
REFUSAL_KIND_NEARNESS_ONLY: RefusalKind
REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION: RefusalKind
REFUSAL_KIND_AMBIGUOUS_DECISION: RefusalKind
REFUSAL_KIND_DIFFERENT_CLOCKS: RefusalKind
REFUSAL_KIND_OTHER_TENANT: RefusalKind
REFUSAL_KIND_NO_DECISION_TOPICS: RefusalKind
REFUSAL_KIND_OUTSIDE_SOFTWARE: RefusalKind
REFUSAL_KIND_LEADS_TIED: RefusalKind
REFUSAL_KIND_BELOW_THRESHOLD: RefusalKind
REFUSAL_KIND_THIN_BASELINE: RefusalKind
REFUSAL_KIND_SUGGESTED: RefusalKind
REFUSAL_KIND_REPAIR_CHANGES_NOTHING: RefusalKind
REFUSAL_KIND_REPLAY_NOT_VALIDATED: RefusalKind
RESOLUTION_STATE_UNSPECIFIED: ResolutionState
RESOLUTION_STATE_OPEN: ResolutionState
RESOLUTION_STATE_INVESTIGATING: ResolutionState
RESOLUTION_STATE_RESOLVED: ResolutionState
RESOLUTION_STATE_DUPLICATE: ResolutionState
RESOLUTION_STATE_WONT_FIX: ResolutionState
FAILURE_CLASS_UNSPECIFIED: FailureClass
FAILURE_CLASS_PERCEPTION: FailureClass
FAILURE_CLASS_LOCALISATION: FailureClass
FAILURE_CLASS_PLANNING: FailureClass
FAILURE_CLASS_CONTROL: FailureClass
FAILURE_CLASS_MANIPULATION: FailureClass
FAILURE_CLASS_CONFIGURATION: FailureClass
FAILURE_CLASS_HARDWARE: FailureClass
FAILURE_CLASS_NETWORK: FailureClass
FAILURE_CLASS_ENVIRONMENT: FailureClass
FAILURE_CLASS_OPERATOR: FailureClass
JUDGEMENT_UNSPECIFIED: Judgement
JUDGEMENT_SUCCESS: Judgement
JUDGEMENT_NO_SUCCESS: Judgement
JUDGEMENT_UNKNOWN: Judgement
ROLE_UNSPECIFIED: Role
ROLE_DECISION: Role
ROLE_SIGNAL: Role
ROLE_OUTCOME: Role

class Incident(_message.Message):
    __slots__ = ("id", "recording", "outcome", "bindings", "status", "refusal", "clip", "engine_status", "identity", "origin", "repeats", "window_ns", "caveats", "reviews", "reported", "notes", "chain", "baseline", "calibration_id", "linked_to", "linked", "position", "resolution", "earlier_resolutions", "summary", "utc_offset_s", "pinned", "sender", "upload", "proof", "reach")
    ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    BINDINGS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    CLIP_FIELD_NUMBER: _ClassVar[int]
    ENGINE_STATUS_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_NS_FIELD_NUMBER: _ClassVar[int]
    CAVEATS_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    REPORTED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CHAIN_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_ID_FIELD_NUMBER: _ClassVar[int]
    LINKED_TO_FIELD_NUMBER: _ClassVar[int]
    LINKED_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    EARLIER_RESOLUTIONS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    UTC_OFFSET_S_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    REACH_FIELD_NUMBER: _ClassVar[int]
    id: str
    recording: str
    outcome: Outcome
    bindings: _containers.RepeatedCompositeFieldContainer[Binding]
    status: Status
    refusal: Refusal
    clip: Clip
    engine_status: Status
    identity: Identity
    origin: Origin
    repeats: int
    window_ns: int
    caveats: _containers.RepeatedScalarFieldContainer[str]
    reviews: _containers.RepeatedCompositeFieldContainer[Review]
    reported: ReportedOutcome
    notes: _containers.RepeatedCompositeFieldContainer[Note]
    chain: _containers.RepeatedCompositeFieldContainer[Departure]
    baseline: BaselineSummary
    calibration_id: str
    linked_to: str
    linked: _containers.RepeatedCompositeFieldContainer[LinkedIncident]
    position: Position
    resolution: Resolution
    earlier_resolutions: _containers.RepeatedCompositeFieldContainer[Resolution]
    summary: str
    utc_offset_s: int
    pinned: bool
    sender: str
    upload: Upload
    proof: Proof
    reach: Reach
    def __init__(self, id: _Optional[str] = ..., recording: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, _Mapping]] = ..., bindings: _Optional[_Iterable[_Union[Binding, _Mapping]]] = ..., status: _Optional[_Union[Status, str]] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ..., clip: _Optional[_Union[Clip, _Mapping]] = ..., engine_status: _Optional[_Union[Status, str]] = ..., identity: _Optional[_Union[Identity, _Mapping]] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., repeats: _Optional[int] = ..., window_ns: _Optional[int] = ..., caveats: _Optional[_Iterable[str]] = ..., reviews: _Optional[_Iterable[_Union[Review, _Mapping]]] = ..., reported: _Optional[_Union[ReportedOutcome, _Mapping]] = ..., notes: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., chain: _Optional[_Iterable[_Union[Departure, _Mapping]]] = ..., baseline: _Optional[_Union[BaselineSummary, _Mapping]] = ..., calibration_id: _Optional[str] = ..., linked_to: _Optional[str] = ..., linked: _Optional[_Iterable[_Union[LinkedIncident, _Mapping]]] = ..., position: _Optional[_Union[Position, _Mapping]] = ..., resolution: _Optional[_Union[Resolution, _Mapping]] = ..., earlier_resolutions: _Optional[_Iterable[_Union[Resolution, _Mapping]]] = ..., summary: _Optional[str] = ..., utc_offset_s: _Optional[int] = ..., pinned: bool = ..., sender: _Optional[str] = ..., upload: _Optional[_Union[Upload, _Mapping]] = ..., proof: _Optional[_Union[Proof, _Mapping]] = ..., reach: _Optional[_Union[Reach, _Mapping]] = ...) -> None: ...

class Reach(_message.Message):
    __slots__ = ("tier", "why_not_higher")
    TIER_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_HIGHER_FIELD_NUMBER: _ClassVar[int]
    tier: Tier
    why_not_higher: str
    def __init__(self, tier: _Optional[_Union[Tier, str]] = ..., why_not_higher: _Optional[str] = ...) -> None: ...

class Validation(_message.Message):
    __slots__ = ("matched", "error", "tolerance", "text", "adapter_hash")
    MATCHED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ADAPTER_HASH_FIELD_NUMBER: _ClassVar[int]
    matched: bool
    error: float
    tolerance: float
    text: str
    adapter_hash: str
    def __init__(self, matched: bool = ..., error: _Optional[float] = ..., tolerance: _Optional[float] = ..., text: _Optional[str] = ..., adapter_hash: _Optional[str] = ...) -> None: ...

class Proof(_message.Message):
    __slots__ = ("tier", "validation", "repairs", "finding", "proved_ns", "unproved_bindings", "unproved_status", "unproved_refusal", "unproved_chain")
    TIER_FIELD_NUMBER: _ClassVar[int]
    VALIDATION_FIELD_NUMBER: _ClassVar[int]
    REPAIRS_FIELD_NUMBER: _ClassVar[int]
    FINDING_FIELD_NUMBER: _ClassVar[int]
    PROVED_NS_FIELD_NUMBER: _ClassVar[int]
    UNPROVED_BINDINGS_FIELD_NUMBER: _ClassVar[int]
    UNPROVED_STATUS_FIELD_NUMBER: _ClassVar[int]
    UNPROVED_REFUSAL_FIELD_NUMBER: _ClassVar[int]
    UNPROVED_CHAIN_FIELD_NUMBER: _ClassVar[int]
    tier: Tier
    validation: Validation
    repairs: _containers.RepeatedCompositeFieldContainer[Repair]
    finding: str
    proved_ns: int
    unproved_bindings: _containers.RepeatedCompositeFieldContainer[Binding]
    unproved_status: Status
    unproved_refusal: Refusal
    unproved_chain: _containers.RepeatedCompositeFieldContainer[Departure]
    def __init__(self, tier: _Optional[_Union[Tier, str]] = ..., validation: _Optional[_Union[Validation, _Mapping]] = ..., repairs: _Optional[_Iterable[_Union[Repair, _Mapping]]] = ..., finding: _Optional[str] = ..., proved_ns: _Optional[int] = ..., unproved_bindings: _Optional[_Iterable[_Union[Binding, _Mapping]]] = ..., unproved_status: _Optional[_Union[Status, str]] = ..., unproved_refusal: _Optional[_Union[Refusal, _Mapping]] = ..., unproved_chain: _Optional[_Iterable[_Union[Departure, _Mapping]]] = ...) -> None: ...

class Repair(_message.Message):
    __slots__ = ("topic", "time_ns", "end_ns", "fields", "effect", "tier", "text", "margin", "gist", "narrow")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    MARGIN_FIELD_NUMBER: _ClassVar[int]
    GIST_FIELD_NUMBER: _ClassVar[int]
    NARROW_FIELD_NUMBER: _ClassVar[int]
    topic: str
    time_ns: int
    end_ns: int
    fields: _containers.RepeatedScalarFieldContainer[str]
    effect: RepairEffect
    tier: Tier
    text: str
    margin: float
    gist: str
    narrow: bool
    def __init__(self, topic: _Optional[str] = ..., time_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., fields: _Optional[_Iterable[str]] = ..., effect: _Optional[_Union[RepairEffect, str]] = ..., tier: _Optional[_Union[Tier, str]] = ..., text: _Optional[str] = ..., margin: _Optional[float] = ..., gist: _Optional[str] = ..., narrow: bool = ...) -> None: ...

class LinkedIncident(_message.Message):
    __slots__ = ("id", "outcome", "possible_cause")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    POSSIBLE_CAUSE_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: Outcome
    possible_cause: str
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, _Mapping]] = ..., possible_cause: _Optional[str] = ...) -> None: ...

class Position(_message.Message):
    __slots__ = ("x", "y", "z", "frame")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    z: float
    frame: str
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ..., frame: _Optional[str] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("kind", "topic", "time_ns", "rule", "condition", "detail", "held_from_start", "decision_id", "key", "suggested")
    KIND_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    CONDITION_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    HELD_FROM_START_FIELD_NUMBER: _ClassVar[int]
    DECISION_ID_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    SUGGESTED_FIELD_NUMBER: _ClassVar[int]
    kind: str
    topic: str
    time_ns: int
    rule: str
    condition: str
    detail: str
    held_from_start: bool
    decision_id: str
    key: str
    suggested: bool
    def __init__(self, kind: _Optional[str] = ..., topic: _Optional[str] = ..., time_ns: _Optional[int] = ..., rule: _Optional[str] = ..., condition: _Optional[str] = ..., detail: _Optional[str] = ..., held_from_start: bool = ..., decision_id: _Optional[str] = ..., key: _Optional[str] = ..., suggested: bool = ...) -> None: ...

class Binding(_message.Message):
    __slots__ = ("topic", "time_ns", "end_ns", "method", "score", "confidence", "credit", "reasons", "fields", "messages", "incident_id", "part", "evidence", "calibration_reviews", "repair")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_REVIEWS_FIELD_NUMBER: _ClassVar[int]
    REPAIR_FIELD_NUMBER: _ClassVar[int]
    topic: str
    time_ns: int
    end_ns: int
    method: Method
    score: float
    confidence: float
    credit: float
    reasons: _containers.RepeatedScalarFieldContainer[str]
    fields: _containers.RepeatedScalarFieldContainer[str]
    messages: int
    incident_id: str
    part: Part
    evidence: _containers.RepeatedScalarFieldContainer[Evidence]
    calibration_reviews: int
    repair: Repair
    def __init__(self, topic: _Optional[str] = ..., time_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., method: _Optional[_Union[Method, str]] = ..., score: _Optional[float] = ..., confidence: _Optional[float] = ..., credit: _Optional[float] = ..., reasons: _Optional[_Iterable[str]] = ..., fields: _Optional[_Iterable[str]] = ..., messages: _Optional[int] = ..., incident_id: _Optional[str] = ..., part: _Optional[_Union[Part, str]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, str]]] = ..., calibration_reviews: _Optional[int] = ..., repair: _Optional[_Union[Repair, _Mapping]] = ...) -> None: ...

class Departure(_message.Message):
    __slots__ = ("topic", "field", "role", "part", "time_ns", "end_ns", "evidence", "reason", "gist")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    GIST_FIELD_NUMBER: _ClassVar[int]
    topic: str
    field: str
    role: Role
    part: Part
    time_ns: int
    end_ns: int
    evidence: Evidence
    reason: str
    gist: str
    def __init__(self, topic: _Optional[str] = ..., field: _Optional[str] = ..., role: _Optional[_Union[Role, str]] = ..., part: _Optional[_Union[Part, str]] = ..., time_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., evidence: _Optional[_Union[Evidence, str]] = ..., reason: _Optional[str] = ..., gist: _Optional[str] = ...) -> None: ...

class BaselineSummary(_message.Message):
    __slots__ = ("id", "recordings", "seconds", "thin")
    ID_FIELD_NUMBER: _ClassVar[int]
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    THIN_FIELD_NUMBER: _ClassVar[int]
    id: str
    recordings: int
    seconds: float
    thin: bool
    def __init__(self, id: _Optional[str] = ..., recordings: _Optional[int] = ..., seconds: _Optional[float] = ..., thin: bool = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ("kind", "reason")
    KIND_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    kind: RefusalKind
    reason: str
    def __init__(self, kind: _Optional[_Union[RefusalKind, str]] = ..., reason: _Optional[str] = ...) -> None: ...

class Clip(_message.Message):
    __slots__ = ("path", "start_ns", "end_ns", "missing", "pending", "removed")
    PATH_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    path: str
    start_ns: int
    end_ns: int
    missing: _containers.RepeatedScalarFieldContainer[str]
    pending: bool
    removed: bool
    def __init__(self, path: _Optional[str] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., missing: _Optional[_Iterable[str]] = ..., pending: bool = ..., removed: bool = ...) -> None: ...

class Upload(_message.Message):
    __slots__ = ("location", "size_bytes", "sha256", "problem")
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    location: str
    size_bytes: int
    sha256: str
    problem: str
    def __init__(self, location: _Optional[str] = ..., size_bytes: _Optional[int] = ..., sha256: _Optional[str] = ..., problem: _Optional[str] = ...) -> None: ...

class Identity(_message.Message):
    __slots__ = ("tenant_id", "robot_id", "embodiment", "policy_version", "task_id", "model_hash", "boot_id", "episode_id", "site")
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    BOOT_ID_FIELD_NUMBER: _ClassVar[int]
    EPISODE_ID_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    tenant_id: str
    robot_id: str
    embodiment: str
    policy_version: str
    task_id: str
    model_hash: str
    boot_id: str
    episode_id: str
    site: str
    def __init__(self, tenant_id: _Optional[str] = ..., robot_id: _Optional[str] = ..., embodiment: _Optional[str] = ..., policy_version: _Optional[str] = ..., task_id: _Optional[str] = ..., model_hash: _Optional[str] = ..., boot_id: _Optional[str] = ..., episode_id: _Optional[str] = ..., site: _Optional[str] = ...) -> None: ...

class Origin(_message.Message):
    __slots__ = ("fingerprint", "episode", "clock_jumps", "start_ns", "config_id", "cut_from")
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_JUMPS_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_ID_FIELD_NUMBER: _ClassVar[int]
    CUT_FROM_FIELD_NUMBER: _ClassVar[int]
    fingerprint: str
    episode: str
    clock_jumps: int
    start_ns: int
    config_id: str
    cut_from: str
    def __init__(self, fingerprint: _Optional[str] = ..., episode: _Optional[str] = ..., clock_jumps: _Optional[int] = ..., start_ns: _Optional[int] = ..., config_id: _Optional[str] = ..., cut_from: _Optional[str] = ...) -> None: ...

class Review(_message.Message):
    __slots__ = ("incident_id", "verdict", "topic", "time_ns", "end_ns", "reviewer", "reviewed_ns", "note", "outside_software", "replaced_status", "replaced_topic", "replaced_time_ns", "linked_ids")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    REVIEWER_FIELD_NUMBER: _ClassVar[int]
    REVIEWED_NS_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_SOFTWARE_FIELD_NUMBER: _ClassVar[int]
    REPLACED_STATUS_FIELD_NUMBER: _ClassVar[int]
    REPLACED_TOPIC_FIELD_NUMBER: _ClassVar[int]
    REPLACED_TIME_NS_FIELD_NUMBER: _ClassVar[int]
    LINKED_IDS_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    verdict: Status
    topic: str
    time_ns: int
    end_ns: int
    reviewer: str
    reviewed_ns: int
    note: str
    outside_software: bool
    replaced_status: Status
    replaced_topic: str
    replaced_time_ns: int
    linked_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, incident_id: _Optional[str] = ..., verdict: _Optional[_Union[Status, str]] = ..., topic: _Optional[str] = ..., time_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., reviewer: _Optional[str] = ..., reviewed_ns: _Optional[int] = ..., note: _Optional[str] = ..., outside_software: bool = ..., replaced_status: _Optional[_Union[Status, str]] = ..., replaced_topic: _Optional[str] = ..., replaced_time_ns: _Optional[int] = ..., linked_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class Note(_message.Message):
    __slots__ = ("incident_id", "time_ns", "text", "author", "noted_ns")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    NOTED_NS_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    time_ns: int
    text: str
    author: str
    noted_ns: int
    def __init__(self, incident_id: _Optional[str] = ..., time_ns: _Optional[int] = ..., text: _Optional[str] = ..., author: _Optional[str] = ..., noted_ns: _Optional[int] = ...) -> None: ...

class Resolution(_message.Message):
    __slots__ = ("incident_id", "state", "cause", "fix", "ticket", "failure_class", "duplicate_of", "fixed_ns", "fixed_in", "author", "written_ns")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    FAILURE_CLASS_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_OF_FIELD_NUMBER: _ClassVar[int]
    FIXED_NS_FIELD_NUMBER: _ClassVar[int]
    FIXED_IN_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_NS_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    state: ResolutionState
    cause: str
    fix: str
    ticket: str
    failure_class: FailureClass
    duplicate_of: str
    fixed_ns: int
    fixed_in: str
    author: str
    written_ns: int
    def __init__(self, incident_id: _Optional[str] = ..., state: _Optional[_Union[ResolutionState, str]] = ..., cause: _Optional[str] = ..., fix: _Optional[str] = ..., ticket: _Optional[str] = ..., failure_class: _Optional[_Union[FailureClass, str]] = ..., duplicate_of: _Optional[str] = ..., fixed_ns: _Optional[int] = ..., fixed_in: _Optional[str] = ..., author: _Optional[str] = ..., written_ns: _Optional[int] = ...) -> None: ...

class Success(_message.Message):
    __slots__ = ("id", "recording", "outcome", "start_ns", "bindings", "identity", "origin", "overlaps_failure", "judgement", "engine_status")
    ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    BINDINGS_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    OVERLAPS_FAILURE_FIELD_NUMBER: _ClassVar[int]
    JUDGEMENT_FIELD_NUMBER: _ClassVar[int]
    ENGINE_STATUS_FIELD_NUMBER: _ClassVar[int]
    id: str
    recording: str
    outcome: Outcome
    start_ns: int
    bindings: _containers.RepeatedCompositeFieldContainer[Binding]
    identity: Identity
    origin: Origin
    overlaps_failure: bool
    judgement: Judgement
    engine_status: Status
    def __init__(self, id: _Optional[str] = ..., recording: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, _Mapping]] = ..., start_ns: _Optional[int] = ..., bindings: _Optional[_Iterable[_Union[Binding, _Mapping]]] = ..., identity: _Optional[_Union[Identity, _Mapping]] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., overlaps_failure: bool = ..., judgement: _Optional[_Union[Judgement, str]] = ..., engine_status: _Optional[_Union[Status, str]] = ...) -> None: ...

class ReportedOutcome(_message.Message):
    __slots__ = ("time_ns", "kind", "note", "decision_id", "window_ns", "position", "tenant_id", "robot_id", "boot_id", "episode", "suggested", "weak")
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    DECISION_ID_FIELD_NUMBER: _ClassVar[int]
    WINDOW_NS_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    BOOT_ID_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    SUGGESTED_FIELD_NUMBER: _ClassVar[int]
    WEAK_FIELD_NUMBER: _ClassVar[int]
    time_ns: int
    kind: str
    note: str
    decision_id: str
    window_ns: int
    position: _containers.RepeatedScalarFieldContainer[float]
    tenant_id: str
    robot_id: str
    boot_id: str
    episode: str
    suggested: bool
    weak: bool
    def __init__(self, time_ns: _Optional[int] = ..., kind: _Optional[str] = ..., note: _Optional[str] = ..., decision_id: _Optional[str] = ..., window_ns: _Optional[int] = ..., position: _Optional[_Iterable[float]] = ..., tenant_id: _Optional[str] = ..., robot_id: _Optional[str] = ..., boot_id: _Optional[str] = ..., episode: _Optional[str] = ..., suggested: bool = ..., weak: bool = ...) -> None: ...

class Excerpt(_message.Message):
    __slots__ = ("series",)
    SERIES_FIELD_NUMBER: _ClassVar[int]
    series: _containers.RepeatedCompositeFieldContainer[Series]
    def __init__(self, series: _Optional[_Iterable[_Union[Series, _Mapping]]] = ...) -> None: ...

class Series(_message.Message):
    __slots__ = ("topic", "field", "role", "offsets_s", "values", "labels", "expected", "tolerance", "unit")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    OFFSETS_S_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    topic: str
    field: str
    role: Role
    offsets_s: _containers.RepeatedScalarFieldContainer[float]
    values: _containers.RepeatedScalarFieldContainer[float]
    labels: _containers.RepeatedScalarFieldContainer[str]
    expected: _containers.RepeatedScalarFieldContainer[float]
    tolerance: float
    unit: str
    def __init__(self, topic: _Optional[str] = ..., field: _Optional[str] = ..., role: _Optional[_Union[Role, str]] = ..., offsets_s: _Optional[_Iterable[float]] = ..., values: _Optional[_Iterable[float]] = ..., labels: _Optional[_Iterable[str]] = ..., expected: _Optional[_Iterable[float]] = ..., tolerance: _Optional[float] = ..., unit: _Optional[str] = ...) -> None: ...
