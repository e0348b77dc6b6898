from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Label(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LABEL_UNSPECIFIED: _ClassVar[Label]
    LABEL_FAILURE: _ClassVar[Label]
    LABEL_SUCCESS: _ClassVar[Label]

class Basis(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BASIS_UNSPECIFIED: _ClassVar[Basis]
    BASIS_REVIEW: _ClassVar[Basis]
    BASIS_DECISION_ID: _ClassVar[Basis]
    BASIS_EVIDENCE: _ClassVar[Basis]
    BASIS_SUCCESS_RULE: _ClassVar[Basis]
    BASIS_HEARTBEATS: _ClassVar[Basis]

class Split(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SPLIT_UNSPECIFIED: _ClassVar[Split]
    SPLIT_TRAIN: _ClassVar[Split]
    SPLIT_EVAL: _ClassVar[Split]

class Omission(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OMISSION_UNSPECIFIED: _ClassVar[Omission]
    OMISSION_NOT_IN_SPEC: _ClassVar[Omission]
    OMISSION_NEEDS_REVIEW: _ClassVar[Omission]
    OMISSION_EXCLUDED: _ClassVar[Omission]
    OMISSION_OUTSIDE_SOFTWARE: _ClassVar[Omission]
    OMISSION_SAME_EVENT: _ClassVar[Omission]
    OMISSION_REVIEWS_DISAGREE: _ClassVar[Omission]
    OMISSION_OVERLAPS_FAILURE: _ClassVar[Omission]
    OMISSION_UNPROVEN_SUCCESS: _ClassVar[Omission]
    OMISSION_NO_SUCCESS: _ClassVar[Omission]
    OMISSION_NO_DECISION: _ClassVar[Omission]
    OMISSION_WOULD_LEAK: _ClassVar[Omission]
    OMISSION_SOURCE_MISSING: _ClassVar[Omission]
    OMISSION_NO_FRAMES: _ClassVar[Omission]

class ExportFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EXPORT_FORMAT_UNSPECIFIED: _ClassVar[ExportFormat]
    EXPORT_FORMAT_LEROBOT: _ClassVar[ExportFormat]
    EXPORT_FORMAT_PARQUET: _ClassVar[ExportFormat]

class Priority(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PRIORITY_UNSPECIFIED: _ClassVar[Priority]
    PRIORITY_SAFETY: _ClassVar[Priority]
    PRIORITY_NEW_PATTERN: _ClassVar[Priority]
    PRIORITY_FAILURE: _ClassVar[Priority]
    PRIORITY_LOW_CONFIDENCE: _ClassVar[Priority]
LABEL_UNSPECIFIED: Label
LABEL_FAILURE: Label
LABEL_SUCCESS: Label
BASIS_UNSPECIFIED: Basis
BASIS_REVIEW: Basis
BASIS_DECISION_ID: Basis
BASIS_EVIDENCE: Basis
BASIS_SUCCESS_RULE: Basis
BASIS_HEARTBEATS: Basis
SPLIT_UNSPECIFIED: Split
SPLIT_TRAIN: Split
SPLIT_EVAL: Split
OMISSION_UNSPECIFIED: Omission
OMISSION_NOT_IN_SPEC: Omission
OMISSION_NEEDS_REVIEW: Omission
OMISSION_EXCLUDED: Omission
OMISSION_OUTSIDE_SOFTWARE: Omission
OMISSION_SAME_EVENT: Omission
OMISSION_REVIEWS_DISAGREE: Omission
OMISSION_OVERLAPS_FAILURE: Omission
OMISSION_UNPROVEN_SUCCESS: Omission
OMISSION_NO_SUCCESS: Omission
OMISSION_NO_DECISION: Omission
OMISSION_WOULD_LEAK: Omission
OMISSION_SOURCE_MISSING: Omission
OMISSION_NO_FRAMES: Omission
EXPORT_FORMAT_UNSPECIFIED: ExportFormat
EXPORT_FORMAT_LEROBOT: ExportFormat
EXPORT_FORMAT_PARQUET: ExportFormat
PRIORITY_UNSPECIFIED: Priority
PRIORITY_SAFETY: Priority
PRIORITY_NEW_PATTERN: Priority
PRIORITY_FAILURE: Priority
PRIORITY_LOW_CONFIDENCE: Priority

class Slice(_message.Message):
    __slots__ = ("format_version", "id", "spec", "pairs", "left_out", "tenant_id")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    id: str
    spec: str
    pairs: _containers.RepeatedCompositeFieldContainer[Pair]
    left_out: _containers.RepeatedCompositeFieldContainer[LeftOut]
    tenant_id: str
    def __init__(self, format_version: _Optional[int] = ..., id: _Optional[str] = ..., spec: _Optional[str] = ..., pairs: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., left_out: _Optional[_Iterable[_Union[LeftOut, _Mapping]]] = ..., tenant_id: _Optional[str] = ...) -> None: ...

class Pair(_message.Message):
    __slots__ = ("id", "label", "basis", "split", "outcome", "topic", "decision_ns", "decision_end_ns", "start_ns", "end_ns", "group", "recording", "identity", "origin")
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    DECISION_NS_FIELD_NUMBER: _ClassVar[int]
    DECISION_END_NS_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    id: str
    label: Label
    basis: Basis
    split: Split
    outcome: _incident_pb2.Outcome
    topic: str
    decision_ns: int
    decision_end_ns: int
    start_ns: int
    end_ns: int
    group: str
    recording: str
    identity: _incident_pb2.Identity
    origin: _incident_pb2.Origin
    def __init__(self, id: _Optional[str] = ..., label: _Optional[_Union[Label, str]] = ..., basis: _Optional[_Union[Basis, str]] = ..., split: _Optional[_Union[Split, str]] = ..., outcome: _Optional[_Union[_incident_pb2.Outcome, _Mapping]] = ..., topic: _Optional[str] = ..., decision_ns: _Optional[int] = ..., decision_end_ns: _Optional[int] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., group: _Optional[str] = ..., recording: _Optional[str] = ..., identity: _Optional[_Union[_incident_pb2.Identity, _Mapping]] = ..., origin: _Optional[_Union[_incident_pb2.Origin, _Mapping]] = ...) -> None: ...

class LeftOut(_message.Message):
    __slots__ = ("id", "kind", "omission", "reason")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OMISSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    omission: Omission
    reason: str
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ..., omission: _Optional[_Union[Omission, str]] = ..., reason: _Optional[str] = ...) -> None: ...

class CurateRequest(_message.Message):
    __slots__ = ("spec", "like")
    SPEC_FIELD_NUMBER: _ClassVar[int]
    LIKE_FIELD_NUMBER: _ClassVar[int]
    spec: str
    like: str
    def __init__(self, spec: _Optional[str] = ..., like: _Optional[str] = ...) -> None: ...

class CurateResponse(_message.Message):
    __slots__ = ("slice",)
    SLICE_FIELD_NUMBER: _ClassVar[int]
    slice: Slice
    def __init__(self, slice: _Optional[_Union[Slice, _Mapping]] = ...) -> None: ...

class CheckSliceRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class CheckSliceResponse(_message.Message):
    __slots__ = ("id", "changes", "new_pairs")
    ID_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    NEW_PAIRS_FIELD_NUMBER: _ClassVar[int]
    id: str
    changes: _containers.RepeatedScalarFieldContainer[str]
    new_pairs: int
    def __init__(self, id: _Optional[str] = ..., changes: _Optional[_Iterable[str]] = ..., new_pairs: _Optional[int] = ...) -> None: ...

class ExportSliceRequest(_message.Message):
    __slots__ = ("id", "out", "format", "no_video", "allow_outdated", "skip_missing")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUT_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NO_VIDEO_FIELD_NUMBER: _ClassVar[int]
    ALLOW_OUTDATED_FIELD_NUMBER: _ClassVar[int]
    SKIP_MISSING_FIELD_NUMBER: _ClassVar[int]
    id: str
    out: str
    format: ExportFormat
    no_video: bool
    allow_outdated: bool
    skip_missing: bool
    def __init__(self, id: _Optional[str] = ..., out: _Optional[str] = ..., format: _Optional[_Union[ExportFormat, str]] = ..., no_video: bool = ..., allow_outdated: bool = ..., skip_missing: bool = ...) -> None: ...

class ExportSliceResponse(_message.Message):
    __slots__ = ("slice_id", "out", "format", "fps", "features", "episodes", "left_out", "warnings", "damaged")
    SLICE_ID_FIELD_NUMBER: _ClassVar[int]
    OUT_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    FPS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    slice_id: str
    out: str
    format: ExportFormat
    fps: int
    features: _containers.RepeatedCompositeFieldContainer[ExportedFeature]
    episodes: _containers.RepeatedCompositeFieldContainer[ExportedEpisode]
    left_out: _containers.RepeatedCompositeFieldContainer[LeftOut]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    damaged: bool
    def __init__(self, slice_id: _Optional[str] = ..., out: _Optional[str] = ..., format: _Optional[_Union[ExportFormat, str]] = ..., fps: _Optional[int] = ..., features: _Optional[_Iterable[_Union[ExportedFeature, _Mapping]]] = ..., episodes: _Optional[_Iterable[_Union[ExportedEpisode, _Mapping]]] = ..., left_out: _Optional[_Iterable[_Union[LeftOut, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., damaged: bool = ...) -> None: ...

class ExportedFeature(_message.Message):
    __slots__ = ("name", "topics", "names", "shape", "scale", "offset")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    name: str
    topics: _containers.RepeatedScalarFieldContainer[str]
    names: _containers.RepeatedScalarFieldContainer[str]
    shape: _containers.RepeatedScalarFieldContainer[int]
    scale: _containers.RepeatedScalarFieldContainer[float]
    offset: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., topics: _Optional[_Iterable[str]] = ..., names: _Optional[_Iterable[str]] = ..., shape: _Optional[_Iterable[int]] = ..., scale: _Optional[_Iterable[float]] = ..., offset: _Optional[_Iterable[float]] = ...) -> None: ...

class ExportedEpisode(_message.Message):
    __slots__ = ("pair_id", "split", "episode_index", "frames", "source")
    PAIR_ID_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    EPISODE_INDEX_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    pair_id: str
    split: Split
    episode_index: int
    frames: int
    source: str
    def __init__(self, pair_id: _Optional[str] = ..., split: _Optional[_Union[Split, str]] = ..., episode_index: _Optional[int] = ..., frames: _Optional[int] = ..., source: _Optional[str] = ...) -> None: ...

class PlanUploadsRequest(_message.Message):
    __slots__ = ("max_bytes", "max_requests", "safety_kinds", "low_confidence", "assumed_bytes", "pulled")
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    SAFETY_KINDS_FIELD_NUMBER: _ClassVar[int]
    LOW_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    ASSUMED_BYTES_FIELD_NUMBER: _ClassVar[int]
    PULLED_FIELD_NUMBER: _ClassVar[int]
    max_bytes: int
    max_requests: int
    safety_kinds: _containers.RepeatedScalarFieldContainer[str]
    low_confidence: float
    assumed_bytes: int
    pulled: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, max_bytes: _Optional[int] = ..., max_requests: _Optional[int] = ..., safety_kinds: _Optional[_Iterable[str]] = ..., low_confidence: _Optional[float] = ..., assumed_bytes: _Optional[int] = ..., pulled: _Optional[_Iterable[str]] = ...) -> None: ...

class PlanUploadsResponse(_message.Message):
    __slots__ = ("chosen", "chosen_bytes", "over_budget", "left_out", "left_out_count", "left_out_bytes", "notes")
    CHOSEN_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_BYTES_FIELD_NUMBER: _ClassVar[int]
    OVER_BUDGET_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_COUNT_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_BYTES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    chosen: _containers.RepeatedCompositeFieldContainer[Payload]
    chosen_bytes: int
    over_budget: bool
    left_out: _containers.RepeatedCompositeFieldContainer[Payload]
    left_out_count: int
    left_out_bytes: int
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, chosen: _Optional[_Iterable[_Union[Payload, _Mapping]]] = ..., chosen_bytes: _Optional[int] = ..., over_budget: bool = ..., left_out: _Optional[_Iterable[_Union[Payload, _Mapping]]] = ..., left_out_count: _Optional[int] = ..., left_out_bytes: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Payload(_message.Message):
    __slots__ = ("location", "priority", "reason", "size_bytes", "estimated", "incident_id", "step_id", "robot_id", "time_ns", "path")
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    ESTIMATED_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    STEP_ID_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    location: str
    priority: Priority
    reason: str
    size_bytes: int
    estimated: bool
    incident_id: str
    step_id: str
    robot_id: str
    time_ns: int
    path: str
    def __init__(self, location: _Optional[str] = ..., priority: _Optional[_Union[Priority, str]] = ..., reason: _Optional[str] = ..., size_bytes: _Optional[int] = ..., estimated: bool = ..., incident_id: _Optional[str] = ..., step_id: _Optional[str] = ..., robot_id: _Optional[str] = ..., time_ns: _Optional[int] = ..., path: _Optional[str] = ...) -> None: ...
