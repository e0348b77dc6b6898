"""A run as an MCAP file, on the adapter's own topics."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mcap.writer import Writer

from backtrail.model.errors import WorkspaceError
from backtrail.replay.adapter import Place
from backtrail.replay.robot import Robot
from backtrail.replay.tape import Numbers, Run, Tape

MARGIN = Place("/backtrail/replay/margin", "value")
STATE = Place("/backtrail/replay/state", "values")
# Within one step, in the order in which each follows from the last.
_ORDER = ("parameters", "command", "observation", "action")
_PARAMETERS_EVERY = 10


class Written(NamedTuple):
    time_ns: int
    topic: str
    schema: tuple[str, str, bytes] | None
    """Name, encoding and data. With none, the message is JSON."""
    data: bytes


def write_run(
    path: Path,
    robot: Robot,
    run: Tape,
    *,
    bodies: bool = True,
    margin: Place = MARGIN,
    metadata: Mapping[str, str] | None = None,
    also: Iterable[Written] = (),
) -> None:
    """`bodies` adds what a 3D view needs. A tape that physics did not make has neither that nor a margin."""
    messages = [*numbers(robot, run, margin), *also]
    if bodies and isinstance(run, Run) and run.state.shape[1]:
        from backtrail.replay.bodies import drawn

        messages += (Written(*each) for each in drawn(robot, run))
    write_messages(path, messages, metadata)


def write_messages(path: Path, messages: Iterable[Written], metadata: Mapping[str, str] | None = None) -> None:
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            writer, channels = Writer(file), {}
            writer.start(library="backtrail")
            for time_ns, topic, schema, data in sorted(messages, key=lambda message: message.time_ns):
                if topic not in channels:
                    described = schema or (
                        topic.strip("/"),
                        "jsonschema",
                        json.dumps(_schema(json.loads(data))).encode(),
                    )
                    encoding = "json" if described[1] == "jsonschema" else described[1]
                    channels[topic] = writer.register_channel(topic, encoding, writer.register_schema(*described))
                writer.add_message(channels[topic], time_ns, data, time_ns)
            if metadata:
                writer.add_metadata("backtrail.replay", dict(metadata))
            writer.finish()
        draft.replace(path)
    except OSError as error:
        raise WorkspaceError(f"{path} cannot be written: {error.strerror}. Free some space.") from None


def numbers(robot: Robot, run: Tape, margin: Place = MARGIN) -> Iterator[Written]:
    """A topic that carries several parts is sent once a step, with the last of them."""
    columns: defaultdict[str, dict[str, Numbers]] = defaultdict(dict)
    rank: dict[str, int] = {}
    state = robot.adapter.state[0] if len(robot.adapter.state) == 1 else STATE
    if run.state.shape[1]:
        columns[state.topic][state.field], rank[state.topic] = run.state, 0
    if isinstance(run, Run):
        columns[margin.topic][margin.field], rank[margin.topic] = run.margin, 0
    for order, part in enumerate(_ORDER, 1):
        for place, column in zip(robot.places[part], getattr(run, part).T, strict=True):
            if place.topic:
                columns[place.topic][place.field], rank[place.topic] = column, order
    for topic, fields in columns.items():
        times = (run.time_ns + rank[topic] * (robot.adapter.period // 100)).tolist()
        paths, rows = [_steps(name) for name in fields], list(zip(*(c.tolist() for c in fields.values()), strict=True))
        for step, row in enumerate(rows):
            # Also just before a change, so that a plot's line does not slope toward it.
            if rank[topic] != 1 or step % _PARAMETERS_EVERY == 0 or len({*rows[step - 1 : step + 2]}) > 1:
                yield Written(times[step], topic, None, json.dumps(_nested(paths, row), separators=(",", ":")).encode())


def _steps(field: str) -> list[str | int]:
    return [int(index) if index else name for name, index in re.findall(r"([^.\[\]]+)|\[(\d+)\]", field)]


def _nested(paths: Sequence[Sequence[str | int]], row: Sequence[Any]) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    for path, value in zip(paths, row, strict=True):
        at: Any = whole
        for step, following in zip(path, [*path[1:], None], strict=True):
            if isinstance(step, int):
                at += [None] * (step + 1 - len(at))
            if following is None:
                at[step] = None if isinstance(value, float) and not np.isfinite(value) else value
            elif (at[step] if isinstance(step, int) else at.get(step)) is None:
                at[step] = [] if isinstance(following, int) else {}
            at = at[step]
    return whole


def _schema(value: object) -> dict[str, Any]:
    if isinstance(value, dict):
        return {"type": "object", "properties": {name: _schema(each) for name, each in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": _schema(value[-1] if value else 0.0)}
    return {"type": {bool: "boolean", str: "string"}.get(type(value), "number")}
