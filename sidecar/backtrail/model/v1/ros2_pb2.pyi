from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Ros2Status(_message.Message):
    __slots__ = ("domain_id", "rmw", "node", "topics")
    DOMAIN_ID_FIELD_NUMBER: _ClassVar[int]
    RMW_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    domain_id: int
    rmw: str
    node: str
    topics: _containers.RepeatedCompositeFieldContainer[Ros2Topic]
    def __init__(self, domain_id: _Optional[int] = ..., rmw: _Optional[str] = ..., node: _Optional[str] = ..., topics: _Optional[_Iterable[_Union[Ros2Topic, _Mapping]]] = ...) -> None: ...

class Ros2Topic(_message.Message):
    __slots__ = ("topic", "type", "publishers", "subscriptions", "not_built")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    PUBLISHERS_FIELD_NUMBER: _ClassVar[int]
    SUBSCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    NOT_BUILT_FIELD_NUMBER: _ClassVar[int]
    topic: str
    type: str
    publishers: int
    subscriptions: _containers.RepeatedScalarFieldContainer[str]
    not_built: bool
    def __init__(self, topic: _Optional[str] = ..., type: _Optional[str] = ..., publishers: _Optional[int] = ..., subscriptions: _Optional[_Iterable[str]] = ..., not_built: bool = ...) -> None: ...
