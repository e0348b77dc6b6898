"""JSON schemas of the contract's messages, in the subset that viewers parse: no references, and one type a field."""

from __future__ import annotations

from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from backtrail.doors.bodies import is_repeated

_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_FLOAT: "number",
    FieldDescriptor.CPPTYPE_INT32: "integer",
    FieldDescriptor.CPPTYPE_UINT32: "integer",
}


def json_schema(message: Descriptor) -> dict[str, Any]:
    properties = {
        field.name: {"type": "array", "items": _value(field)} if is_repeated(field) else _value(field)
        for field in message.fields
    }
    return {"title": message.full_name, "type": "object", "properties": properties}


def _value(field: FieldDescriptor) -> dict[str, Any]:
    if field.message_type:
        return json_schema(field.message_type)
    if field.enum_type:
        return {"type": "string", "enum": [value.name for value in field.enum_type.values]}
    # Protobuf's JSON gives 64-bit integers as text.
    return {"type": _TYPES.get(field.cpp_type, "string")}
