"""The OpenAPI document, from the table of routes and the contract's descriptors."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from backtrail import _core
from backtrail.api.http.route import JSON, Route
from backtrail.doors.bodies import descriptor_of, enum_words, is_repeated

Json = dict[str, Any]

_SCALARS: dict[int, Json] = {
    FieldDescriptor.CPPTYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.CPPTYPE_STRING: {"type": "string"},
    FieldDescriptor.CPPTYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.CPPTYPE_UINT32: {"type": "integer", "format": "uint32", "minimum": 0},
    # Protobuf's JSON writes 64-bit integers as strings, because JavaScript would round them.
    FieldDescriptor.CPPTYPE_INT64: {"type": "string", "format": "int64"},
    FieldDescriptor.CPPTYPE_UINT64: {"type": "string", "format": "uint64"},
    FieldDescriptor.CPPTYPE_FLOAT: {"type": "number", "format": "float"},
    FieldDescriptor.CPPTYPE_DOUBLE: {"type": "number", "format": "double"},
}
_ERROR = {
    "type": "object",
    "properties": {
        "code": {"type": "integer", "description": "The HTTP status."},
        "message": {"type": "string", "description": "The place, the cause and the way out."},
    },
    "required": ["code", "message"],
}
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
_ID["description"] = "An incident's id, or a unique start of one."


def document(routes: Sequence[Route], needs_token: bool) -> Json:
    schemas: Json = {"Error": _ERROR}
    paths: Json = {}
    for route in routes:
        operation = _operation(route, schemas)
        paths[route.path] = {route.method.lower(): operation}
        if 206 in route.codes:
            responses = {code: {"description": each["description"]} for code, each in operation["responses"].items()}
            head = {"operationId": f"head_{operation['operationId']}", "responses": responses}
            paths[route.path]["head"] = operation | head
    schemes = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "basic": {"type": "http", "scheme": "basic", "description": "Any name, and the token as the password."},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Backtrail sidecar",
            "version": _core.VERSION,
            "description": "Save the minute around a moment, report what went wrong, and read back the decisions that "
            "led to it. Bodies are protobuf's JSON for `backtrail.v1`. Times are nanoseconds on the robot's clock, "
            "and 64-bit integers are written as strings.",
        },
        "security": [{name: []} for name in schemes] if needs_token else [],
        "paths": paths,
        "components": {"schemas": dict(sorted(schemas.items())), "securitySchemes": schemes},
    }


def _operation(route: Route, schemas: Json) -> Json:
    operation: Json = {
        "operationId": re.sub(r"\W+", "_", route.summary.lower()),
        "tags": [route.group],
        "summary": route.summary,
        "description": route.description,
        "parameters": [_ID] if "{id}" in route.path else [],
    }
    if route.takes_file:
        operation["requestBody"] = {"required": True, "content": {route.takes_file: {}}}
    elif route.method == "POST":
        content = _content(route, _body(route.takes, route.takes_also, schemas))
        content[JSON]["example"] = dict(route.example)
        operation["requestBody"] = {"required": not route.body_is_optional, "content": content}
    elif route.takes:
        queried = (field for field in descriptor_of(route.takes).fields if f"{{{field.name}}}" not in route.path)
        operation["parameters"] += [_parameter(field, route) for field in queried]
    done = _content(route, _body(route.gives, route.gives_also, schemas))
    failed = {JSON: {"schema": _reference("Error")}}
    operation["responses"] = {
        str(code): {"description": text, "content": done if code < 400 else failed}
        for code, text in route.codes.items()
    } | {"default": {"description": "Refused or failed.", "content": failed}}
    return operation


def _content(route: Route, schema: Json) -> Json:
    return {media_type: {"schema": schema} if media_type == JSON else {} for media_type in route.media_types}


def _body(kind: type[Message] | None, also: Mapping[str, Any], schemas: Json) -> Json:
    if kind and not also:
        return _message(descriptor_of(kind), schemas)
    own = _properties(descriptor_of(kind), schemas) if kind else {}
    return {"type": "object", "properties": {**also, **own}}


def _parameter(field: FieldDescriptor, route: Route) -> Json:
    schema = {"type": "string", "enum": list(enum_words(field.enum_type))} if field.enum_type else None
    example = {"example": route.example[field.name]} if field.name in route.example else {}
    return {"name": field.name, "in": "query", "schema": schema or _SCALARS[field.cpp_type], **example}


def _reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _message(descriptor: Descriptor, schemas: Json) -> Json:
    if descriptor.name not in schemas:
        schemas[descriptor.name] = schema = {"type": "object", "additionalProperties": False}
        schema["properties"] = _properties(descriptor, schemas)
    return _reference(descriptor.name)


def _properties(descriptor: Descriptor, schemas: Json) -> Json:
    values = ((field, _value(field, schemas)) for field in descriptor.fields)
    return {field.name: {"type": "array", "items": value} if is_repeated(field) else value for field, value in values}


def _value(field: FieldDescriptor, schemas: Json) -> Json:
    if field.message_type:
        return _message(field.message_type, schemas)
    if field.enum_type:
        schemas[field.enum_type.name] = {"type": "string", "enum": [value.name for value in field.enum_type.values]}
        return _reference(field.enum_type.name)
    return {"type": "string", "format": "byte"} if field.type == field.TYPE_BYTES else _SCALARS[field.cpp_type]
