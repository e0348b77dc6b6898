"""A TOML file as a checked model. An error names the line and never repeats a value, which could be a secret."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from backtrail.model.errors import ConfigError
from backtrail.model.toml_lines import Place, line_of, tomllib
from backtrail.model.toml_values import KeyValueError
from backtrail.model.typed_text import read_settings

T = TypeVar("T")

_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")
_WANTED = {
    "string": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    **dict.fromkeys(("tuple", "list"), "a list, such as [a, b]"),
    **dict.fromkeys(("dataclass", "model", "dict"), "a table"),
}


def read_toml(path: Path, model: type[T]) -> T:
    """`model` is a dataclass built on `toml_values.Section`, or a pydantic model that forbids extra keys."""
    return parse_toml(read_settings(path), model, str(path), path.absolute().parent)


def parse_toml(text: str, model: type[T], name: str, folder: Path | None = None) -> T:
    from pydantic import TypeAdapter, ValidationError

    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise ConfigError(f"{name} is nested too deeply to be a config. Check the path.") from None
    except ValueError as error:
        raise _not_toml(text, name, str(error)) from None
    try:
        return TypeAdapter(model).validate_python(data, context={"folder": folder})
    except ValidationError as invalid:
        # A misspelt key is the likeliest reason for a missing one.
        fault = min(invalid.errors(include_input=False), key=lambda fault: fault["type"] not in _UNKNOWN)
    place, said = _explain(fault, model)
    raise error_at(text, name, place, said)


def error_at(text: str, name: str, place: Place, said: str) -> ConfigError:
    """For a fault that shows only later. `place` is the way to the key, such as ("alerts", 1, "url")."""
    return ConfigError(f"{name}, line {line_of(text, place)}: {said}{'' if said.endswith(('.', '?')) else '.'}")


def nearest(word: str, known: list[str]) -> str:
    """The end of a sentence about an unknown word."""
    close = difflib.get_close_matches(word.lower(), known, 1) or [
        name for name in known if word and word.lower() in name
    ]
    return f"did you mean `{close[0]}`?" if close else f"the known ones are {', '.join(known)}."


def _not_toml(text: str, name: str, cause: str) -> ConfigError:
    found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", cause)
    lines = text.rstrip("\n").split("\n")
    line = min(int(found[1]), len(lines)) if found and found[1] else len(lines)
    if re.search("[\u2018\u2019\u201c\u201d]", lines[line - 1]):
        advice = 'Use straight quotes (") in place of the curly ones.'
    elif lines[line - 1].lstrip().startswith("```"):
        advice = "Remove the ``` lines, which were copied with the example."
    elif "\\" in lines[line - 1]:
        advice = "Write a path with / or in 'single quotes'."
    else:
        advice = 'Write each key once, as key = "text", with text, durations and sizes in quotes.'
    return ConfigError(f"{name}, line {line}: this is not TOML: {cause[: found.start() if found else 80]}. {advice}")


def _explain(fault: Mapping[str, Any], model: type) -> tuple[Place, str]:
    place: Place = fault["loc"]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, KeyValueError):
        return (*place, *cause.place), str(cause)
    *parents, key = [part for part in place if isinstance(part, str)] or [""]
    title = f"[{'.'.join(parents)}]" if parents else "the file"
    if fault["type"] in _UNKNOWN:
        return place, f"unknown key `{key[:60]}` in {title}; {nearest(key, list(_fields(_at(model, place[:-1]))))}"
    if fault["type"] == "missing":
        return place, f"{title} needs `{key}`"
    if cause is not None:
        return place, f"`{key}` {cause}" if str(cause).startswith("must ") else str(cause)
    kind, _, trouble = fault["type"].partition("_")
    if kind in _WANTED and trouble in ("type", "parsing", "from_float"):
        return place, f"`{key}` must be {_WANTED[kind]}"
    return place, f"`{key}` " + re.sub(r"^\w+ should", "must", fault["msg"]).replace("'", '"')


def _fields(model: Any) -> dict[str, Any]:
    """The keys of a table, with their types. A union has those of all its members."""
    if isinstance(model, type) and dataclasses.is_dataclass(model):
        hints = get_type_hints(model)
        return {field.name: hints[field.name] for field in dataclasses.fields(model)}
    if hasattr(model, "model_fields"):
        return {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    return {key: kind for member in get_args(model) for key, kind in _fields(member).items()}


def _at(model: Any, place: Place) -> Any:
    for part in place:
        if get_origin(model) in (dict, Mapping):
            model = get_args(model)[1]
        elif isinstance(part, str):
            model = _fields(model).get(part, model)
    return model
