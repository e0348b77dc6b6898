"""One pair as frames at a steady rate. A frame holds what was known at its time, and nothing later."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backtrail.curation.features import Part, rooted
from backtrail.curation.layout import Column, Layout, MisfitError
from backtrail.curation.readings import STEPS_TOPIC, Said, Series, Times, Want, held
from backtrail.model.v1 import curation_pb2 as pb

EPISODES = Want(STEPS_TOPIC, ("episode_id",))
MAX_FRAMES = 1_000_000
STALE_S = 2
_SECOND_NS = 10**9
_NEVER = Series(np.empty(0, np.int64), np.empty(0), [])


@dataclass(frozen=True)
class Frames:
    pair: pb.Pair
    times_ns: Times
    features: dict[str, NDArray[Any]]
    """A row for each frame."""
    labels: dict[str, NDArray[Any]]
    """A value for each frame."""
    outside_bounds: set[str]
    """Features."""
    stale: set[str]
    """Topics whose value is held for longer than `STALE_S`, with no `max_age` to allow it."""

    @property
    def task(self) -> str:
        return self.pair.identity.task_id or "unnamed task"


def frames_of(
    pair: pb.Pair,
    layout: Layout,
    found: tuple[int, Mapping[Want, Said]],
    cameras: Sequence[tuple[Part, Times]],
    *,
    is_one_episode: bool,
) -> Frames:
    """`is_one_episode` leaves a pair out, in place of letting it run across logged episodes."""
    covered_ns, said = found
    columns = [column for feature in layout.features for column in feature.columns]
    series = {id(column): _series(column, said[column.part.want]) for column in columns}
    _check_widths(columns, said, pair)
    action_ns = series[id(columns[0])].times_ns
    end_ns = min(pair.end_ns, covered_ns)
    if not ((action_ns >= pair.start_ns) & (action_ns <= end_ns)).any():
        raise MisfitError(f"{columns[0].part.want.topic}, the action, said nothing during it.")
    if rooted(columns[0].part.want.topic) == STEPS_TOPIC:
        # A policy that has stopped is not still taking its last action.
        end_ns = int(action_ns[action_ns <= end_ns][-1])
    times_ns = _times(action_ns, pair.start_ns, end_ns, layout.fps)
    times_ns = _within_episode(pair, times_ns, said[EPISODES].series.get("episode_id"), is_one_episode)

    needed = [(column.part, series[id(column)].times_ns) for column in columns if not column.part.is_optional]
    times_ns, ages_ns, stale = _known(times_ns, [*needed, *cameras])
    features, outside = {}, set()
    for feature in layout.features:
        values = np.stack([_sampled(series[id(column)], times_ns) for column in feature.columns], axis=1)
        low, high, scale, offset = np.array([(c.low, c.high, c.scale, c.offset) for c in feature.columns]).T
        # A float32 that was set to its bound may lie a hair past it.
        if ((values < low - 1e-6 * np.abs(low)) | (values > high + 1e-6 * np.abs(high))).any():
            outside.add(feature.name)
        with np.errstate(over="ignore"):
            features[feature.name] = ((values - offset) / scale).astype(feature.dtype)
    return Frames(pair, times_ns, features, _labels(pair, times_ns, ages_ns, layout.fps), outside, stale)


def _series(column: Column, said: Said) -> Series:
    series = said.series.get(column.series)
    if series is not None and not series.labels:
        return series
    if column.part.is_optional:
        return _NEVER
    raise MisfitError(f"{column.part.want.topic} {said.problem or f'had not given `{column.series}` by its end.'}")


def _check_widths(columns: Sequence[Column], said: Mapping[Want, Said], pair: pb.Pair) -> None:
    """An action with more numbers than the first source's is another action, and cutting it would hide that."""
    action = [column for column in columns if column.part.name == columns[0].part.name]
    known = {(column.part.want, column.series) for column in action}
    for want in {column.part.want for column in action}:
        for name, series in said[want].series.items():
            inside = (series.times_ns >= pair.start_ns) & (series.times_ns <= pair.end_ns)
            if (want, name) not in known and not series.labels and np.isfinite(series.values[inside]).any():
                raise MisfitError(f"Its action has `{name}` on {want.topic}, which that of the first source lacks.")


