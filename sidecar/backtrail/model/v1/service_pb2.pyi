from backtrail.model.v1 import alert_pb2 as _alert_pb2
from backtrail.model.v1 import ask_pb2 as _ask_pb2
from backtrail.model.v1 import bundle_pb2 as _bundle_pb2
from backtrail.model.v1 import curation_pb2 as _curation_pb2
from backtrail.model.v1 import group_pb2 as _group_pb2
from backtrail.model.v1 import hub_pb2 as _hub_pb2
from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import job_pb2 as _job_pb2
from backtrail.model.v1 import memory_pb2 as _memory_pb2
from backtrail.model.v1 import recording_pb2 as _recording_pb2
from backtrail.model.v1 import retention_pb2 as _retention_pb2
from backtrail.model.v1 import ros2_pb2 as _ros2_pb2
from backtrail.model.v1 import token_pb2 as _token_pb2
from backtrail.model.v1 import upload_pb2 as _upload_pb2
from backtrail.model.v1 import value_pb2 as _value_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PushRequest(_message.Message):
    __slots__ = ("sender_id", "sequence", "channels", "messages", "steps", "outcomes", "sender_dropped")
    SENDER_ID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    SENDER_DROPPED_FIELD_NUMBER: _ClassVar[int]
    sender_id: str
    sequence: int
    channels: _containers.RepeatedCompositeFieldContainer[Channel]
    messages: _containers.RepeatedCompositeFieldContainer[Message]
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    outcomes: _containers.RepeatedCompositeFieldContainer[_incident_pb2.ReportedOutcome]
    sender_dropped: int
    def __init__(self, sender_id: _Optional[str] = ..., sequence: _Optional[int] = ..., channels: _Optional[_Iterable[_Union[Channel, _Mapping]]] = ..., messages: _Optional[_Iterable[_Union[Message, _Mapping]]] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., outcomes: _Optional[_Iterable[_Union[_incident_pb2.ReportedOutcome, _Mapping]]] = ..., sender_dropped: _Optional[int] = ...) -> None: ...

class Channel(_message.Message):
    __slots__ = ("topic", "message_encoding", "schema_name", "schema_encoding", "schema")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ENCODING_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_NAME_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_ENCODING_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    topic: str
    message_encoding: str
    schema_name: str
    schema_encoding: str
    schema: bytes
    def __init__(self, topic: _Optional[str] = ..., message_encoding: _Optional[str] = ..., schema_name: _Optional[str] = ..., schema_encoding: _Optional[str] = ..., schema: _Optional[bytes] = ...) -> None: ...

class Message(_message.Message):
    __slots__ = ("topic", "log_time_ns", "publish_time_ns", "data", "json")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    LOG_TIME_NS_FIELD_NUMBER: _ClassVar[int]
    PUBLISH_TIME_NS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    topic: str
    log_time_ns: int
    publish_time_ns: int
    data: bytes
    json: str
    def __init__(self, topic: _Optional[str] = ..., log_time_ns: _Optional[int] = ..., publish_time_ns: _Optional[int] = ..., data: _Optional[bytes] = ..., json: _Optional[str] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("id", "time_ns", "episode_id", "index", "inference_us", "action", "confidence", "pointers", "policy_version", "model_hash", "embodiment", "task_id")
    ID_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    EPISODE_ID_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    INFERENCE_US_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    POINTERS_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    MODEL_HASH_FIELD_NUMBER: _ClassVar[int]
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    time_ns: int
    episode_id: str
    index: int
    inference_us: int
    action: _containers.RepeatedScalarFieldContainer[float]
    confidence: float
    pointers: _containers.RepeatedScalarFieldContainer[str]
    policy_version: str
    model_hash: str
    embodiment: str
    task_id: str
    def __init__(self, id: _Optional[str] = ..., time_ns: _Optional[int] = ..., episode_id: _Optional[str] = ..., index: _Optional[int] = ..., inference_us: _Optional[int] = ..., action: _Optional[_Iterable[float]] = ..., confidence: _Optional[float] = ..., pointers: _Optional[_Iterable[str]] = ..., policy_version: _Optional[str] = ..., model_hash: _Optional[str] = ..., embodiment: _Optional[str] = ..., task_id: _Optional[str] = ...) -> None: ...

class PushResponse(_message.Message):
    __slots__ = ("sequence", "accepted", "dropped", "duplicate", "problems")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    accepted: int
    dropped: int
    duplicate: bool
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sequence: _Optional[int] = ..., accepted: _Optional[int] = ..., dropped: _Optional[int] = ..., duplicate: bool = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class GuestPushRequest(_message.Message):
    __slots__ = ("robot_id", "config", "batch", "cursor")
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    robot_id: str
    config: str
    batch: PushRequest
    cursor: str
    def __init__(self, robot_id: _Optional[str] = ..., config: _Optional[str] = ..., batch: _Optional[_Union[PushRequest, _Mapping]] = ..., cursor: _Optional[str] = ...) -> None: ...

class GuestPushResponse(_message.Message):
    __slots__ = ("ack", "left", "incidents", "cursor")
    ACK_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    ack: PushResponse
    left: _token_pb2.Allowance
    incidents: _containers.RepeatedCompositeFieldContainer[_incident_pb2.Incident]
    cursor: str
    def __init__(self, ack: _Optional[_Union[PushResponse, _Mapping]] = ..., left: _Optional[_Union[_token_pb2.Allowance, _Mapping]] = ..., incidents: _Optional[_Iterable[_Union[_incident_pb2.Incident, _Mapping]]] = ..., cursor: _Optional[str] = ...) -> None: ...

class ReportOutcomeRequest(_message.Message):
    __slots__ = ("outcome",)
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    outcome: _incident_pb2.ReportedOutcome
    def __init__(self, outcome: _Optional[_Union[_incident_pb2.ReportedOutcome, _Mapping]] = ...) -> None: ...

class ReportOutcomeResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ...) -> None: ...

