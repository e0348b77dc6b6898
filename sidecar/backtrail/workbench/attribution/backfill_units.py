"""What a backfill's workers do with one recording, and how its reading travels."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from backtrail import _core
from backtrail.jobs.unit import pulse
from backtrail.model.errors import ConfigError, InputError
from backtrail.model.v1.calibration_pb2 import Calibration
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.workbench.attribution.opening import Reader, Said
from backtrail.workbench.attribution.weighing import Scales
from backtrail.workbench.inputs import places
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.reading import Learning, Reading

if TYPE_CHECKING:
    from backtrail.workbench.inputs.places import Place
    from backtrail.workbench.inputs.placing import Reported, Seen


@dataclass(frozen=True)
class Packed:
    """A reading without its windows, which cannot leave their process. So a failure's recording is read twice."""

    robot: tuple[str, str, Path | None] | None
    """None for the config that was given."""
    recording: Recording
    incidents: list[tuple[Incident, bytes]]
    successes: list[Success]
    is_clip: bool
    embodiment: str
    sample: bytes | None

    @classmethod
    def of(cls, reading: Reading, given: Robot) -> Packed:
        robot = None if reading.robot is given else reading.robot.made_from
        found = reading.recording, reading.incidents, reading.successes
        return cls(robot, *found, reading.is_clip, reading.embodiment, reading.sample and reading.sample.encode())  # type: ignore[arg-type]

    def reading(self, given: Robot) -> Reading:
        robot = Robot(*self.robot) if self.robot else given
        sample = None if self.sample is None else _core.Sample(self.sample)
        found = self.recording, self.incidents, self.successes
        return Reading(robot, *found, self.is_clip, self.embodiment, sample, {}, 0, _not_here)


def _not_here(_learning: Learning) -> NoReturn:
    raise AssertionError("Only a worker reads a recording again.")


@dataclass(frozen=True)
class Taken:
    outcome: Packed | InputError | ConfigError
    said: list[Said]
    seen: Seen

    def reading(self, given: Robot) -> Reading:
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome.reading(given)


@dataclass(frozen=True)
class ReadOne:
    config: tuple[str, str, Path | None]
    is_inferred: bool
    outcomes: bytes
    """Pickled, since reading changes them, and each recording starts afresh."""
    learns: bool

    @classmethod
    def of(cls, reader: Reader, reported: Reported | None, *, learns: bool) -> ReadOne:
        text, name, folder = reader.robot.made_from
        config = text, name, folder if reader.robot.definition_folders else None
        return cls(config, reader.is_inferred, pickle.dumps(reported), learns)

    @cached_property
    def robot(self) -> Robot:
        return Robot(*self.config)

    def reported(self) -> Reported | None:
        reported: Reported | None = pickle.loads(self.outcomes)
        return reported

    def __call__(self, item: tuple[Place, Sequence[object]]) -> Taken:
        (place, stamp), reported = item, self.reported()
        if stamp and isinstance(place, Path) and not place.exists():
            raise InputError(f"A worker cannot see {place}. Each needs the recordings at the same path, or in S3.")
        reader = Reader(self.robot, self.is_inferred, lambda: Learning(learns=self.learns))
        outcome: Packed | InputError | ConfigError
        try:
            reading = places.read(place, lambda path, tell: reader.read(self.robot.open(path), reported, tell), pulse)
            assert reading is not None
            outcome = Packed.of(reading, self.robot)
        except (InputError, ConfigError) as error:
            outcome = error
        return Taken(outcome, reader.said, reported.seen() if reported else {})


@dataclass(frozen=True)
class WeighOne:
    first: ReadOne
    samples: dict[tuple[str, str], bytes | None] = field(default_factory=dict)
    calibrations: dict[tuple[str, str], Calibration | None] = field(default_factory=dict)

    @classmethod
    def of(cls, first: ReadOne, scales: Scales, readings: Sequence[Reading]) -> WeighOne:
        made = cls(first)
        for reading in readings:
            if reading.baseline_key not in made.samples:
                sample = scales.sample_of(reading)
                made.samples[reading.baseline_key] = None if sample is None else sample.encode()
            made.calibrations[reading.calibration_key] = scales.calibration_of(reading)
        return made

    @cached_property
    def scales(self) -> Scales:
        """Each worker fits a baseline once."""
        samples = {key: _core.Sample(data) for key, data in self.samples.items() if data is not None}
        return Scales(
            lambda each: samples.get(each.baseline_key), lambda each: self.calibrations[each.calibration_key], [], 1
        )

    def __call__(self, item: tuple[Place, object, Packed]) -> tuple[list[tuple[Incident, bytes]], list[str]]:
        place, _, packed = item
        first = replace(packed.reading(self.first.robot), reported=self.first.reported())
        reading = replace(first, again=lambda learning: places.read_again(place, first, learning, pulse))
        self.scales.notes.clear()
        return self.scales.weigh(reading).incidents, self.scales.notes
