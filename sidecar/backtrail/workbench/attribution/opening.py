"""Reads a recording with the config that applies to it: the one that was given, a clip's own, or an inferred one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from backtrail.recordings.findings import some
from backtrail.recordings.mcap import attached_config
from backtrail.recordings.pieces import Source
from backtrail.workbench import paths
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.reading import Learning, Reading, read
from backtrail.workbench.progress import Progress, part

if TYPE_CHECKING:
    from backtrail.workbench.inputs.placing import Reported


class Said(NamedTuple):
    """About a recording that no config was given for."""

    name: str
    guess: str | None
    """What was inferred. None for a clip that has its own."""


class Reader:
    def __init__(self, robot: Robot, is_inferred: bool, learning: Callable[[], Learning]) -> None:
        self.robot, self.is_inferred, self._learning = robot, is_inferred, learning
        self.said: list[Said] = []

    def read(self, source: Source, reported: Reported | None, progress: Progress) -> Reading:
        robot, path = self.robot, source.path
        if self.is_inferred and source.format == "mcap" and (attached := attached_config(path)) is not None:
            robot = Robot(attached, f"robot.toml in {path}", None)
            self.said.append(Said(paths.storable(path.name), None))
        elif self.is_inferred:
            return self._read_inferred(source, reported, progress)
        return read(source, robot, progress, reported=reported, learning=self._learning())

    def _read_inferred(self, source: Source, reported: Reported | None, progress: Progress) -> Reading:
        from backtrail.workbench.setup.inferring import surveyed
        from backtrail.workbench.setup.vetting import drop_misfits, is_doubted, vet

        draft, _ = surveyed(source, self.robot, part(progress, 0, 2))

        def apply(progress: Progress) -> Reading:
            robot = Robot(draft.text(), "the inferred config", None)
            return read(source, robot, progress, reported=reported, learning=self._learning())

        reading = apply(part(progress, 1, 2))
        if drop_misfits(draft, reading.recording):
            reading = apply(lambda _: progress(1.0))
        # Vetting reads the recording again, and only matters where a doubtful rule fired.
        if is_doubted(draft, reading) and vet(draft, source, lambda _: progress(1.0)):
            reading = apply(lambda _: progress(1.0))
        reading.recording.detectors.extend(draft.blind)
        self.said.append(Said(paths.storable(source.path.name), draft.note(has_reported=reported is not None)))
        return reading

    def notes(self) -> list[str]:
        guesses: dict[str | None, list[str]] = {}
        for name, guess in self.said:
            guesses.setdefault(guess, []).append(name)
        clip = "There is no robot.toml here, so a clip was read with the one inside it."
        notes = [clip] if guesses.pop(None, None) else []
        opening = "There is no robot.toml, so a config was inferred; `backtrail init` writes it out."
        if len(guesses) < 2:
            return notes + [f"{opening} {guess}" for guess in guesses]
        return [*notes, opening, *(f"{some(names)}: {guess}" for guess, names in guesses.items())]
