"""A message as plain data (dicts, lists, numbers, text and bytes), and as a line of JSON."""

from __future__ import annotations

import base64
import dataclasses
import json
import math
from array import array
from collections.abc import Callable, Mapping
from typing import Any

NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
# Between Backtrail and its own Python host, so that bytes stay bytes.
_BYTES = "\0bytes"


def plain(value: Any) -> Any:
    """Takes what a decoder gives, and what a program is likely to return: dicts, dataclasses, arrays, ROS messages."""
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in value}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bytearray | memoryview) or _is_of_bytes(value):
        return bytes(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return {name: plain(getattr(value, name)) for name in _field_names(value)}


def _is_of_bytes(value: Any) -> bool:
    if isinstance(value, array):
        return value.typecode == "B"
    return getattr(value, "ndim", 0) == 1 and value.dtype == "uint8"


def _field_names(value: Any) -> list[str]:
    if hasattr(value, "get_fields_and_field_types"):
        return list(value.get_fields_and_field_types())
    if dataclasses.is_dataclass(value):
        # rosbags lists a type's constants and name among its fields, and pads an empty type.
        constants = hasattr(value, "__msgtype__")
        return [
            field.name
            for field in dataclasses.fields(value)
            if not constants or (field.default is dataclasses.MISSING and not field.name.startswith("structure_needs"))
        ]
    if hasattr(value, "__dict__"):
        return list(vars(value))
    raise TypeError(f"a message cannot hold a {type(value).__name__}")


def python_line(value: Any) -> bytes:
    """For another Python, which reads NaN. What has no JSON form, such as a date among parameters, is text."""
    return json.dumps(value, default=_tagged, separators=(",", ":")).encode() + b"\n"


def _tagged(value: Any) -> Any:
    return {_BYTES: base64.b64encode(value).decode()} if isinstance(value, bytes) else str(value)


def strict_line(value: Any) -> bytes:
    """For any JSON parser. As in protobuf's JSON, bytes are base64 and NaN and the infinities are text."""
    return json.dumps(_strict(value), default=str, separators=(",", ":")).encode() + b"\n"


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def read_line(line: bytes, make: Callable[[dict[str, Any]], Any] = lambda fields: fields) -> Any:
    """`make` turns each JSON object into what the reader wants."""
    return json.loads(line, object_hook=lambda it: base64.b64decode(it[_BYTES]) if _BYTES in it else make(it))
