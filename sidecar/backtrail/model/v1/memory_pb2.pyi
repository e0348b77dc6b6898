from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Strength(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STRENGTH_UNSPECIFIED: _ClassVar[Strength]
    STRENGTH_WEAK: _ClassVar[Strength]
    STRENGTH_MODERATE: _ClassVar[Strength]
    STRENGTH_STRONG: _ClassVar[Strength]

class Trend(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TREND_UNSPECIFIED: _ClassVar[Trend]
    TREND_UNCLEAR: _ClassVar[Trend]
    TREND_FEWER: _ClassVar[Trend]
    TREND_MORE: _ClassVar[Trend]
STRENGTH_UNSPECIFIED: Strength
STRENGTH_WEAK: Strength
STRENGTH_MODERATE: Strength
STRENGTH_STRONG: Strength
TREND_UNSPECIFIED: Trend
TREND_UNCLEAR: Trend
TREND_FEWER: Trend
TREND_MORE: Trend

class ResolveRequest(_message.Message):
    __slots__ = ("id", "state", "cause", "fix", "ticket", "failure_class", "duplicate_of", "fixed_ns", "fixed_in", "author")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    FAILURE_CLASS_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_OF_FIELD_NUMBER: _ClassVar[int]
    FIXED_NS_FIELD_NUMBER: _ClassVar[int]
    FIXED_IN_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: _incident_pb2.ResolutionState
    cause: str
    fix: str
    ticket: str
    failure_class: _incident_pb2.FailureClass
    duplicate_of: str
    fixed_ns: int
    fixed_in: str
    author: str
    def __init__(self, id: _Optional[str] = ..., state: _Optional[_Union[_incident_pb2.ResolutionState, str]] = ..., cause: _Optional[str] = ..., fix: _Optional[str] = ..., ticket: _Optional[str] = ..., failure_class: _Optional[_Union[_incident_pb2.FailureClass, str]] = ..., duplicate_of: _Optional[str] = ..., fixed_ns: _Optional[int] = ..., fixed_in: _Optional[str] = ..., author: _Optional[str] = ...) -> None: ...

class ResolveResponse(_message.Message):
    __slots__ = ("incident", "class_hint")
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    CLASS_HINT_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    class_hint: _incident_pb2.FailureClass
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., class_hint: _Optional[_Union[_incident_pb2.FailureClass, str]] = ...) -> None: ...

class FindSimilarRequest(_message.Message):
    __slots__ = ("id", "text", "limit", "since_ns", "until_ns", "robot_id", "site", "kind")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    SINCE_NS_FIELD_NUMBER: _ClassVar[int]
    UNTIL_NS_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    limit: int
    since_ns: int
    until_ns: int
    robot_id: str
    site: str
    kind: str
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., limit: _Optional[int] = ..., since_ns: _Optional[int] = ..., until_ns: _Optional[int] = ..., robot_id: _Optional[str] = ..., site: _Optional[str] = ..., kind: _Optional[str] = ...) -> None: ...

class FindSimilarResponse(_message.Message):
    __slots__ = ("matches", "incident_id", "recurrence", "pattern", "changes", "class_hint")
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    RECURRENCE_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CLASS_HINT_FIELD_NUMBER: _ClassVar[int]
    matches: _containers.RepeatedCompositeFieldContainer[Match]
    incident_id: str
    recurrence: Recurrence
    pattern: Pattern
    changes: Changes
    class_hint: _incident_pb2.FailureClass
    def __init__(self, matches: _Optional[_Iterable[_Union[Match, _Mapping]]] = ..., incident_id: _Optional[str] = ..., recurrence: _Optional[_Union[Recurrence, _Mapping]] = ..., pattern: _Optional[_Union[Pattern, _Mapping]] = ..., changes: _Optional[_Union[Changes, _Mapping]] = ..., class_hint: _Optional[_Union[_incident_pb2.FailureClass, str]] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("incident", "similarity", "strength", "reasons", "differences", "resolution", "pattern_id")
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    PATTERN_ID_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    similarity: float
    strength: Strength
    reasons: _containers.RepeatedScalarFieldContainer[str]
    differences: _containers.RepeatedScalarFieldContainer[str]
    resolution: _incident_pb2.Resolution
    pattern_id: str
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., similarity: _Optional[float] = ..., strength: _Optional[_Union[Strength, str]] = ..., reasons: _Optional[_Iterable[str]] = ..., differences: _Optional[_Iterable[str]] = ..., resolution: _Optional[_Union[_incident_pb2.Resolution, _Mapping]] = ..., pattern_id: _Optional[str] = ...) -> None: ...

