"""The contract's messages as JSON."""

from __future__ import annotations

from google.protobuf.message import Message

from backtrail import _core


def json_line(message: Message) -> str:
    """Protobuf's JSON mapping, with the proto's own field names and default values included."""
    return _core.json_line(message.DESCRIPTOR.full_name, message.SerializeToString())