class SaveRequest(_message.Message):
    __slots__ = ("label",)
    LABEL_FIELD_NUMBER: _ClassVar[int]
    label: str
    def __init__(self, label: _Optional[str] = ...) -> None: ...

class SaveResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ...) -> None: ...

class AttributeRecordingRequest(_message.Message):
    __slots__ = ("paths", "config_path", "no_store")
    PATHS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_PATH_FIELD_NUMBER: _ClassVar[int]
    NO_STORE_FIELD_NUMBER: _ClassVar[int]
    paths: _containers.RepeatedScalarFieldContainer[str]
    config_path: str
    no_store: bool
    def __init__(self, paths: _Optional[_Iterable[str]] = ..., config_path: _Optional[str] = ..., no_store: bool = ...) -> None: ...

class AttributeRecordingResponse(_message.Message):
    __slots__ = ("incidents", "recordings", "unread", "notes")
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    incidents: _containers.RepeatedCompositeFieldContainer[_incident_pb2.Incident]
    recordings: _containers.RepeatedCompositeFieldContainer[_recording_pb2.Recording]
    unread: _containers.RepeatedScalarFieldContainer[str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, incidents: _Optional[_Iterable[_Union[_incident_pb2.Incident, _Mapping]]] = ..., recordings: _Optional[_Iterable[_Union[_recording_pb2.Recording, _Mapping]]] = ..., unread: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class ListIncidentsRequest(_message.Message):
    __slots__ = ("kind", "status", "robot_id", "recording", "since_ns", "until_ns", "page_size", "page_token", "resolution", "failure_class", "pattern_id", "site", "with_linked")
    KIND_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    SINCE_NS_FIELD_NUMBER: _ClassVar[int]
    UNTIL_NS_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    FAILURE_CLASS_FIELD_NUMBER: _ClassVar[int]
    PATTERN_ID_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    WITH_LINKED_FIELD_NUMBER: _ClassVar[int]
    kind: str
    status: _incident_pb2.Status
    robot_id: str
    recording: str
    since_ns: int
    until_ns: int
    page_size: int
    page_token: str
    resolution: _incident_pb2.ResolutionState
    failure_class: _incident_pb2.FailureClass
    pattern_id: str
    site: str
    with_linked: bool
    def __init__(self, kind: _Optional[str] = ..., status: _Optional[_Union[_incident_pb2.Status, str]] = ..., robot_id: _Optional[str] = ..., recording: _Optional[str] = ..., since_ns: _Optional[int] = ..., until_ns: _Optional[int] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., resolution: _Optional[_Union[_incident_pb2.ResolutionState, str]] = ..., failure_class: _Optional[_Union[_incident_pb2.FailureClass, str]] = ..., pattern_id: _Optional[str] = ..., site: _Optional[str] = ..., with_linked: bool = ...) -> None: ...

class ListIncidentsResponse(_message.Message):
    __slots__ = ("incidents", "next_page_token", "cursor")
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    incidents: _containers.RepeatedCompositeFieldContainer[_incident_pb2.Incident]
    next_page_token: str
    cursor: str
    def __init__(self, incidents: _Optional[_Iterable[_Union[_incident_pb2.Incident, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., cursor: _Optional[str] = ...) -> None: ...

class GetIncidentRequest(_message.Message):
    __slots__ = ("id", "with_excerpt")
    ID_FIELD_NUMBER: _ClassVar[int]
    WITH_EXCERPT_FIELD_NUMBER: _ClassVar[int]
    id: str
    with_excerpt: bool
    def __init__(self, id: _Optional[str] = ..., with_excerpt: bool = ...) -> None: ...

class GetIncidentResponse(_message.Message):
    __slots__ = ("incident", "excerpt", "recurrence", "account", "group")
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    EXCERPT_FIELD_NUMBER: _ClassVar[int]
    RECURRENCE_FIELD_NUMBER: _ClassVar[int]
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    excerpt: _incident_pb2.Excerpt
    recurrence: _memory_pb2.Recurrence
    account: str
    group: _containers.RepeatedCompositeFieldContainer[_group_pb2.GroupMember]
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., excerpt: _Optional[_Union[_incident_pb2.Excerpt, _Mapping]] = ..., recurrence: _Optional[_Union[_memory_pb2.Recurrence, _Mapping]] = ..., account: _Optional[str] = ..., group: _Optional[_Iterable[_Union[_group_pb2.GroupMember, _Mapping]]] = ...) -> None: ...

class AddReviewRequest(_message.Message):
    __slots__ = ("review",)
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    review: _incident_pb2.Review
    def __init__(self, review: _Optional[_Union[_incident_pb2.Review, _Mapping]] = ...) -> None: ...

class AddReviewResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ...) -> None: ...

class AddNoteRequest(_message.Message):
    __slots__ = ("note",)
    NOTE_FIELD_NUMBER: _ClassVar[int]
    note: _incident_pb2.Note
    def __init__(self, note: _Optional[_Union[_incident_pb2.Note, _Mapping]] = ...) -> None: ...

class AddNoteResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ...) -> None: ...

class WatchIncidentsRequest(_message.Message):
    __slots__ = ("cursor", "from_start")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    FROM_START_FIELD_NUMBER: _ClassVar[int]
    cursor: str
    from_start: bool
    def __init__(self, cursor: _Optional[str] = ..., from_start: bool = ...) -> None: ...

class WatchIncidentsResponse(_message.Message):
    __slots__ = ("incident", "cursor", "withdrawn")
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    cursor: str
    withdrawn: bool
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., cursor: _Optional[str] = ..., withdrawn: bool = ...) -> None: ...

