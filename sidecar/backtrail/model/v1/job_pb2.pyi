from backtrail.model.v1 import backfill_pb2 as _backfill_pb2
from backtrail.model.v1 import gate_pb2 as _gate_pb2
from backtrail.model.v1 import replay_pb2 as _replay_pb2
from backtrail.model.v1 import scan_pb2 as _scan_pb2
from backtrail.model.v1 import value_pb2 as _value_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class JobState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JOB_STATE_UNSPECIFIED: _ClassVar[JobState]
    JOB_STATE_QUEUED: _ClassVar[JobState]
    JOB_STATE_RUNNING: _ClassVar[JobState]
    JOB_STATE_DONE: _ClassVar[JobState]
    JOB_STATE_FAILED: _ClassVar[JobState]
    JOB_STATE_CANCELLED: _ClassVar[JobState]
    JOB_STATE_INTERRUPTED: _ClassVar[JobState]
JOB_STATE_UNSPECIFIED: JobState
JOB_STATE_QUEUED: JobState
JOB_STATE_RUNNING: JobState
JOB_STATE_DONE: JobState
JOB_STATE_FAILED: JobState
JOB_STATE_CANCELLED: JobState
JOB_STATE_INTERRUPTED: JobState

class JobRequest(_message.Message):
    __slots__ = ("backfill", "replay", "scan", "gate", "distill")
    BACKFILL_FIELD_NUMBER: _ClassVar[int]
    REPLAY_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    GATE_FIELD_NUMBER: _ClassVar[int]
    DISTILL_FIELD_NUMBER: _ClassVar[int]
    backfill: _backfill_pb2.BackfillRequest
    replay: _replay_pb2.ReplayRequest
    scan: _scan_pb2.ScanRequest
    gate: _gate_pb2.GateRequest
    distill: _value_pb2.DistillRequest
    def __init__(self, backfill: _Optional[_Union[_backfill_pb2.BackfillRequest, _Mapping]] = ..., replay: _Optional[_Union[_replay_pb2.ReplayRequest, _Mapping]] = ..., scan: _Optional[_Union[_scan_pb2.ScanRequest, _Mapping]] = ..., gate: _Optional[_Union[_gate_pb2.GateRequest, _Mapping]] = ..., distill: _Optional[_Union[_value_pb2.DistillRequest, _Mapping]] = ...) -> None: ...

class JobResult(_message.Message):
    __slots__ = ("backfill", "replay", "scan", "gate", "distill")
    BACKFILL_FIELD_NUMBER: _ClassVar[int]
    REPLAY_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    GATE_FIELD_NUMBER: _ClassVar[int]
    DISTILL_FIELD_NUMBER: _ClassVar[int]
    backfill: _backfill_pb2.BackfillResult
    replay: _replay_pb2.Replay
    scan: _scan_pb2.Scan
    gate: _gate_pb2.Gate
    distill: _value_pb2.Ensemble
    def __init__(self, backfill: _Optional[_Union[_backfill_pb2.BackfillResult, _Mapping]] = ..., replay: _Optional[_Union[_replay_pb2.Replay, _Mapping]] = ..., scan: _Optional[_Union[_scan_pb2.Scan, _Mapping]] = ..., gate: _Optional[_Union[_gate_pb2.Gate, _Mapping]] = ..., distill: _Optional[_Union[_value_pb2.Ensemble, _Mapping]] = ...) -> None: ...

class Job(_message.Message):
    __slots__ = ("id", "tenant_id", "kind", "incident_id", "state", "request", "result", "stage", "units_done", "units", "error", "error_type", "created_ns", "ended_ns", "attempts", "served", "cancelling", "files", "confined")
    ID_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    UNITS_DONE_FIELD_NUMBER: _ClassVar[int]
    UNITS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ERROR_TYPE_FIELD_NUMBER: _ClassVar[int]
    CREATED_NS_FIELD_NUMBER: _ClassVar[int]
    ENDED_NS_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    CANCELLING_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CONFINED_FIELD_NUMBER: _ClassVar[int]
    id: str
    tenant_id: str
    kind: str
    incident_id: str
    state: JobState
    request: JobRequest
    result: JobResult
    stage: str
    units_done: int
    units: int
    error: str
    error_type: str
    created_ns: int
    ended_ns: int
    attempts: int
    served: bool
    cancelling: bool
    files: _containers.RepeatedCompositeFieldContainer[JobFile]
    confined: bool
    def __init__(self, id: _Optional[str] = ..., tenant_id: _Optional[str] = ..., kind: _Optional[str] = ..., incident_id: _Optional[str] = ..., state: _Optional[_Union[JobState, str]] = ..., request: _Optional[_Union[JobRequest, _Mapping]] = ..., result: _Optional[_Union[JobResult, _Mapping]] = ..., stage: _Optional[str] = ..., units_done: _Optional[int] = ..., units: _Optional[int] = ..., error: _Optional[str] = ..., error_type: _Optional[str] = ..., created_ns: _Optional[int] = ..., ended_ns: _Optional[int] = ..., attempts: _Optional[int] = ..., served: bool = ..., cancelling: bool = ..., files: _Optional[_Iterable[_Union[JobFile, _Mapping]]] = ..., confined: bool = ...) -> None: ...

class JobFile(_message.Message):
    __slots__ = ("name", "size_bytes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    name: str
    size_bytes: int
    def __init__(self, name: _Optional[str] = ..., size_bytes: _Optional[int] = ...) -> None: ...

class StartJobRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: JobRequest
    def __init__(self, request: _Optional[_Union[JobRequest, _Mapping]] = ...) -> None: ...

class StartJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class GetJobRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class GetJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ("incident_id", "kind", "limit")
    INCIDENT_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    incident_id: str
    kind: str
    limit: int
    def __init__(self, incident_id: _Optional[str] = ..., kind: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListJobsResponse(_message.Message):
    __slots__ = ("jobs",)
    JOBS_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    def __init__(self, jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ...) -> None: ...

class CancelJobRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class CancelJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class ResumeJobRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class ResumeJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class DownloadJobFileRequest(_message.Message):
    __slots__ = ("id", "name")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class DownloadJobFileResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...
