from backtrail.model.v1 import incident_pb2 as _incident_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Calibration(_message.Message):
    __slots__ = ("id", "embodiment", "curves")
    ID_FIELD_NUMBER: _ClassVar[int]
    EMBODIMENT_FIELD_NUMBER: _ClassVar[int]
    CURVES_FIELD_NUMBER: _ClassVar[int]
    id: str
    embodiment: str
    curves: _containers.RepeatedCompositeFieldContainer[Curve]
    def __init__(self, id: _Optional[str] = ..., embodiment: _Optional[str] = ..., curves: _Optional[_Iterable[_Union[Curve, _Mapping]]] = ...) -> None: ...

class Curve(_message.Message):
    __slots__ = ("method", "scores", "probabilities", "reviews", "trusted_from", "error_bound")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FROM_FIELD_NUMBER: _ClassVar[int]
    ERROR_BOUND_FIELD_NUMBER: _ClassVar[int]
    method: _incident_pb2.Method
    scores: _containers.RepeatedScalarFieldContainer[float]
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    reviews: int
    trusted_from: float
    error_bound: float
    def __init__(self, method: _Optional[_Union[_incident_pb2.Method, str]] = ..., scores: _Optional[_Iterable[float]] = ..., probabilities: _Optional[_Iterable[float]] = ..., reviews: _Optional[int] = ..., trusted_from: _Optional[float] = ..., error_bound: _Optional[float] = ...) -> None: ...

class CalibrationResult(_message.Message):
    __slots__ = ("tenant_id", "calibration", "assessments", "restated", "plot")
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    ASSESSMENTS_FIELD_NUMBER: _ClassVar[int]
    RESTATED_FIELD_NUMBER: _ClassVar[int]
    PLOT_FIELD_NUMBER: _ClassVar[int]
    tenant_id: str
    calibration: Calibration
    assessments: _containers.RepeatedCompositeFieldContainer[Assessment]
    restated: int
    plot: str
    def __init__(self, tenant_id: _Optional[str] = ..., calibration: _Optional[_Union[Calibration, _Mapping]] = ..., assessments: _Optional[_Iterable[_Union[Assessment, _Mapping]]] = ..., restated: _Optional[int] = ..., plot: _Optional[str] = ...) -> None: ...

class Assessment(_message.Message):
    __slots__ = ("method", "reviews", "right", "more_for_curve", "bins", "calibration_error", "score_bins", "score_error", "eligible", "trusted", "wrong_among_trusted", "bound_confidence", "more_for_threshold")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    MORE_FOR_CURVE_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_ERROR_FIELD_NUMBER: _ClassVar[int]
    SCORE_BINS_FIELD_NUMBER: _ClassVar[int]
    SCORE_ERROR_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FIELD_NUMBER: _ClassVar[int]
    WRONG_AMONG_TRUSTED_FIELD_NUMBER: _ClassVar[int]
    BOUND_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    MORE_FOR_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    method: _incident_pb2.Method
    reviews: int
    right: int
    more_for_curve: int
    bins: _containers.RepeatedCompositeFieldContainer[ReliabilityBin]
    calibration_error: float
    score_bins: _containers.RepeatedCompositeFieldContainer[ReliabilityBin]
    score_error: float
    eligible: int
    trusted: int
    wrong_among_trusted: int
    bound_confidence: float
    more_for_threshold: int
    def __init__(self, method: _Optional[_Union[_incident_pb2.Method, str]] = ..., reviews: _Optional[int] = ..., right: _Optional[int] = ..., more_for_curve: _Optional[int] = ..., bins: _Optional[_Iterable[_Union[ReliabilityBin, _Mapping]]] = ..., calibration_error: _Optional[float] = ..., score_bins: _Optional[_Iterable[_Union[ReliabilityBin, _Mapping]]] = ..., score_error: _Optional[float] = ..., eligible: _Optional[int] = ..., trusted: _Optional[int] = ..., wrong_among_trusted: _Optional[int] = ..., bound_confidence: _Optional[float] = ..., more_for_threshold: _Optional[int] = ...) -> None: ...

class ReliabilityBin(_message.Message):
    __slots__ = ("stated", "observed", "reviews")
    STATED_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    stated: float
    observed: float
    reviews: int
    def __init__(self, stated: _Optional[float] = ..., observed: _Optional[float] = ..., reviews: _Optional[int] = ...) -> None: ...
