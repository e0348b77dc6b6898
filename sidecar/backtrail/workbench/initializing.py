"""`init`: a first robot.toml."""

from __future__ import annotations

from pathlib import Path

from backtrail.model.errors import UsageError
from backtrail.recordings import find
from backtrail.workbench import configs, paths
from backtrail.workbench.drafts import Draft
from backtrail.workbench.inferring import infer
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.reading import read


def init(
    recording: StrPath | None = None,
    *,
    from_file: StrPath | None = None,
    out: StrPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> str:
    """The text of a commented robot.toml: for a recording, from a MissionDebug config, or else a template.

    It is also written to `out`, if given. Only `force` replaces a file.
    """
    return written(recording, from_file, out, force, progress).text()


def written(
    recording: StrPath | None, from_file: StrPath | None, out: StrPath | None, force: bool, progress: Progress | None
) -> Draft:
    if recording is not None and from_file is not None:
        raise UsageError("Give a recording or --from, not both.")
    out_file = None if out is None else paths.absolute(out)
    if out_file:
        paths.check_output(out_file, [paths.absolute(given) for given in (recording, from_file) if given is not None])
        if out_file.is_file() and not force:
            raise UsageError(f"{out_file} exists. Add --force to replace it, or choose another --out.")
    if from_file is not None:
        from backtrail.workbench.missiondebug import convert

        draft = convert(paths.absolute(from_file))
        configs.Robot(draft.text(), f"The config converted from {from_file},", Path.cwd())
    elif recording is not None:
        robot = configs.load(None)
        first, *others = find(paths.several(recording))
        source = robot.open(first)
        draft = infer(read(source, robot, part(progress, 0, 1), thorough=True).recording, source.embodiment)
        draft.remarks += (
            [f"The folder holds {len(others) + 1:,} recordings; only {first.name} was read."] if others else []
        )
    else:
        draft = Draft("What a robot's topics mean. `backtrail init RECORDING` fills this in from a recording.")
    if out_file:
        paths.write_whole(out_file, [draft.text()])
    return draft
