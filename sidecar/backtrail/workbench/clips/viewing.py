"""Gathers what a viewer needs of one incident."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from backtrail import _core
from backtrail.model.errors import InputError, NotFoundError, UnavailableError
from backtrail.model.v1.incident_pb2 import Excerpt, Incident
from backtrail.recordings.lerobot import is_lerobot
from backtrail.workbench import paths
from backtrail.workbench.clips import clipping
from backtrail.workbench.kept import keeping
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress


@dataclass(frozen=True)
class Showing:
    incident: Incident
    excerpt: Excerpt
    config_text: str
    clip: Path | None
    trouble: str = ""
    """Why there is no clip."""
    data_set: Path | None = None
    """The LeRobot folder that it came from, which has the videos."""


def from_workspace(
    incident_id: str,
    scratch: Path,
    *,
    workspace: StrPath | None = None,
    recording: StrPath | None = None,
    progress: Progress | None = None,
) -> Showing:
    """A clip that the workspace does not keep is cut into the folder `scratch`, and the store is not told of it."""
    folder = paths.workspace_folder(workspace)
    with open_store(folder) as store:
        incident = store.incident(incident_id)
        excerpt, stored_path = store.excerpt(incident), incident.clip.path
        source = paths.absolute(recording or incident.recording)
        try:
            file = None if recording else keeping.kept_file(store, folder, incident)
            if file is None:
                if recording is None:
                    keeping.check_has_recording(store, incident)
                clipping.cut(store, folder, incident, file := scratch / "clip.mcap", recording, progress)
        except (InputError, NotFoundError, UnavailableError) as error:
            # The incident outlives its recording. But a recording that the user names must be the right one.
            if recording:
                raise
            return Showing(store.incident(incident.id), excerpt, "", None, str(error))
    incident.clip.path = stored_path
    data_set = source if incident.origin.episode and is_lerobot(source) else None
    return Showing(incident, excerpt, _core.read_clip(file)[2], file, data_set=data_set)


def from_clip(incident: Incident, file: Path) -> Showing:
    """`incident` may be newer than the clip's own copy, with reviews and notes."""
    _, excerpt, config_text = _core.read_clip(file)
    return Showing(incident, Excerpt.FromString(excerpt), config_text, file)
