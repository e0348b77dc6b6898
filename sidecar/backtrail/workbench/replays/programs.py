"""Runs the workspace's programs again on an incident's clip, or on any recording."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from backtrail.model.errors import InputError, ReplayError, UsageError
from backtrail.model.program_settings import Program
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.toml_file import nearest
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.program_pb2 import ProgramRun
from backtrail.model.wording import SHORT_ID, one_line
from backtrail.replay.programs import checking
from backtrail.replay.programs.traffic import read_traffic
from backtrail.reports import programs as wording
from backtrail.workbench import paths
from backtrail.workbench.clips import viewing
from backtrail.workbench.inputs import configs
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.kept import recovering
from backtrail.workbench.paths import StrPath


def replay_programs(
    recording: StrPath,
    programs: str | Iterable[str],
    *,
    workspace: StrPath | None = None,
    config: StrPath | None = None,
) -> ProgramRun:
    """Feeds a recording's inputs to programs of the workspace's backtrail.toml, and compares their outputs with it.

    `recording` may be an incident's id, for its clip. In a test: `assert run.matches, run.summary`.
    `config` gives the clock and message definitions; a clip's own is used without it.
    """
    folder = paths.workspace_folder(workspace)
    chosen = _chosen(folder, [programs] if isinstance(programs, str) else list(programs))
    path, name = paths.absolute(recording), paths.storable(recording)
    with tempfile.TemporaryDirectory(prefix="backtrail-") as scratch:
        if isinstance(recording, str) and re.fullmatch("[0-9a-f]+", recording) and not os.path.lexists(path):
            showing = viewing.from_workspace(recording, Path(scratch), workspace=folder)
            if showing.clip is None:
                raise InputError(showing.trouble)
            path, name = showing.clip, f"the clip of {showing.incident.id[:SHORT_ID]}"
        try:
            run = _run(chosen, path, config)
        except RecursionError:
            raise ReplayError("An output is nested too deeply to be a message. Mend the program.") from None
    run.recording = name
    run.tolerances.extend(map(wording.tolerances, chosen))
    run.summary = wording.summary(run)
    return run


def _chosen(workspace: Path, names: list[str]) -> list[Program]:
    """In the order of the file, so that the order of flags cannot change a result."""
    declared, file = load_settings(workspace).programs, workspace / FILE_NAME
    if not names:
        raise UsageError(f"No program was given. Name one of the [[programs]] in {file}.")
    if not declared:
        raise UsageError(f"{file} declares no program. Add a [[programs]] table there, or give another --workspace.")
    known = [program.name for program in declared]
    for name in names:
        if name not in known:
            raise UsageError(f"{file} has no program `{one_line(name, 60)}`; {nearest(name, known)}")
    return [program for program in declared if program.name in names]


def _run(programs: list[Program], path: Path, config: StrPath | None) -> ProgramRun:
    incident, robot = None, None
    with suppress(InputError):
        incident, _, config_text = recovering.read_clip(Path(os.path.realpath(path)))
        robot = None if config else Robot(config_text, f"the config in {path}", None)
    robot = robot or configs.load(configs.config_path(config))
    episode = (incident or Incident()).origin.episode
    topics = checking.topics_of(programs)
    with read_traffic(robot.open(path), robot.parsed, robot.definitions.complete, episode, topics) as traffic:
        traffic.cut_ns = incident.clip.start_ns if incident else None
        run = checking.check(programs, traffic)
    run.notes.extend(f"The clip is not whole. {missing}" for missing in (incident.clip.missing if incident else ()))
    return run
