"""What changed between a good run and one that failed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from backtrail.model.toml_lines import tomllib
from backtrail.model.v1.incident_pb2 import Identity
from backtrail.model.v1.memory_pb2 import SetupChange

_MOST_CHARACTERS = 200
_NAMES = ("policy_version", "model_hash", "site")
_IDENTITY = {field.name for field in Identity.DESCRIPTOR.fields}


class Setup(NamedTuple):
    config_text: str
    parameters: Mapping[str, str]


def identity(config_text: str) -> Identity:
    """As far as robot types, versions and sites go."""
    config = _parsed(config_text)
    return Identity(**{name: value for name in (*_NAMES, "embodiment") if isinstance(value := config.get(name), str)})


def changes(good: Setup, failed: Setup, ran: Identity, before_good: Mapping[str, str]) -> Iterator[SetupChange]:
    """`ran` is the incident's. `before_good` has the parameters of the good run before that one."""
    was, configured = identity(good.config_text), identity(failed.config_text)
    for name in _NAMES:
        before, after = getattr(was, name), getattr(ran, name)
        # What only a decision log gave is not known of the good run.
        if good.config_text and before != after and (before or getattr(configured, name)):
            yield SetupChange(kind=name, before=before, after=after)

    # A run logs the last value of some parameters, and says nothing of the others.
    moved = [name for name, value in failed.parameters.items() if good.parameters.get(name) != value]
    # One that also differs between good runs, such as a flight counter, comes last.
    restless = {name for name in moved if name in before_good and before_good[name] != good.parameters.get(name)}
    for name in sorted(moved, key=lambda name: (name in restless, name not in good.parameters, name)):
        yield _change("parameter", name, good.parameters, failed.parameters)

    if good.config_text and failed.config_text:
        old, new = (dict(_settings(_parsed(each.config_text), "")) for each in (good, failed))
        names = (name for name in {**old, **new} if old.get(name) != new.get(name) and name not in _IDENTITY)
        yield from (_change("config", name, old, new) for name in names)


def _change(kind: str, name: str, old: Mapping[str, str], new: Mapping[str, str]) -> SetupChange:
    before, after = (values.get(name, "")[:_MOST_CHARACTERS] for values in (old, new))
    return SetupChange(kind=kind, name=name[:_MOST_CHARACTERS], before=before, after=after)


def _parsed(config_text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(config_text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError):
        # It came in someone's clip, or is in a newer TOML than this Python reads.
        return {}


def _settings(table: Mapping[str, Any], place: str) -> Iterator[tuple[str, str]]:
    """Each value by its path, such as `outcomes[/bumper].when`."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{place}{key}.")
        elif isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
            seen: list[str] = []
            for entry in value:
                seen.append(label := str(entry.get("name") or entry.get("topic") or entry.get("preset") or ""))
                again = f" #{seen.count(label)}" if seen.count(label) > 1 else ""
                yield from _settings(entry, f"{place}{key}[{label}{again}].")
        else:
            yield f"{place}{key}", str(value).lower() if isinstance(value, bool) else str(value)
