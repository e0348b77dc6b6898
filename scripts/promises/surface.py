"""The public surface, one promise a line. A later release may add lines, and may not lose one."""

from __future__ import annotations

import argparse
import inspect
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import Descriptor, EnumDescriptor

from backtrail.api.http.routes import ROUTES
from backtrail.cli.arguments import parser
from backtrail.model import v1
from backtrail.viewers.foxglove.services import SERVICES

_HEADER = Path(__file__).parents[2] / "rust_core/agent/include/backtrail.h"


def surface() -> list[str]:
    routes = (f"http {route.method} {route.path}" for route in ROUTES)
    services = (f"viewer {service.name}" for service in SERVICES)
    return sorted(
        {*_python("backtrail"), *_python("backtrail_guest"), *_commands(), *routes, *services, *_proto(), *_c()}
    )


def _python(package: str) -> Iterator[str]:
    module = import_module(package)
    for name in module.__all__:
        value, full = getattr(module, name), f"python {package}.{name}"
        yield full
        if inspect.isfunction(value):
            yield from _parameters(full, value)
        elif inspect.isclass(value) and issubclass(value, Exception):
            yield from (f"{full} is {base.__name__}" for base in value.__mro__[1:-3])
        elif inspect.isclass(value) and not hasattr(value, "DESCRIPTOR"):
            yield from _parameters(full, value)
            yield from (f"{full}.{each.name}" for each in (fields(value) if is_dataclass(value) else ()))
            for member, attribute in inspect.getmembers(value):
                if not member.startswith("_"):
                    yield f"{full}.{member}"
                    yield from _parameters(f"{full}.{member}", attribute) if callable(attribute) else ()


def _parameters(full: str, function: Any) -> Iterator[str]:
    if is_dataclass(function):
        return
    named = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(named):
        if not each.name.startswith("_"):
            yield f"{full}({each.name}{'' if each.kind == each.KEYWORD_ONLY else f' at {place}'})"


def _commands() -> Iterator[str]:
    (commands,) = (action for action in parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        yield f"command {name}"
        for action in command._actions:
            if action.dest not in ("help", "workspace"):
                yield from (f"command {name} {flag}" for flag in action.option_strings)
                yield from (" ".join(["command", name, *action.option_strings[:1], c]) for c in action.choices or ())


def _proto() -> Iterator[str]:
    for module in pkgutil.iter_modules(v1.__path__):
        if module.name.endswith("_pb2"):
            file = import_module(f"{v1.__name__}.{module.name}").DESCRIPTOR
            for kind in (*file.message_types_by_name.values(), *file.enum_types_by_name.values()):
                yield from _kind(kind)
            for service in file.services_by_name.values():
                for rpc in service.methods:
                    takes = "stream " * rpc.client_streaming + rpc.input_type.name
                    yield f"rpc {rpc.name}({takes}) {'stream ' * rpc.server_streaming}{rpc.output_type.name}"


def _kind(kind: Any) -> Iterator[str]:
    name = kind.full_name.removeprefix("backtrail.v1.")
    if isinstance(kind, EnumDescriptor):
        yield from (f"proto {name}.{value.name} = {value.number}" for value in kind.values)
        return
    assert isinstance(kind, Descriptor)
    for field in kind.fields:
        held = field.message_type or field.enum_type
        of = held.name if held else f"type {field.type}"
        yield f"proto {name}.{field.name} = {field.number}, {'repeated ' * field.is_repeated}{of}"
    for inner in (*kind.nested_types, *kind.enum_types):
        yield from _kind(inner)


def _c() -> Iterator[str]:
    code = re.sub(r"/\*.*?\*/", "", _HEADER.read_text(encoding="utf-8"), flags=re.DOTALL)
    for declared in re.findall(r"^\w[^;{}#]*\bbacktrail_\w+\([^;{}]*\);", code, re.MULTILINE):
        yield f"c {' '.join(declared.split())}"