class DownloadClipRequest(_message.Message):
    __slots__ = ("id", "offset")
    ID_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    id: str
    offset: int
    def __init__(self, id: _Optional[str] = ..., offset: _Optional[int] = ...) -> None: ...

class DownloadClipResponse(_message.Message):
    __slots__ = ("data", "total_bytes")
    DATA_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    total_bytes: int
    def __init__(self, data: _Optional[bytes] = ..., total_bytes: _Optional[int] = ...) -> None: ...

class GetStatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetStatusResponse(_message.Message):
    __slots__ = ("version", "robot_id", "uptime_s", "bridge", "ring", "topics", "counters", "problems", "clips_pending", "alert_targets", "detectors", "ros2")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    UPTIME_S_FIELD_NUMBER: _ClassVar[int]
    BRIDGE_FIELD_NUMBER: _ClassVar[int]
    RING_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    COUNTERS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    CLIPS_PENDING_FIELD_NUMBER: _ClassVar[int]
    ALERT_TARGETS_FIELD_NUMBER: _ClassVar[int]
    DETECTORS_FIELD_NUMBER: _ClassVar[int]
    ROS2_FIELD_NUMBER: _ClassVar[int]
    version: str
    robot_id: str
    uptime_s: float
    bridge: BridgeStatus
    ring: RingStatus
    topics: _containers.RepeatedCompositeFieldContainer[TopicStatus]
    counters: Counters
    problems: _containers.RepeatedScalarFieldContainer[str]
    clips_pending: int
    alert_targets: _containers.RepeatedCompositeFieldContainer[_alert_pb2.AlertTarget]
    detectors: _containers.RepeatedCompositeFieldContainer[_recording_pb2.Detector]
    ros2: _ros2_pb2.Ros2Status
    def __init__(self, version: _Optional[str] = ..., robot_id: _Optional[str] = ..., uptime_s: _Optional[float] = ..., bridge: _Optional[_Union[BridgeStatus, _Mapping]] = ..., ring: _Optional[_Union[RingStatus, _Mapping]] = ..., topics: _Optional[_Iterable[_Union[TopicStatus, _Mapping]]] = ..., counters: _Optional[_Union[Counters, _Mapping]] = ..., problems: _Optional[_Iterable[str]] = ..., clips_pending: _Optional[int] = ..., alert_targets: _Optional[_Iterable[_Union[_alert_pb2.AlertTarget, _Mapping]]] = ..., detectors: _Optional[_Iterable[_Union[_recording_pb2.Detector, _Mapping]]] = ..., ros2: _Optional[_Union[_ros2_pb2.Ros2Status, _Mapping]] = ...) -> None: ...

