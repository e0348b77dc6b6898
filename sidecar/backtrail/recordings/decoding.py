"""Turns the messages of any encoding into objects whose attributes are the fields."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from backtrail.recordings.definitions import Definitions
from backtrail.recordings.pieces import Channel

Decoder = Callable[[bytes], Any]


def decoder(channel: Channel) -> Decoder:
    """Raises an error that says why, when no message of the channel can be read."""
    if channel.message_encoding in ("cdr", "ros1"):
        return _ros(channel)
    if channel.message_encoding == "protobuf":
        return _protobuf(channel)
    if channel.message_encoding == "json":
        return _json
    raise ValueError(f"its encoding, {channel.message_encoding}, is not one of cdr, ros1, protobuf and json")


def bytes_of(data: Any) -> bytes:
    """A field of bytes, which JSON holds as base64 or as a list of numbers."""
    if isinstance(data, str):
        return base64.b64decode(data)
    return bytes(value & 0xFF for value in data) if isinstance(data, list) else bytes(data)


def rows_of(data: bytes, height: int, stride: int, row_bytes: int) -> Any:
    """The rows of an image or a grid, without their padding."""
    stride = stride or row_bytes
    if row_bytes <= 0 or height <= 0 or stride < row_bytes or len(data) < height * stride:
        raise ValueError(f"{len(data):,} bytes are not {height:,} rows of {row_bytes:,}")
    return np.ascontiguousarray(np.frombuffer(data, np.uint8, height * stride).reshape(height, stride)[:, :row_bytes])


def _ros(channel: Channel) -> Decoder:
    store, name = ros_type(channel)
    read = store.deserialize_cdr if channel.message_encoding == "cdr" else store.deserialize_ros1
    return lambda data: read(data, name)


def ros_type(channel: Channel) -> tuple[Any, str]:
    """A type store of rosbags', and the name of the channel's type in it."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    definitions = Definitions([])
    whole = definitions.complete(channel)
    if whole is channel:
        missing = ", ".join(definitions.missing(channel)) or "its type"
        raise ValueError(f"there is no definition of {missing}; give one with message_definitions in robot.toml")
    parts = channel.schema_name.replace("::", "/").split("/")
    name, store = f"{parts[0]}/msg/{parts[-1]}", get_typestore(Stores.EMPTY)
    types = get_types_from_msg(whole.schema.decode().replace("# no fields\n", ""), name)
    store.register({key: value for key, value in types.items() if key not in store.fielddefs})
    return store, name


def _protobuf(channel: Channel) -> Decoder:
    kind = protobuf_type(channel)
    return lambda data: _plain(kind.FromString(data), 0)


def protobuf_type(channel: Channel) -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    pool = descriptor_pool.DescriptorPool()
    waiting = {file.name: file for file in descriptor_pb2.FileDescriptorSet.FromString(channel.schema).file}

    def add(name: str) -> None:
        if (file := waiting.pop(name, None)) is not None:
            for needed in file.dependency:
                add(needed)
            pool.Add(file)

    for name in list(waiting):
        add(name)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(channel.schema_name))


def _plain(message: Any, unset_depth: int) -> SimpleNamespace:
    """An unset message reads as its defaults, two levels deep: types can be recursive."""
    fields: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        is_list = hasattr(value, "__len__") and not isinstance(value, (str, bytes))
        if field.message_type is None:
            named = field.enum_type.values_by_number.get(value) if field.enum_type and not is_list else None
            fields[field.name] = list(value) if is_list else named.name if named else value
        elif field.message_type.GetOptions().map_entry:
            pairs = ((str(key), item) for key, item in value.items())
            plain = {key: _plain(item, 0) if hasattr(item, "DESCRIPTOR") else item for key, item in pairs}
            fields[field.name] = _object(plain)
        elif is_list:
            fields[field.name] = [_plain(item, 0) for item in value]
        elif message.HasField(field.name):
            fields[field.name] = _plain(value, 0)
        elif unset_depth < 2 and field.containing_oneof is None:
            fields[field.name] = _plain(value, unset_depth + 1)
    return _object(fields)


def _object(fields: dict[str, Any]) -> SimpleNamespace:
    made = SimpleNamespace()
    vars(made).update(fields)
    return made


def _json(data: bytes) -> Any:
    message = json.loads(data, object_hook=_object)
    return message if isinstance(message, SimpleNamespace) else SimpleNamespace(value=message)