class Recurrence(_message.Message):
    __slots__ = ("pattern_id", "earlier", "returned", "fix")
    PATTERN_ID_FIELD_NUMBER: _ClassVar[int]
    EARLIER_FIELD_NUMBER: _ClassVar[int]
    RETURNED_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    pattern_id: str
    earlier: int
    returned: bool
    fix: _incident_pb2.Resolution
    def __init__(self, pattern_id: _Optional[str] = ..., earlier: _Optional[int] = ..., returned: bool = ..., fix: _Optional[_Union[_incident_pb2.Resolution, _Mapping]] = ...) -> None: ...

class Pattern(_message.Message):
    __slots__ = ("id", "title", "kind", "has_evidence", "incidents", "trusted", "unresolved", "first_ns", "last_ns", "first_id", "last_id", "robots", "sites", "policy_versions", "fix", "returns", "changes", "places")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    HAS_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FIELD_NUMBER: _ClassVar[int]
    UNRESOLVED_FIELD_NUMBER: _ClassVar[int]
    FIRST_NS_FIELD_NUMBER: _ClassVar[int]
    LAST_NS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ID_FIELD_NUMBER: _ClassVar[int]
    LAST_ID_FIELD_NUMBER: _ClassVar[int]
    ROBOTS_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    RETURNS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    kind: str
    has_evidence: bool
    incidents: int
    trusted: int
    unresolved: int
    first_ns: int
    last_ns: int
    first_id: str
    last_id: str
    robots: _containers.RepeatedCompositeFieldContainer[Count]
    sites: _containers.RepeatedCompositeFieldContainer[Count]
    policy_versions: _containers.RepeatedCompositeFieldContainer[Count]
    fix: _incident_pb2.Resolution
    returns: int
    changes: Changes
    places: _containers.RepeatedCompositeFieldContainer[Place]
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., kind: _Optional[str] = ..., has_evidence: bool = ..., incidents: _Optional[int] = ..., trusted: _Optional[int] = ..., unresolved: _Optional[int] = ..., first_ns: _Optional[int] = ..., last_ns: _Optional[int] = ..., first_id: _Optional[str] = ..., last_id: _Optional[str] = ..., robots: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., sites: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., policy_versions: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., fix: _Optional[_Union[_incident_pb2.Resolution, _Mapping]] = ..., returns: _Optional[int] = ..., changes: _Optional[_Union[Changes, _Mapping]] = ..., places: _Optional[_Iterable[_Union[Place, _Mapping]]] = ...) -> None: ...

class Count(_message.Message):
    __slots__ = ("name", "incidents")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    incidents: int
    def __init__(self, name: _Optional[str] = ..., incidents: _Optional[int] = ...) -> None: ...

class Changes(_message.Message):
    __slots__ = ("incident_id", "recording", "end_ns", "duration_ns", "by_reading_order", "changes", "more")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    DURATION_NS_FIELD_NUMBER: _ClassVar[int]
    BY_READING_ORDER_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    recording: str
    end_ns: int
    duration_ns: int
    by_reading_order: bool
    changes: _containers.RepeatedCompositeFieldContainer[SetupChange]
    more: int
    def __init__(self, incident_id: _Optional[str] = ..., recording: _Optional[str] = ..., end_ns: _Optional[int] = ..., duration_ns: _Optional[int] = ..., by_reading_order: bool = ..., changes: _Optional[_Iterable[_Union[SetupChange, _Mapping]]] = ..., more: _Optional[int] = ...) -> None: ...

class SetupChange(_message.Message):
    __slots__ = ("kind", "name", "before", "after")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    before: str
    after: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("site", "position", "spread_m", "incidents")
    SITE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    SPREAD_M_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    site: str
    position: _incident_pb2.Position
    spread_m: float
    incidents: int
    def __init__(self, site: _Optional[str] = ..., position: _Optional[_Union[_incident_pb2.Position, _Mapping]] = ..., spread_m: _Optional[float] = ..., incidents: _Optional[int] = ...) -> None: ...

