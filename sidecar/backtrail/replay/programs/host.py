"""The child process that holds a Python program, and speaks JSON lines for it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from backtrail.model.errors import ReplayError
from backtrail.replay.loading import described, load_callable
from backtrail.replay.programs.values import plain, python_line, read_line

_METHODS = {"message": "on_message", "timer": "on_timer", "state": "on_state"}


class Fields(dict[str, Any]):
    """A message, read as `message.linear.x` or `message["linear"]["x"]`. A field named `values` beats the method."""

    def __getattribute__(self, name: str) -> Any:
        return self[name] if name in self else super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the message has no field `{name}`, only {', '.join(self)}")

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def main(file: str, name: str) -> None:
    path = Path(file)
    # The program's own prints go to standard error, and its input() cannot take an event.
    events, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    handlers: Callable[[str], Callable[..., Any]] | None = None
    for line in events:
        event = read_line(line, Fields)
        try:
            if handlers is None:
                handlers, answer = _start(path, name, event["parameters"]), python_line([])
            else:
                answer = python_line(_outputs(handlers(event["type"])(*_arguments(event))))
        except ReplayError as error:
            answer = python_line({"error": str(error)})
        except (Exception, SystemExit) as error:
            answer = python_line({"error": described(error, path)})
        answers.write(answer)
        answers.flush()
    # A thread that the program left running must not keep the process alive.
    sys.stdout.flush()
    os._exit(0)


def _start(path: Path, name: str, parameters: Fields) -> Callable[[str], Callable[..., Any]]:
    """What to call for each type of event. A function takes them all."""
    loaded = load_callable(path, name)
    sys.path.insert(0, str(path.parent))
    arguments = {key: parameters[key] for key in parameters}
    if not isinstance(loaded, type):
        function = partial(loaded, **arguments)
        return lambda kind: (lambda timer, time_ns: function(timer, None, time_ns)) if kind == "timer" else function
    program = loaded(**arguments)

    def method(kind: str) -> Any:
        if not hasattr(program, _METHODS[kind]):
            raise ReplayError(f"{name} has no method `{_METHODS[kind]}`")
        return getattr(program, _METHODS[kind])

    return method


def _arguments(event: Fields) -> tuple[Any, ...]:
    if event["type"] == "timer":
        return event["name"], event["time_ns"]
    return event["topic"], event["message"], event["time_ns"]


def _outputs(returned: Any) -> list[dict[str, Any]]:
    if returned is None:
        return []
    pairs = [(topic, returned[topic]) for topic in returned] if isinstance(returned, Mapping) else returned
    is_pairs = hasattr(pairs, "__iter__") and not isinstance(pairs, str)
    pairs = list(pairs) if is_pairs else []
    if not is_pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ReplayError(f"it returned {returned!r:.60}, and not None, {{topic: message}} or (topic, message) pairs")
    return [{"topic": topic, "message": plain(message)} for topic, message in pairs]
