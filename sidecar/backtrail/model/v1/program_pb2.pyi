from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Repeatability(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REPEATABILITY_UNSPECIFIED: _ClassVar[Repeatability]
    REPEATABILITY_DETERMINISTIC: _ClassVar[Repeatability]
    REPEATABILITY_VARIES: _ClassVar[Repeatability]
    REPEATABILITY_APPROXIMATE: _ClassVar[Repeatability]

class OutputDifferenceKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTPUT_DIFFERENCE_KIND_UNSPECIFIED: _ClassVar[OutputDifferenceKind]
    OUTPUT_DIFFERENCE_KIND_VALUE: _ClassVar[OutputDifferenceKind]
    OUTPUT_DIFFERENCE_KIND_MISSING: _ClassVar[OutputDifferenceKind]
    OUTPUT_DIFFERENCE_KIND_EXTRA: _ClassVar[OutputDifferenceKind]
REPEATABILITY_UNSPECIFIED: Repeatability
REPEATABILITY_DETERMINISTIC: Repeatability
REPEATABILITY_VARIES: Repeatability
REPEATABILITY_APPROXIMATE: Repeatability
OUTPUT_DIFFERENCE_KIND_UNSPECIFIED: OutputDifferenceKind
OUTPUT_DIFFERENCE_KIND_VALUE: OutputDifferenceKind
OUTPUT_DIFFERENCE_KIND_MISSING: OutputDifferenceKind
OUTPUT_DIFFERENCE_KIND_EXTRA: OutputDifferenceKind

class ProgramRun(_message.Message):
    __slots__ = ("programs", "recording", "matches", "repeatability", "first_difference", "between_runs", "inputs", "timer_firings", "agreed", "not_compared", "start_ns", "compared_from_ns", "end_ns", "tolerances", "notes", "lost", "summary")
    PROGRAMS_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    REPEATABILITY_FIELD_NUMBER: _ClassVar[int]
    FIRST_DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    BETWEEN_RUNS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    TIMER_FIRINGS_FIELD_NUMBER: _ClassVar[int]
    AGREED_FIELD_NUMBER: _ClassVar[int]
    NOT_COMPARED_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    COMPARED_FROM_NS_FIELD_NUMBER: _ClassVar[int]
    END_NS_FIELD_NUMBER: _ClassVar[int]
    TOLERANCES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    programs: _containers.RepeatedScalarFieldContainer[str]
    recording: str
    matches: bool
    repeatability: Repeatability
    first_difference: OutputDifference
    between_runs: OutputDifference
    inputs: int
    timer_firings: int
    agreed: int
    not_compared: int
    start_ns: int
    compared_from_ns: int
    end_ns: int
    tolerances: _containers.RepeatedScalarFieldContainer[str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    lost: _containers.RepeatedScalarFieldContainer[str]
    summary: str
    def __init__(self, programs: _Optional[_Iterable[str]] = ..., recording: _Optional[str] = ..., matches: bool = ..., repeatability: _Optional[_Union[Repeatability, str]] = ..., first_difference: _Optional[_Union[OutputDifference, _Mapping]] = ..., between_runs: _Optional[_Union[OutputDifference, _Mapping]] = ..., inputs: _Optional[int] = ..., timer_firings: _Optional[int] = ..., agreed: _Optional[int] = ..., not_compared: _Optional[int] = ..., start_ns: _Optional[int] = ..., compared_from_ns: _Optional[int] = ..., end_ns: _Optional[int] = ..., tolerances: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ..., lost: _Optional[_Iterable[str]] = ..., summary: _Optional[str] = ...) -> None: ...

class OutputDifference(_message.Message):
    __slots__ = ("kind", "program", "topic", "time_ns", "field", "recorded", "produced", "cause", "cause_ns")
    KIND_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    PRODUCED_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_NS_FIELD_NUMBER: _ClassVar[int]
    kind: OutputDifferenceKind
    program: str
    topic: str
    time_ns: int
    field: str
    recorded: str
    produced: str
    cause: str
    cause_ns: int
    def __init__(self, kind: _Optional[_Union[OutputDifferenceKind, str]] = ..., program: _Optional[str] = ..., topic: _Optional[str] = ..., time_ns: _Optional[int] = ..., field: _Optional[str] = ..., recorded: _Optional[str] = ..., produced: _Optional[str] = ..., cause: _Optional[str] = ..., cause_ns: _Optional[int] = ...) -> None: ...