class GetStatsRequest(_message.Message):
    __slots__ = ("since_ns", "until_ns", "robot_id", "site", "kind", "pattern_id", "version_before", "version_after", "top")
    SINCE_NS_FIELD_NUMBER: _ClassVar[int]
    UNTIL_NS_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PATTERN_ID_FIELD_NUMBER: _ClassVar[int]
    VERSION_BEFORE_FIELD_NUMBER: _ClassVar[int]
    VERSION_AFTER_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    since_ns: int
    until_ns: int
    robot_id: str
    site: str
    kind: str
    pattern_id: str
    version_before: str
    version_after: str
    top: int
    def __init__(self, since_ns: _Optional[int] = ..., until_ns: _Optional[int] = ..., robot_id: _Optional[str] = ..., site: _Optional[str] = ..., kind: _Optional[str] = ..., pattern_id: _Optional[str] = ..., version_before: _Optional[str] = ..., version_after: _Optional[str] = ..., top: _Optional[int] = ...) -> None: ...

class GetStatsResponse(_message.Message):
    __slots__ = ("request", "total", "kinds", "robots", "sites", "policy_versions", "periods", "period_ns", "pattern_count", "recurrences", "returned_patterns", "patterns", "states", "failure_classes", "hours_to_resolve", "comparison", "left_out", "notes")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    ROBOTS_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    PERIOD_NS_FIELD_NUMBER: _ClassVar[int]
    PATTERN_COUNT_FIELD_NUMBER: _ClassVar[int]
    RECURRENCES_FIELD_NUMBER: _ClassVar[int]
    RETURNED_PATTERNS_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    FAILURE_CLASSES_FIELD_NUMBER: _ClassVar[int]
    HOURS_TO_RESOLVE_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    request: GetStatsRequest
    total: Tally
    kinds: _containers.RepeatedCompositeFieldContainer[Tally]
    robots: _containers.RepeatedCompositeFieldContainer[Tally]
    sites: _containers.RepeatedCompositeFieldContainer[Tally]
    policy_versions: _containers.RepeatedCompositeFieldContainer[Tally]
    periods: _containers.RepeatedCompositeFieldContainer[Tally]
    period_ns: int
    pattern_count: int
    recurrences: int
    returned_patterns: int
    patterns: _containers.RepeatedCompositeFieldContainer[Pattern]
    states: _containers.RepeatedCompositeFieldContainer[Count]
    failure_classes: _containers.RepeatedCompositeFieldContainer[Count]
    hours_to_resolve: Estimate
    comparison: Comparison
    left_out: _containers.RepeatedCompositeFieldContainer[Count]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, request: _Optional[_Union[GetStatsRequest, _Mapping]] = ..., total: _Optional[_Union[Tally, _Mapping]] = ..., kinds: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., robots: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., sites: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., policy_versions: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., periods: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., period_ns: _Optional[int] = ..., pattern_count: _Optional[int] = ..., recurrences: _Optional[int] = ..., returned_patterns: _Optional[int] = ..., patterns: _Optional[_Iterable[_Union[Pattern, _Mapping]]] = ..., states: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., failure_classes: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., hours_to_resolve: _Optional[_Union[Estimate, _Mapping]] = ..., comparison: _Optional[_Union[Comparison, _Mapping]] = ..., left_out: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Tally(_message.Message):
    __slots__ = ("name", "failures", "hours", "rated", "per_hour", "start_ns")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    HOURS_FIELD_NUMBER: _ClassVar[int]
    RATED_FIELD_NUMBER: _ClassVar[int]
    PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    name: str
    failures: int
    hours: float
    rated: int
    per_hour: Estimate
    start_ns: int
    def __init__(self, name: _Optional[str] = ..., failures: _Optional[int] = ..., hours: _Optional[float] = ..., rated: _Optional[int] = ..., per_hour: _Optional[_Union[Estimate, _Mapping]] = ..., start_ns: _Optional[int] = ...) -> None: ...

class Estimate(_message.Message):
    __slots__ = ("value", "low", "high")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    value: float
    low: float
    high: float
    def __init__(self, value: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

class Comparison(_message.Message):
    __slots__ = ("before", "after", "ratio", "trend", "sentence")
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    RATIO_FIELD_NUMBER: _ClassVar[int]
    TREND_FIELD_NUMBER: _ClassVar[int]
    SENTENCE_FIELD_NUMBER: _ClassVar[int]
    before: Tally
    after: Tally
    ratio: Estimate
    trend: Trend
    sentence: str
    def __init__(self, before: _Optional[_Union[Tally, _Mapping]] = ..., after: _Optional[_Union[Tally, _Mapping]] = ..., ratio: _Optional[_Union[Estimate, _Mapping]] = ..., trend: _Optional[_Union[Trend, str]] = ..., sentence: _Optional[str] = ...) -> None: ...
