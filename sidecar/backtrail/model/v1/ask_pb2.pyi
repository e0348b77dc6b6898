from backtrail.model.v1 import memory_pb2 as _memory_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Grounding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GROUNDING_UNSPECIFIED: _ClassVar[Grounding]
    GROUNDING_NO_MODEL: _ClassVar[Grounding]
    GROUNDING_CITED: _ClassVar[Grounding]
    GROUNDING_REJECTED: _ClassVar[Grounding]
    GROUNDING_MODEL_FAILED: _ClassVar[Grounding]
GROUNDING_UNSPECIFIED: Grounding
GROUNDING_NO_MODEL: Grounding
GROUNDING_CITED: Grounding
GROUNDING_REJECTED: Grounding
GROUNDING_MODEL_FAILED: Grounding

class AskRequest(_message.Message):
    __slots__ = ("question", "no_model")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    NO_MODEL_FIELD_NUMBER: _ClassVar[int]
    question: str
    no_model: bool
    def __init__(self, question: _Optional[str] = ..., no_model: bool = ...) -> None: ...

class AskResponse(_message.Message):
    __slots__ = ("answer", "grounding", "cited", "matches", "notes", "rejected_answer", "model", "look_ups", "pending")
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    GROUNDING_FIELD_NUMBER: _ClassVar[int]
    CITED_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    REJECTED_ANSWER_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LOOK_UPS_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    answer: str
    grounding: Grounding
    cited: _containers.RepeatedScalarFieldContainer[str]
    matches: _containers.RepeatedCompositeFieldContainer[_memory_pb2.Match]
    notes: _containers.RepeatedScalarFieldContainer[str]
    rejected_answer: str
    model: str
    look_ups: _containers.RepeatedScalarFieldContainer[str]
    pending: bool
    def __init__(self, answer: _Optional[str] = ..., grounding: _Optional[_Union[Grounding, str]] = ..., cited: _Optional[_Iterable[str]] = ..., matches: _Optional[_Iterable[_Union[_memory_pb2.Match, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., rejected_answer: _Optional[str] = ..., model: _Optional[str] = ..., look_ups: _Optional[_Iterable[str]] = ..., pending: bool = ...) -> None: ...
