from backtrail.model.v1 import baseline_pb2 as _baseline_pb2
from backtrail.model.v1 import calibration_pb2 as _calibration_pb2
from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import recording_pb2 as _recording_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BundleRecord(_message.Message):
    __slots__ = ("tenant_id", "config", "recording", "incident", "success", "baseline", "calibration", "excerpt")
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    EXCERPT_FIELD_NUMBER: _ClassVar[int]
    tenant_id: str
    config: _recording_pb2.Config
    recording: _recording_pb2.Recording
    incident: _incident_pb2.Incident
    success: _incident_pb2.Success
    baseline: _baseline_pb2.Baseline
    calibration: _calibration_pb2.Calibration
    excerpt: _incident_pb2.Excerpt
    def __init__(self, tenant_id: _Optional[str] = ..., config: _Optional[_Union[_recording_pb2.Config, _Mapping]] = ..., recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ..., incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., success: _Optional[_Union[_incident_pb2.Success, _Mapping]] = ..., baseline: _Optional[_Union[_baseline_pb2.Baseline, _Mapping]] = ..., calibration: _Optional[_Union[_calibration_pb2.Calibration, _Mapping]] = ..., excerpt: _Optional[_Union[_incident_pb2.Excerpt, _Mapping]] = ...) -> None: ...

class BundledEvidence(_message.Message):
    __slots__ = ("incident_id", "confirmed", "hypothesis", "excluded", "ranges")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    CONFIRMED_FIELD_NUMBER: _ClassVar[int]
    HYPOTHESIS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    RANGES_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    confirmed: _containers.RepeatedCompositeFieldContainer[Claim]
    hypothesis: _containers.RepeatedCompositeFieldContainer[Claim]
    excluded: _containers.RepeatedCompositeFieldContainer[Claim]
    ranges: _containers.RepeatedCompositeFieldContainer[MessageRange]
    def __init__(self, incident_id: _Optional[str] = ..., confirmed: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., hypothesis: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., excluded: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., ranges: _Optional[_Iterable[_Union[MessageRange, _Mapping]]] = ...) -> None: ...

class Claim(_message.Message):
    __slots__ = ("topic", "time_ns", "end_ns", "basis", "reasons", "range")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    topic: str
    time_ns: int
    end_ns: int
    basis: str
    reasons: _containers.RepeatedScalarFieldContainer[str]
    range: MessageRange
    def __init__(self, topic: _Optional[str] = ..., time_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., basis: _Optional[str] = ..., reasons: _Optional[_Iterable[str]] = ..., range: _Optional[_Union[MessageRange, _Mapping]] = ...) -> None: ...

class MessageRange(_message.Message):
    __slots__ = ("topic", "first_index", "count", "start_ns", "end_ns")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    FIRST_INDEX_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    topic: str
    first_index: int
    count: int
    start_ns: int
    end_ns: int
    def __init__(self, topic: _Optional[str] = ..., first_index: _Optional[int] = ..., count: _Optional[int] = ..., start_ns: _Optional[int] = ..., end_ns: _Optional[int] = ...) -> None: ...

class BundleContents(_message.Message):
    __slots__ = ("incident_ids", "incidents", "clips", "size_bytes", "notes")
    INCIDENT_IDS_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    CLIPS_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    incident_ids: _containers.RepeatedScalarFieldContainer[str]
    incidents: int
    clips: int
    size_bytes: int
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, incident_ids: _Optional[_Iterable[str]] = ..., incidents: _Optional[int] = ..., clips: _Optional[int] = ..., size_bytes: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class DownloadBundleRequest(_message.Message):
    __slots__ = ("ids", "all")
    IDS_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    all: bool
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., all: bool = ...) -> None: ...

class DownloadBundleResponse(_message.Message):
    __slots__ = ("data", "contents")
    DATA_FIELD_NUMBER: _ClassVar[int]
    CONTENTS_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    contents: BundleContents
    def __init__(self, data: _Optional[bytes] = ..., contents: _Optional[_Union[BundleContents, _Mapping]] = ...) -> None: ...

class ImportBundleRequest(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class ImportBundleResponse(_message.Message):
    __slots__ = ("incident_ids", "added", "known", "reviews", "notes", "resolutions", "clips", "remarks")
    INCIDENT_IDS_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    RESOLUTIONS_FIELD_NUMBER: _ClassVar[int]
    CLIPS_FIELD_NUMBER: _ClassVar[int]
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    incident_ids: _containers.RepeatedScalarFieldContainer[str]
    added: int
    known: int
    reviews: int
    notes: int
    resolutions: int
    clips: int
    remarks: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, incident_ids: _Optional[_Iterable[str]] = ..., added: _Optional[int] = ..., known: _Optional[int] = ..., reviews: _Optional[int] = ..., notes: _Optional[int] = ..., resolutions: _Optional[int] = ..., clips: _Optional[int] = ..., remarks: _Optional[_Iterable[str]] = ...) -> None: ...
