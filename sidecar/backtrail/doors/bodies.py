"""Reads the contract's messages from JSON, protobuf or a query, and refuses what it would have to guess at."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar, cast

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import DecodeError, Message

from backtrail.model.errors import UsageError

MAX_NESTING = 32

_M = TypeVar("_M", bound=Message)
_BASE64 = re.compile(r"[\w+/-]*={0,2}", re.ASCII)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_TOO_DEEP = f"The body is nested more than {MAX_NESTING} deep. No request needs that; check what was sent."


def json_object(body: bytes | bytearray) -> dict[str, Any]:
    """No body at all, and `null`, are an empty object."""
    try:
        document = json.loads(body.decode("utf-8-sig").strip() or "null", object_pairs_hook=_without_repeats)
    except RecursionError:
        raise UsageError(_TOO_DEEP) from None
    except UnicodeDecodeError as error:
        raise UsageError(f"The body is not UTF-8, at byte {error.start}. Send a JSON object; see /docs.") from None
    except ValueError as error:
        raise UsageError(f"The body is not JSON: {error}. Send a JSON object; see /docs.") from None
    if not isinstance(document, dict | None):
        raise UsageError("The body is JSON, but not an object. Send {...}; see /docs.")
    level: list[Any] = [document or {}]
    for _ in range(MAX_NESTING):
        members = (member for each in level for member in (each.values() if isinstance(each, dict) else each))
        level = [member for member in members if isinstance(member, dict | list)]
    if level:
        raise UsageError(_TOO_DEEP)
    return document or {}


def from_json(body: bytes | bytearray, kind: type[_M]) -> _M:
    return _parse(json_object(body), kind, "field")


def from_protobuf(body: bytes | bytearray, kind: type[_M]) -> _M:
    try:
        return kind.FromString(bytes(body))
    except (DecodeError, ValueError):
        raise UsageError(
            f"The body is not a protobuf {kind.DESCRIPTOR.full_name}. Send one, or JSON as application/json."
        ) from None


def from_query(pairs: Iterable[tuple[str, str]], kind: type[_M]) -> _M:
    """An empty value is no value, and an enum may be a word such as needs_review."""
    document: dict[str, Any] = {name: text or None for name, text in _without_repeats(pairs).items()}
    for field in descriptor_of(kind).fields:
        if field.enum_type and (text := document.get(field.name)):
            words = enum_words(field.enum_type)
            word = re.sub("[- ]", "_", text.strip().lower()).removeprefix(f"{field.name}_")
            if word not in words:
                raise UsageError(f"{text!r} is no {field.name}. Give one of {', '.join(words)}.")
            document[field.name] = words[word]
        elif field.type == field.TYPE_BOOL and (text := document.get(field.name)):
            if text.lower() not in _BOOLEANS:
                raise UsageError(f"{field.name} is {text!r}. Give true or false.")
            document[field.name] = _BOOLEANS[text.lower()]
    return _parse(document, kind, "parameter")


def query_on_post(path: str) -> UsageError:
    return UsageError(f"{path} takes no query parameters. Put them in a JSON body; see /docs.")


def descriptor_of(kind: type[Message]) -> Descriptor:
    return cast(Descriptor, kind.DESCRIPTOR)  # the stubs give its C twin a type of its own


def enum_words(enum: EnumDescriptor) -> dict[str, str]:
    """Each value's name, by its word. The zero value gives the prefix that they share."""
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.name for value in enum.values if value.number}


def is_repeated(field: FieldDescriptor) -> bool:
    either: Any = field  # protobuf 7 has only `is_repeated`, and 5 only `label`
    return bool(either.is_repeated if hasattr(either, "is_repeated") else either.label == either.LABEL_REPEATED)


def _without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise UsageError(f"{name!r} is given twice. Keep one.")
        members[name] = value
    return members


def _parse(document: dict[str, Any], kind: type[_M], noun: str) -> _M:
    message = kind()
    _check(document, descriptor_of(kind), "", noun)
    try:
        return json_format.ParseDict(document, message)
    except (json_format.ParseError, ValueError, OverflowError) as error:
        cause = re.sub(r"^(?:Failed to parse \w+ field: )+(?=Failed)", "", str(error)).rstrip(".")
        raise UsageError(f"{cause}. /docs gives each {noun}'s type.") from None


def _check(document: dict[str, Any], descriptor: Descriptor, place: str, noun: str) -> None:
    """What json_format words badly or lets through: unknown names, [] for a message, and damaged base64."""
    for name, given in document.items():
        field = name.isascii() and name.isidentifier() and _field(descriptor, name)
        if not field:
            raise UsageError(f"{place + name!r} is no {noun} of {descriptor.name}. {_way_out(name, descriptor)}")
        if field.name != name and field.name in document:
            raise UsageError(f"{place + name!r} is also given as {field.name!r}. Keep one.")
        if given is None:
            continue
        repeated = is_repeated(field)
        if repeated != isinstance(given, list):
            raise UsageError(f"{place + name!r} must {'be' if repeated else 'not be'} a list; see /docs.")
        for index, value in enumerate(given if repeated else [given]):
            where = f"{place}{name}[{index}]" if repeated else place + name
            if field.message_type:
                if not isinstance(value, dict):
                    raise UsageError(f"{where!r} must be an object, a {field.message_type.name}; see /docs.")
                _check(value, field.message_type, where + ".", noun)
            elif field.type == field.TYPE_BYTES and not (isinstance(value, str) and _BASE64.fullmatch(value)):
                raise UsageError(f"{where!r} holds bytes. Give them in base64, on one line.")
            elif field.type == field.TYPE_STRING and not isinstance(value, str):
                raise UsageError(f"{where!r} holds text. Give it as one JSON string, in quotes.")


def _field(descriptor: Descriptor, name: str) -> FieldDescriptor | None:
    return descriptor.fields_by_name.get(name) or descriptor.fields_by_camelcase_name.get(name)


def _way_out(name: str, descriptor: Descriptor) -> str:
    for field in descriptor.fields:
        if field.message_type and name in list(field.message_type.fields_by_name):
            return f"It belongs inside {field.name!r}."
    nearest = difflib.get_close_matches(name[:100], list(descriptor.fields_by_name), 1, 0)
    return f"The nearest is {nearest[0]!r}." if nearest else "Leave it out."
