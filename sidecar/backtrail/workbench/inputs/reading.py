"""One recording through the core."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from backtrail import _core
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.recordings.pieces import Source
from backtrail.workbench.inputs.baselines import robot_type
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import storable
from backtrail.workbench.progress import Progress

if TYPE_CHECKING:
    from backtrail.workbench.inputs.placing import Reported


@dataclass(frozen=True)
class Learning:
    """What a reading does toward a baseline, and what it already knows."""

    learns: bool = False
    window_room: int = 0
    knowledge: _core.Knowledge | None = None


NO_LEARNING = Learning()


@dataclass(frozen=True)
class Reading:
    robot: Robot
    recording: Recording
    incidents: list[tuple[Incident, bytes]]
    """Each with its serialized `Excerpt`."""
    successes: list[Success]
    is_clip: bool
    embodiment: str
    sample: _core.Sample | None
    windows: dict[str, _core.Window]
    """By incident id. Some may be missing when no room was left."""
    window_room: int
    again: Callable[[Learning], Reading]
    superseded: frozenset[str] = frozenset()
    """The ids of earlier suggestions that this reading no longer makes."""
    reported: Reported | None = None

    @property
    def robot_type(self) -> str:
        return robot_type(self.robot, self.embodiment)

    @property
    def baseline_key(self) -> tuple[str, str]:
        return self.robot.parsed.tenant_id, self.robot_type

    @property
    def calibration_key(self) -> tuple[str, str]:
        return self.robot.parsed.tenant_id, self.embodiment


def read(
    source: Source,
    robot: Robot,
    progress: Progress,
    *,
    thorough: bool = False,
    reported: Reported | None = None,
    learning: Learning = NO_LEARNING,
) -> Reading:
    """`thorough` also looks at every topic's fields, stamps and gaps."""
    source = reported.fitted(source, robot) if reported else source
    ran = _core.run(
        source,
        robot.parsed,
        config_id=robot.stored.id,
        thorough=thorough,
        reported=reported.resolver(source, robot.parsed.robot_id) if reported and not reported.suggested else None,
        suggested=reported.suggested if reported else [],
        reported_window_ns=reported.longest_window_ns if reported else 0,
        take_late=bool(reported and reported.is_alone),
        knowledge=learning.knowledge,
        learns=learning.learns,
        window_room=learning.window_room,
        complete=robot.definitions.complete,
        progress=progress,
    )
    recording = Recording.FromString(ran["recording"])
    recording.path, recording.format, recording.fingerprint = storable(source.path), source.format, source.fingerprint
    if reported and not reported.suggested:
        reported.note_placed(ran["placed"])
    path, narrowed = source.path, source if source.part else None

    def again(learning: Learning) -> Reading:
        return read(narrowed or robot.open(path), robot, lambda _: progress(1.0), reported=reported, learning=learning)

    return Reading(
        robot,
        recording,
        sorted(((Incident.FromString(incident), excerpt) for incident, excerpt in ran["incidents"]), key=_Order()),
        [Success.FromString(success) for success in ran["successes"]],
        ran["is_clip"],
        robot.parsed.embodiment or source.embodiment,
        ran["sample"],
        dict(ran["windows"]),
        ran["window_room"],
        again,
        reported=reported,
    )


class _Order:
    """By outcome time, on each clock in turn. A rule with `for` fires later than its outcome."""

    def __init__(self) -> None:
        self._episodes: dict[str, int] = {}

    def __call__(self, entry: tuple[Incident, bytes]) -> tuple[int, int, int]:
        origin = entry[0].origin
        episode = self._episodes.setdefault(origin.episode, len(self._episodes))
        return episode, origin.clock_jumps, entry[0].outcome.time_ns