class BridgeStatus(_message.Message):
    __slots__ = ("url", "connected", "subprotocol", "gaps")
    URL_FIELD_NUMBER: _ClassVar[int]
    CONNECTED_FIELD_NUMBER: _ClassVar[int]
    SUBPROTOCOL_FIELD_NUMBER: _ClassVar[int]
    GAPS_FIELD_NUMBER: _ClassVar[int]
    url: str
    connected: bool
    subprotocol: str
    gaps: _containers.RepeatedCompositeFieldContainer[Gap]
    def __init__(self, url: _Optional[str] = ..., connected: bool = ..., subprotocol: _Optional[str] = ..., gaps: _Optional[_Iterable[_Union[Gap, _Mapping]]] = ...) -> None: ...

class Gap(_message.Message):
    __slots__ = ("start_ns", "end_ns", "cause")
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    start_ns: int
    end_ns: int
    cause: str
    def __init__(self, start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., cause: _Optional[str] = ...) -> None: ...

class RingStatus(_message.Message):
    __slots__ = ("capacity_bytes", "used_bytes", "whole_s")
    CAPACITY_BYTES_FIELD_NUMBER: _ClassVar[int]
    USED_BYTES_FIELD_NUMBER: _ClassVar[int]
    WHOLE_S_FIELD_NUMBER: _ClassVar[int]
    capacity_bytes: int
    used_bytes: int
    whole_s: float
    def __init__(self, capacity_bytes: _Optional[int] = ..., used_bytes: _Optional[int] = ..., whole_s: _Optional[float] = ...) -> None: ...

class TopicStatus(_message.Message):
    __slots__ = ("topic", "schema", "role", "subscribed", "messages", "rate_hz", "bytes_per_s", "age_s", "limited", "overwritten", "problems")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    SUBSCRIBED_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    BYTES_PER_S_FIELD_NUMBER: _ClassVar[int]
    AGE_S_FIELD_NUMBER: _ClassVar[int]
    LIMITED_FIELD_NUMBER: _ClassVar[int]
    OVERWRITTEN_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    topic: str
    schema: str
    role: _incident_pb2.Role
    subscribed: bool
    messages: int
    rate_hz: float
    bytes_per_s: float
    age_s: float
    limited: int
    overwritten: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, topic: _Optional[str] = ..., schema: _Optional[str] = ..., role: _Optional[_Union[_incident_pb2.Role, str]] = ..., subscribed: bool = ..., messages: _Optional[int] = ..., rate_hz: _Optional[float] = ..., bytes_per_s: _Optional[float] = ..., age_s: _Optional[float] = ..., limited: _Optional[int] = ..., overwritten: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class Counters(_message.Message):
    __slots__ = ("messages", "bytes", "dropped", "malformed", "late", "incidents", "repeats", "clips_written", "clips_failed", "bridge_losses", "clock_jumps", "duplicate_batches", "sender_dropped", "store_failures", "stalled_clients", "incidents_dropped")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    MALFORMED_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    CLIPS_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    CLIPS_FAILED_FIELD_NUMBER: _ClassVar[int]
    BRIDGE_LOSSES_FIELD_NUMBER: _ClassVar[int]
    CLOCK_JUMPS_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_BATCHES_FIELD_NUMBER: _ClassVar[int]
    SENDER_DROPPED_FIELD_NUMBER: _ClassVar[int]
    STORE_FAILURES_FIELD_NUMBER: _ClassVar[int]
    STALLED_CLIENTS_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_DROPPED_FIELD_NUMBER: _ClassVar[int]
    messages: int
    bytes: int
    dropped: int
    malformed: int
    late: int
    incidents: int
    repeats: int
    clips_written: int
    clips_failed: int
    bridge_losses: int
    clock_jumps: int
    duplicate_batches: int
    sender_dropped: int
    store_failures: int
    stalled_clients: int
    incidents_dropped: int
    def __init__(self, messages: _Optional[int] = ..., bytes: _Optional[int] = ..., dropped: _Optional[int] = ..., malformed: _Optional[int] = ..., late: _Optional[int] = ..., incidents: _Optional[int] = ..., repeats: _Optional[int] = ..., clips_written: _Optional[int] = ..., clips_failed: _Optional[int] = ..., bridge_losses: _Optional[int] = ..., clock_jumps: _Optional[int] = ..., duplicate_batches: _Optional[int] = ..., sender_dropped: _Optional[int] = ..., store_failures: _Optional[int] = ..., stalled_clients: _Optional[int] = ..., incidents_dropped: _Optional[int] = ...) -> None: ...
