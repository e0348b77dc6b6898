from backtrail.model.v1 import incident_pb2 as _incident_pb2
from backtrail.model.v1 import recording_pb2 as _recording_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AgentRecord(_message.Message):
    __slots__ = ("tenant_id", "recording", "config", "incident", "excerpt", "successes")
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    EXCERPT_FIELD_NUMBER: _ClassVar[int]
    SUCCESSES_FIELD_NUMBER: _ClassVar[int]
    tenant_id: str
    recording: _recording_pb2.Recording
    config: _recording_pb2.Config
    incident: _incident_pb2.Incident
    excerpt: _incident_pb2.Excerpt
    successes: _containers.RepeatedCompositeFieldContainer[_incident_pb2.Success]
    def __init__(self, tenant_id: _Optional[str] = ..., recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ..., config: _Optional[_Union[_recording_pb2.Config, _Mapping]] = ..., incident: _Optional[_Union[_incident_pb2.Incident, _Mapping]] = ..., excerpt: _Optional[_Union[_incident_pb2.Excerpt, _Mapping]] = ..., successes: _Optional[_Iterable[_Union[_incident_pb2.Success, _Mapping]]] = ...) -> None: ...
