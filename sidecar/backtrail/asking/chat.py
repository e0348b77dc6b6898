"""One conversation with a model, whoever serves it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

UNREACHABLE = "There was no connection. Check that it is running, and `url` under [ask]."
FOREIGN = "What it sent back is not a model's answer. Check `provider` and `url` under [ask]."


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Mapping[str, str]
    """Each is optional text, with its description."""

    def schema(self) -> dict[str, Any]:
        properties = {name: {"type": "string", "description": said} for name, said in self.parameters.items()}
        return {"type": "object", "properties": properties}


class Call(NamedTuple):
    id: str
    name: str
    arguments: object


class Turn(NamedTuple):
    text: str
    calls: list[Call]
    is_cut_short: bool


class ModelError(Exception):
    """A sentence that holds no secret."""


class Chat(Protocol):
    def say(self, text: str) -> None: ...
    def give(self, results: Sequence[tuple[Call, str]]) -> None: ...
    def turn(self, *, may_look_up: bool) -> Turn: ...
    def close(self) -> None: ...


def refusal(status: int, body: object, key: str) -> ModelError:
    """A provider's words about a key repeat part of it, so those are never passed on."""
    if status in (401, 403):
        return ModelError(f"It refused the key (HTTP {status}). Check `key` under [ask].")
    error = body.get("error", body) if isinstance(body, dict) else None
    said = str(error.get("message", "")) if isinstance(error, dict) else ""
    said = " ".join(said.replace(key, "...").split())[:300].rstrip(".")
    advice = "Try again later" if status == 429 or status >= 500 else "Check `model`, `url` and `tools` under [ask]"
    return ModelError(f"It answered HTTP {status}{f': {said}' if said else ''}. {advice}.")
