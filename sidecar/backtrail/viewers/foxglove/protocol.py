"""The frames of the Foxglove WebSocket protocol that a read-only server needs. Both subprotocols share them."""

from __future__ import annotations

import base64
import json
import struct
from dataclasses import dataclass
from typing import Any

from backtrail.doors.bodies import json_object
from backtrail.model.errors import UsageError
from backtrail.recordings.pieces import Channel

SUBPROTOCOLS = ("foxglove.sdk.v1", "foxglove.websocket.v1")
WARNING, ERROR = 1, 2

_MESSAGE, _TIME, _RESPONSE = 1, 2, 3
_CALL = 2
_CALL_HEAD = struct.Struct("<BIII")
_MOST_ID = 2**32 - 1
_READ_ONLY = "Backtrail offers only subscriptions and its own services. Nothing that a viewer sends reaches the robot."
_NOT_PROTOCOL = "A request is not of the Foxglove WebSocket protocol, and was ignored."


@dataclass(frozen=True)
class Subscribe:
    pairs: list[tuple[int, int]]
    """The viewer's id for each subscription, and the channel's."""


@dataclass(frozen=True)
class Unsubscribe:
    ids: list[int]


@dataclass(frozen=True)
class Call:
    service_id: int
    id: int
    encoding: bytes
    body: bytes


def request(frame: str | bytes) -> Subscribe | Unsubscribe | Call:
    """Raises `UsageError` for anything else, with one of two fixed sentences."""
    if isinstance(frame, bytes):
        if frame[:1] != bytes([_CALL]):
            raise UsageError(_READ_ONLY)
        if len(frame) < _CALL_HEAD.size:
            raise UsageError(_NOT_PROTOCOL)
        _, service_id, call_id, length = _CALL_HEAD.unpack_from(frame)
        rest = frame[_CALL_HEAD.size :]
        return Call(service_id, call_id, rest[:length], rest[length:])
    try:
        document = json_object(frame.encode())
        if document["op"] == "subscribe":
            return Subscribe([(_id(each["id"]), _id(each["channelId"])) for each in document["subscriptions"]])
        if document["op"] == "unsubscribe":
            return Unsubscribe([_id(each) for each in document["subscriptionIds"]])
    except (KeyError, TypeError, UsageError):
        raise UsageError(_NOT_PROTOCOL) from None
    raise UsageError(_READ_ONLY)


def _id(value: object) -> int:
    if type(value) is not int or not 0 <= value <= _MOST_ID:
        raise TypeError
    return value


def _text(op: str, **fields: Any) -> str:
    return json.dumps({"op": op, **fields}, separators=(",", ":"))


def server_info(name: str, session_id: str) -> str:
    offers = {"capabilities": ["services", "time"], "supportedEncodings": ["json"]}
    return _text("serverInfo", name=name, sessionId=session_id, metadata={}, **offers)


def status(level: int, message: str) -> str:
    return _text("status", level=level, message=message)


def advertise(channels: list[tuple[int, Channel]]) -> str:
    return _text("advertise", channels=[_described(number, channel) for number, channel in channels])


def _described(number: int, channel: Channel) -> dict[str, Any]:
    is_binary = channel.schema_encoding in ("protobuf", "flatbuffer")
    return {
        "id": number,
        "topic": channel.topic,
        "encoding": channel.message_encoding,
        "schemaName": channel.schema_name,
        "schema": (base64.b64encode(channel.schema) if is_binary else channel.schema).decode(errors="replace"),
        **({"schemaEncoding": channel.schema_encoding} if channel.schema_encoding else {}),
    }


def unadvertise(numbers: list[int]) -> str:
    return _text("unadvertise", channelIds=numbers)


def advertise_services(services: list[dict[str, Any]]) -> str:
    return _text("advertiseServices", services=services)


def message(subscription_id: int, time_ns: int, data: bytes) -> bytes:
    return struct.pack("<BIQ", _MESSAGE, subscription_id, max(time_ns, 0)) + data


def time(time_ns: int) -> bytes:
    return struct.pack("<BQ", _TIME, max(time_ns, 0))


def response(call: Call, body: str) -> bytes:
    return _CALL_HEAD.pack(_RESPONSE, call.service_id, call.id, len(b"json")) + b"json" + body.encode()


def failure(call: Call, sentence: str) -> str:
    return _text("serviceCallFailure", serviceId=call.service_id, callId=call.id, message=sentence)
