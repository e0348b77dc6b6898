"""The contract's messages as JSON."""

from __future__ import annotations

from google.protobuf.message import Message

from backtrail import _core


def json_line(message: Message) -> str:
    """Protobuf's JSON mapping, with the proto's own field names and default values included."""
    try:
        return _core.json_line(message.DESCRIPTOR.full_name, message.SerializeToString())
    except ValueError:
        # A checkout whose core was built before this message was added.
        from google.protobuf.json_format import MessageToJson

        return MessageToJson(
            message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True, indent=None
        )