def _times(action_ns: Times, start_ns: int, end_ns: int, fps: int) -> Times:
    """The actions' own times where they keep the rate, so that each is one frame. Else a grid that ends at the end."""
    period_ns = _SECOND_NS / fps
    if (count := int((end_ns - start_ns) / period_ns) + 1) > MAX_FRAMES:
        raise MisfitError(f"It would have {count:,} frames, over the limit of {MAX_FRAMES:,}. Lower `fps`.")
    own_ns = action_ns[(action_ns >= start_ns) & (action_ns <= end_ns)]
    gaps = np.diff(own_ns) / period_ns
    is_steady = gaps.size and (np.abs(gaps - 1) < 0.5).all() and abs(gaps.sum() - gaps.size) < 0.5 + 0.03 * gaps.size
    starts_in_time = own_ns[0] == action_ns[0] or own_ns[0] - start_ns < 1.5 * period_ns
    if is_steady and starts_in_time and end_ns - own_ns[-1] < 1.5 * period_ns:
        return own_ns
    return end_ns - np.arange(count - 1, -1, -1, dtype=np.int64) * _SECOND_NS // fps


def _within_episode(pair: pb.Pair, times_ns: Times, episodes: Series | None, is_strict: bool) -> Times:
    """A policy's episodes have a reset between them, which no frame should seem to lead into."""
    wanted = pair.identity.episode_id
    if episodes is None or wanted not in episodes.labels or pair.basis == pb.BASIS_HEARTBEATS:
        return times_ns
    codes = [code for code, label in enumerate(episodes.labels) if label == wanted]
    own_ns: Times = times_ns[np.isin(_sampled(episodes, times_ns), codes)]
    holds_decision = own_ns.size and (not pair.topic or own_ns[0] <= pair.decision_end_ns)
    if is_strict and not (holds_decision and (np.diff(np.searchsorted(times_ns, own_ns)) == 1).all()):
        raise MisfitError(f"It does not lie within the episode {wanted!r}, and the spec splits by episode.")
    return times_ns[(times_ns >= own_ns[0]) & (times_ns <= own_ns[-1])] if holds_decision else times_ns


def _known(times_ns: Times, needed: Sequence[tuple[Part, Times]]) -> tuple[Times, Times, set[str]]:
    """The frames at which everything has a value, the age of each one's oldest value, and the stale topics."""
    oldest_ns, stale = np.zeros(len(times_ns), np.int64), set()
    lacking: list[tuple[Part, NDArray[np.bool_]]] = []
    for part, said_ns in needed:
        rows = held(said_ns, times_ns)
        ages_ns = times_ns - said_ns[rows] if said_ns.size else np.zeros_like(times_ns)
        lacking.append((part, (rows < 0) | (ages_ns > (np.inf if part.max_age_ns is None else part.max_age_ns))))
        oldest_ns = np.maximum(oldest_ns, ages_ns)
        if part.max_age_ns is None and (ages_ns > STALE_S * _SECOND_NS).any():
            stale.add(part.want.topic)
    whole = np.flatnonzero(~np.any([lacks for _, lacks in lacking], axis=0))
    kept = slice(whole[0], whole[-1] + 1) if whole.size else slice(None)
    for part, lacks in lacking:
        if lacks[kept].any():
            limit = "" if part.max_age_ns is None else " within its `max_age`"
            raise MisfitError(
                f"{part.want.topic} has no value{limit} for {lacks.sum():,} of its {lacks.size:,} frames."
            )
    return times_ns[kept], oldest_ns[kept], stale


def _sampled(series: Series, times_ns: Times) -> NDArray[np.float64]:
    rows = held(series.times_ns, times_ns)
    return np.where(rows >= 0, series.values[rows], np.nan) if series.values.size else np.full(len(times_ns), np.nan)


def _labels(pair: pb.Pair, times_ns: Times, ages_ns: Times, fps: int) -> dict[str, NDArray[Any]]:
    period_ns, is_failure = _SECOND_NS // fps, pair.label == pb.LABEL_FAILURE
    decided = (times_ns >= pair.decision_ns) & (times_ns <= pair.decision_end_ns)
    if not decided.any():
        # A span that falls between two frames shows in the next one.
        after = np.flatnonzero(times_ns >= pair.decision_ns)
        if after.size and times_ns[after[0]] - pair.decision_end_ns < 2 * period_ns:
            decided[after[0]] = True
        elif is_failure:
            raise MisfitError("The source does not have every feature at the time of its decision.")
    # A pair that was cut short, or is only a stretch of heartbeats, ends without its outcome.
    is_whole = pair.basis != pb.BASIS_HEARTBEATS and pair.end_ns == pair.outcome.time_ns
    done = (times_ns == times_ns[-1]) & is_whole
    return {
        "label.failure": np.full(len(times_ns), is_failure),
        "label.decision": decided,
        "label.to_outcome_s": ((pair.outcome.time_ns - times_ns) / 1e9).astype(np.float32),
        "next.done": done,
        "next.success": done & (not is_failure),
        "source.time_ns": times_ns,
        "source.age_s": (ages_ns / 1e9).astype(np.float32),
    }
