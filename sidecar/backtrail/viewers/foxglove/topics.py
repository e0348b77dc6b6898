"""The topics that the port itself publishes."""

from __future__ import annotations

from functools import cache

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from backtrail.model.v1 import incident_pb2, viewer_pb2
from backtrail.recordings.pieces import Channel

UPDATES = "/backtrail/updates"
INCIDENTS = "/backtrail/incidents"
BINDINGS = "/backtrail/bindings"


@cache
def own_channels() -> dict[str, Channel]:
    files = FileDescriptorSet()
    for module in (incident_pb2, viewer_pb2):
        files.file.add().ParseFromString(module.DESCRIPTOR.serialized_pb)
    kinds = {UPDATES: "Update", INCIDENTS: "Incident", BINDINGS: "Binding"}
    return {
        topic: Channel(0, topic, "protobuf", f"backtrail.v1.{name}", "protobuf", files.SerializeToString())
        for topic, name in kinds.items()
    }
