"""Two simple attributions to compare with. They read with the Python `mcap` and `rosbags`, and never see the truth.

Neither can refuse, so each trusts its first lead.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from numpy.typing import NDArray

from causes.scoring import Row
from causes.world import World
from causes.writing import ROS

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Stream:
    """One decision topic in one run, up to the failure. Text is one column for each value, 1 where it holds."""

    times_ns: NDArray[np.int64]
    columns: dict[str, Numbers]


@dataclass(frozen=True)
class Recording:
    streams: dict[str, Stream]
    outcome_ns: int | None


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(value, str):
        yield f"{path}={value}", 1.0
    elif isinstance(value, (bool, int, float)):
        yield path, float(value)
    elif dataclasses.is_dataclass(value):
        for name, part in vars(value).items():
            if name not in ("header", "stamp", "layout", "name", "__msgtype__"):
                yield from leaves(part, f"{path}.{name}")
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from leaves(part, f"{path}[{index}]")
    else:
        for index, part in enumerate(value.tolist()):
            yield f"{path}[{index}]", part


def read(world: World, path: Path, seed: int) -> Recording:
    times: dict[str, list[int]] = defaultdict(list)
    rows: dict[str, list[dict[str, float]]] = defaultdict(list)
    outcome_ns, outcome = None, world.topic(world.outcome[0], seed)
    decisions = [world.topic(name, seed) for name in world.decisions]
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file).iter_messages([*decisions, outcome]):
            assert schema
            row = dict(leaves(ROS.deserialize_cdr(message.data, schema.name)))
            if channel.topic != outcome:
                times[channel.topic].append(message.log_time)
                rows[channel.topic].append(row)
            elif row[".data"]:
                outcome_ns = message.log_time
                break
    streams = {}
    for topic, seen in rows.items():
        columns = {name: np.nan_to_num([row.get(name, 0.0) for row in seen]) for name in set().union(*seen)}
        streams[topic] = Stream(np.array(times[topic]), columns)
    return Recording(streams, outcome_ns)


def incident(outcome_ns: int, leads: Sequence[tuple[float, str, int]]) -> Row:
    """From each topic's strength, name and time."""
    bindings = [{"topic": topic, "time_ns": at, "confidence": 1.0} for _, topic, at in sorted(leads, reverse=True)]
    return {"outcome": {"time_ns": outcome_ns}, "bindings": bindings, "status": "trusted"}


def latest_decision(world: World, recordings: Sequence[Recording]) -> list[Row]:
    """Each topic's last message in the window, the latest first."""
    incidents = []
    for recording in recordings:
        if (outcome_ns := recording.outcome_ns) is not None:
            last = {topic: int(stream.times_ns[-1]) - outcome_ns for topic, stream in recording.streams.items()}
            leads = [(ago, topic, outcome_ns + ago) for topic, ago in last.items() if -ago < world.window_s * 1e9]
            incidents.append(incident(outcome_ns, leads))
    return incidents


def features(stream: Stream, end_ns: int | None) -> Iterator[tuple[str, NDArray[np.int64], Numbers]]:
    """Each field's value, its step from the last message, and each silence, which is timed at its middle."""
    for name, values in stream.columns.items():
        yield name, stream.times_ns, values
        yield f"step of {name}", stream.times_ns[1:], np.diff(values)
    edges = stream.times_ns if end_ns is None else np.append(stream.times_ns, end_ns)
    gaps = np.diff(edges)
    # The last silence is cut short by the failure, so only its being long means anything.
    if end_ns is not None and len(gaps) > 1 and gaps[-1] < gaps[:-1].mean():
        gaps = gaps[:-1]
    yield "silence", edges[: len(gaps)] + gaps // 2, gaps / 1e9


def largest_anomaly(world: World, recordings: Sequence[Recording]) -> list[Row]:
    """Each topic's largest z-score in the window, against all running outside the windows of all the runs."""
    window_ns = round(world.window_s * 1e9)
    sums: dict[tuple[str, str], Numbers] = defaultdict(lambda: np.zeros(2))
    counts: dict[str, int] = defaultdict(int)
    for recording in recordings:
        opens_ns = recording.outcome_ns - window_ns if recording.outcome_ns else 2**63 - 1
        for topic, stream in recording.streams.items():
            early = stream.times_ns < opens_ns
            counts[topic] += int(early.sum())
            counts[f"{topic} silence"] += max(0, int(early.sum()) - 1)
            normal = Stream(stream.times_ns[early], {name: values[early] for name, values in stream.columns.items()})
            for name, _, values in features(normal, None):
                sums[topic, name] += (values.sum(), (values**2).sum())
    incidents = []
    for recording in recordings:
        if (outcome_ns := recording.outcome_ns) is None:
            continue
        leads = []
        for topic, stream in recording.streams.items():
            peaks = []
            for name, times_ns, values in features(stream, outcome_ns):
                count = counts[f"{topic} silence" if name == "silence" else topic]
                inside = times_ns >= outcome_ns - window_ns
                if count > 1 and inside.any():
                    mean, square = sums[topic, name] / count
                    z = np.abs(values[inside] - mean) / max(1e-3 * abs(mean), 1e-6, max(0, square - mean**2) ** 0.5)
                    peaks.append((float(z.max()), topic, int(times_ns[inside][z.argmax()])))
            leads += sorted(peaks)[-1:]
        incidents.append(incident(outcome_ns, leads))
    return incidents


RIVALS = {"latest decision": latest_decision, "largest anomaly": largest_anomaly}
