from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SweepReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SWEEP_REASON_UNSPECIFIED: _ClassVar[SweepReason]
    SWEEP_REASON_OVER_CAP: _ClassVar[SweepReason]
    SWEEP_REASON_COLD: _ClassVar[SweepReason]
    SWEEP_REASON_DELETED: _ClassVar[SweepReason]
SWEEP_REASON_UNSPECIFIED: SweepReason
SWEEP_REASON_OVER_CAP: SweepReason
SWEEP_REASON_COLD: SweepReason
SWEEP_REASON_DELETED: SweepReason

class DiskUse(_message.Message):
    __slots__ = ("cap_bytes", "clip_bytes", "clips", "pinned_bytes", "pinned_clips", "store_bytes", "incidents", "other_bytes", "free_bytes", "cold_after_ns", "delete_after_ns", "job_bytes")
    CAP_BYTES_FIELD_NUMBER: _ClassVar[int]
    CLIP_BYTES_FIELD_NUMBER: _ClassVar[int]
    CLIPS_FIELD_NUMBER: _ClassVar[int]
    PINNED_BYTES_FIELD_NUMBER: _ClassVar[int]
    PINNED_CLIPS_FIELD_NUMBER: _ClassVar[int]
    STORE_BYTES_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    OTHER_BYTES_FIELD_NUMBER: _ClassVar[int]
    FREE_BYTES_FIELD_NUMBER: _ClassVar[int]
    COLD_AFTER_NS_FIELD_NUMBER: _ClassVar[int]
    DELETE_AFTER_NS_FIELD_NUMBER: _ClassVar[int]
    JOB_BYTES_FIELD_NUMBER: _ClassVar[int]
    cap_bytes: int
    clip_bytes: int
    clips: int
    pinned_bytes: int
    pinned_clips: int
    store_bytes: int
    incidents: int
    other_bytes: int
    free_bytes: int
    cold_after_ns: int
    delete_after_ns: int
    job_bytes: int
    def __init__(self, cap_bytes: _Optional[int] = ..., clip_bytes: _Optional[int] = ..., clips: _Optional[int] = ..., pinned_bytes: _Optional[int] = ..., pinned_clips: _Optional[int] = ..., store_bytes: _Optional[int] = ..., incidents: _Optional[int] = ..., other_bytes: _Optional[int] = ..., free_bytes: _Optional[int] = ..., cold_after_ns: _Optional[int] = ..., delete_after_ns: _Optional[int] = ..., job_bytes: _Optional[int] = ...) -> None: ...

class GetDiskUseRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetDiskUseResponse(_message.Message):
    __slots__ = ("use",)
    USE_FIELD_NUMBER: _ClassVar[int]
    use: DiskUse
    def __init__(self, use: _Optional[_Union[DiskUse, _Mapping]] = ...) -> None: ...

class SweepRequest(_message.Message):
    __slots__ = ("dry_run",)
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    def __init__(self, dry_run: bool = ...) -> None: ...

class SweepResponse(_message.Message):
    __slots__ = ("dry_run", "clips", "clips_removed", "freed_bytes", "deleted_ids", "incidents_deleted", "use", "problems", "jobs_swept")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    CLIPS_FIELD_NUMBER: _ClassVar[int]
    CLIPS_REMOVED_FIELD_NUMBER: _ClassVar[int]
    FREED_BYTES_FIELD_NUMBER: _ClassVar[int]
    DELETED_IDS_FIELD_NUMBER: _ClassVar[int]
    INCIDENTS_DELETED_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    JOBS_SWEPT_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    clips: _containers.RepeatedCompositeFieldContainer[SweptClip]
    clips_removed: int
    freed_bytes: int
    deleted_ids: _containers.RepeatedScalarFieldContainer[str]
    incidents_deleted: int
    use: DiskUse
    problems: _containers.RepeatedScalarFieldContainer[str]
    jobs_swept: int
    def __init__(self, dry_run: bool = ..., clips: _Optional[_Iterable[_Union[SweptClip, _Mapping]]] = ..., clips_removed: _Optional[int] = ..., freed_bytes: _Optional[int] = ..., deleted_ids: _Optional[_Iterable[str]] = ..., incidents_deleted: _Optional[int] = ..., use: _Optional[_Union[DiskUse, _Mapping]] = ..., problems: _Optional[_Iterable[str]] = ..., jobs_swept: _Optional[int] = ...) -> None: ...

class SweptClip(_message.Message):
    __slots__ = ("incident_id", "size_bytes", "reason")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    size_bytes: int
    reason: SweepReason
    def __init__(self, incident_id: _Optional[str] = ..., size_bytes: _Optional[int] = ..., reason: _Optional[_Union[SweepReason, str]] = ...) -> None: ...

class PinRequest(_message.Message):
    __slots__ = ("id", "unpin")
    ID_FIELD_NUMBER: _ClassVar[int]
    UNPIN_FIELD_NUMBER: _ClassVar[int]
    id: str
    unpin: bool
    def __init__(self, id: _Optional[str] = ..., unpin: bool = ...) -> None: ...

class PinResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: _incident_pb2.Incident
    def __init__(self, incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ...) -> None: ...
