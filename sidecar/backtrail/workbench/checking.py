"""`doctor`: what recordings hold, and what would make their results wrong."""

from __future__ import annotations

from collections.abc import Iterable

from backtrail.model.errors import InputError
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.recording_pb2 import Finding, Recording
from backtrail.recordings import find
from backtrail.workbench import configs, paths
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.reading import read


def doctor(
    recordings: StrPath | Iterable[StrPath], *, config: StrPath | None = None, progress: Progress | None = None
) -> list[Recording]:
    """One `Recording` for each, with its topics and findings. Raises `InputError` only when none can be read."""
    robot = configs.load(configs.config_path(config))
    found = find(paths.several(recordings))
    checked, unread = [], []
    for index, path in enumerate(found):
        tell = part(progress, index, len(found))
        try:
            checked.append(read(robot.open(path), robot, tell, thorough=True).recording)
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
