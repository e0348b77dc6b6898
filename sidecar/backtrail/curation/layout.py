"""The columns of an export. They are settled on its first source, and every pair must then fill them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backtrail.curation.features import ACTION, Choice, Part
from backtrail.curation.readings import Reading, Series
from backtrail.model.errors import ConfigError
from backtrail.model.v1.curation_pb2 import ExportedFeature
from backtrail.recordings.lerobot_cameras import Catalog

# What the writers add to every frame.
RESERVED = ("timestamp", "frame_index", "episode_index", "index", "task_index", "task", "next.", "label.", "source.")
_FPS_OF_SLOW_ACTIONS, _SLOWEST_HZ, _MOST_INFERRED_FPS = 10, 2, 100


@dataclass(frozen=True)
class Column:
    part: Part
    series: str
    low: float = -np.inf
    high: float = np.inf

    @property
    def scale(self) -> float:
        return (self.high - self.low) / 2 if self.part.normalize else 1.0

    @property
    def offset(self) -> float:
        return (self.high + self.low) / 2 if self.part.normalize else 0.0


@dataclass(frozen=True)
class Feature:
    name: str
    columns: list[Column]
    names: list[str]
    dtype: str

    def described(self) -> ExportedFeature:
        topics = dict.fromkeys(column.part.want.topic for column in self.columns)
        described = ExportedFeature(name=self.name, topics=topics, names=self.names, shape=[len(self.columns)])
        if any(column.part.normalize for column in self.columns):
            described.scale.extend(column.scale for column in self.columns)
            described.offset.extend(column.offset for column in self.columns)
        return described


@dataclass(frozen=True)
class Layout:
    fps: int
    features: list[Feature]
    """The action first."""


class MisfitError(Exception):
    """This source or pair cannot give what the export needs. The message is a sentence."""


def settle(choice: Choice, reading: Reading, catalog: Catalog | None, config_name: str, dtype: str) -> Layout:
    """Raises `MisfitError` where another source may do better."""
    action = next((parts for parts in choice.actions if all(_numbers(part, reading) for part in parts)), None)
    if action is None:
        raise MisfitError(
            "No decision has numbers that could be the action. Name them under [[robot_type.action]] in robot.toml."
        )
    others = [each for each in choice.numbers if not (each.is_optional and each.want.topic == action[0].want.topic)]
    grouped: dict[str, list[Column]] = {}
    for part in (*action, *others):
        if any(part.name == name or (name.endswith(".") and part.name.startswith(name)) for name in RESERVED):
            raise ConfigError(f"{config_name}: every export has its own `{part.name}`. Give the feature another name.")
        if names := list(_numbers(part, reading)):
            grouped.setdefault(part.name, []).extend(_columns(part, names, config_name))
    features = [_feature(name, columns, catalog, dtype) for name, columns in grouped.items()]
    pace = _numbers(action[0], reading)[grouped[ACTION][0].series]
    return Layout(choice.fps or _fps(pace), features)


def _numbers(part: Part, reading: Reading) -> dict[str, list[Series]]:
    """Each number's series, one a stretch. Of what was inferred, a number that is never set is no feature."""
    found: dict[str, list[Series]] = {}
    stretches = reading.all_of(part.want)
    if not part.is_optional and not any(said.has_spoken for said in stretches):
        # Going on without it would let one poor source decide the columns of every other.
        raise MisfitError(f"{part.want.topic}, for `{part.name}`, had said nothing by its end.")
    for said in (said for said in stretches if not (said.problem and part.is_declared)):
        for name, series in said.series.items():
            if series.labels and part.is_declared:
                raise MisfitError(f"{part.want.topic} has `{name}` as text, and a feature is numbers.")
            if not series.labels:
                found.setdefault(name, []).append(series)
    if not part.is_declared:
        return {name: each for name, each in found.items() if any(np.isfinite(one.values).any() for one in each)}
    if not found:
        problem = next((said.problem for said in stretches if said.problem), "has no numbers by the end of its span.")
        raise MisfitError(f"{part.want.topic}, for `{part.name}`, {problem}")
    return found


def _columns(part: Part, names: Sequence[str], config_name: str) -> list[Column]:
    if not part.low:
        return [Column(part, name) for name in names]
    if len(part.low) not in (1, len(names)):
        raise ConfigError(
            f"{config_name}: `low` and `high` of `{part.name}` have {len(part.low)} numbers, and {part.want.topic} "
            f"gives {len(names)}: {', '.join(names[:16])}. Give one for each, or one for all."
        )
    return [
        Column(part, name, part.low[at % len(part.low)], part.high[at % len(part.low)]) for at, name in enumerate(names)
    ]


def _feature(name: str, columns: list[Column], catalog: Catalog | None, dtype: str) -> Feature:
    has_one_topic = len({column.part.want.topic for column in columns}) == 1
    names = [column.series if has_one_topic else f"{column.part.want.topic}.{column.series}" for column in columns]
    fields = columns[0].part.want.fields or ()
    if catalog and len(fields) == 1 and len({column.part.want for column in columns}) == 1:
        # A data set's own names and width of float are kept.
        own, own_dtype = catalog.names(fields[0]), catalog.features.get(fields[0], {}).get("dtype")
        names = own if len(own) == len(columns) else names
        dtype = own_dtype if own_dtype in ("float32", "float64") else dtype
    return Feature(name, columns, names, dtype)


def _fps(stretches: Sequence[Series]) -> int:
    """The action's own rate."""
    gaps_ns = np.concatenate([np.diff(series.times_ns) for series in stretches])
    if not (gaps_ns := gaps_ns[gaps_ns > 0]).size:
        return _FPS_OF_SLOW_ACTIONS
    # The mean of the usual gaps, since stamps that are rounded to a tick have a biased median.
    rate_hz = 1e9 / float(gaps_ns[gaps_ns < 1.8 * np.median(gaps_ns)].mean())
    return _FPS_OF_SLOW_ACTIONS if round(rate_hz) < _SLOWEST_HZ else min(round(rate_hz), _MOST_INFERRED_FPS)
