"""`doctor`: what recordings hold, and what would make their results wrong."""

from __future__ import annotations

from collections.abc import Iterable

from backtrail.model.errors import InputError
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.recording_pb2 import Finding, Recording
from backtrail.recordings import find
from backtrail.recordings.pieces import Source
from backtrail.workbench import paths
from backtrail.workbench.inputs import configs
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.reading import read
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.setup import detectors
from backtrail.workbench.setup.inferring import surveyed
from backtrail.workbench.setup.thresholds import misfits


def doctor(
    recordings: StrPath | Iterable[StrPath], *, config: StrPath | None = None, progress: Progress | None = None
) -> list[Recording]:
    """One `Recording` for each, with its topics, findings and detectors.

    With no config, the detectors are those that `attribute` would infer. Raises `InputError` only when no recording
    can be read.
    """
    config_file = configs.config_path(config)
    robot = configs.load(config_file)
    found = find(paths.several(recordings))
    checked, unread = [], []
    for index, path in enumerate(found):
        tell = part(progress, index, len(found))
        try:
            source = robot.open(path)
            checked.append(_against(robot, source, tell) if config_file else _as_inferred(robot, source, tell))
        except InputError as error:
            unread.append(paths.storable(error))
            finding = Finding(
                kind=recording_pb2.FINDING_KIND_UNREADABLE, severity=recording_pb2.SEVERITY_ERROR, text=unread[-1]
            )
            checked.append(Recording(path=paths.storable(path), findings=[finding]))
        tell(1.0)
    if len(unread) == len(found):
        raise InputError("\n".join(unread))
    return checked


def _against(robot: Robot, source: Source, progress: Progress) -> Recording:
    recording = read(source, robot, part(progress, 0, 2), thorough=True).recording
    detectors.add_to(recording, robot)
    recording.findings.extend(misfits(robot, source, recording, part(progress, 1, 2)))
    return recording


def _as_inferred(robot: Robot, source: Source, progress: Progress) -> Recording:
    draft, recording = surveyed(source, robot, progress)
    recording.detectors.extend(draft.blind)
    detectors.add_to(recording, Robot(draft.text(), "the inferred config", None))
    return recording
