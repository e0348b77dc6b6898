from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TokenRole(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOKEN_ROLE_UNSPECIFIED: _ClassVar[TokenRole]
    TOKEN_ROLE_VIEWER: _ClassVar[TokenRole]
    TOKEN_ROLE_REVIEWER: _ClassVar[TokenRole]
    TOKEN_ROLE_ROBOT: _ClassVar[TokenRole]
    TOKEN_ROLE_GUEST: _ClassVar[TokenRole]
    TOKEN_ROLE_ADMIN: _ClassVar[TokenRole]
TOKEN_ROLE_UNSPECIFIED: TokenRole
TOKEN_ROLE_VIEWER: TokenRole
TOKEN_ROLE_REVIEWER: TokenRole
TOKEN_ROLE_ROBOT: TokenRole
TOKEN_ROLE_GUEST: TokenRole
TOKEN_ROLE_ADMIN: TokenRole

class Token(_message.Message):
    __slots__ = ("id", "tenant_id", "role", "label", "created_ns", "expires_ns", "revoked_ns", "allowed", "used", "robot_id")
    ID_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    CREATED_NS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_NS_FIELD_NUMBER: _ClassVar[int]
    REVOKED_NS_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    ROBOT_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    tenant_id: str
    role: TokenRole
    label: str
    created_ns: int
    expires_ns: int
    revoked_ns: int
    allowed: Allowance
    used: Allowance
    robot_id: str
    def __init__(self, id: _Optional[str] = ..., tenant_id: _Optional[str] = ..., role: _Optional[_Union[TokenRole, str]] = ..., label: _Optional[str] = ..., created_ns: _Optional[int] = ..., expires_ns: _Optional[int] = ..., revoked_ns: _Optional[int] = ..., allowed: _Optional[_Union[Allowance, _Mapping]] = ..., used: _Optional[_Union[Allowance, _Mapping]] = ..., robot_id: _Optional[str] = ...) -> None: ...

class Allowance(_message.Message):
    __slots__ = ("robots", "messages", "bytes")
    ROBOTS_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    robots: int
    messages: int
    bytes: int
    def __init__(self, robots: _Optional[int] = ..., messages: _Optional[int] = ..., bytes: _Optional[int] = ...) -> None: ...

class CreatedToken(_message.Message):
    __slots__ = ("token", "secret")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    token: Token
    secret: str
    def __init__(self, token: _Optional[_Union[Token, _Mapping]] = ..., secret: _Optional[str] = ...) -> None: ...

class RevokeTokenRequest(_message.Message):
    __slots__ = ("purge",)
    PURGE_FIELD_NUMBER: _ClassVar[int]
    purge: bool
    def __init__(self, purge: bool = ...) -> None: ...

class RevokeTokenResponse(_message.Message):
    __slots__ = ("token", "receipt")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    token: Token
    receipt: Receipt
    def __init__(self, token: _Optional[_Union[Token, _Mapping]] = ..., receipt: _Optional[_Union[Receipt, _Mapping]] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("removals", "verified")
    REMOVALS_FIELD_NUMBER: _ClassVar[int]
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    removals: _containers.RepeatedCompositeFieldContainer[Removal]
    verified: bool
    def __init__(self, removals: _Optional[_Iterable[_Union[Removal, _Mapping]]] = ..., verified: bool = ...) -> None: ...

class Removal(_message.Message):
    __slots__ = ("what", "removed", "left")
    WHAT_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    what: str
    removed: int
    left: int
    def __init__(self, what: _Optional[str] = ..., removed: _Optional[int] = ..., left: _Optional[int] = ...) -> None: ...
