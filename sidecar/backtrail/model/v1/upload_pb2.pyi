from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class UploadClipRequest(_message.Message):
    __slots__ = ("id", "tenant_id", "size_bytes", "sha256", "offset", "data", "location")
    ID_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    tenant_id: str
    size_bytes: int
    sha256: str
    offset: int
    data: bytes
    location: str
    def __init__(self, id: _Optional[str] = ..., tenant_id: _Optional[str] = ..., size_bytes: _Optional[int] = ..., sha256: _Optional[str] = ..., offset: _Optional[int] = ..., data: _Optional[bytes] = ..., location: _Optional[str] = ...) -> None: ...

class UploadClipResponse(_message.Message):
    __slots__ = ("offset", "done", "folder", "problem")
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    offset: int
    done: bool
    folder: str
    problem: str
    def __init__(self, offset: _Optional[int] = ..., done: bool = ..., folder: _Optional[str] = ..., problem: _Optional[str] = ...) -> None: ...
