"""`init`: a first robot.toml."""

from __future__ import annotations

from pathlib import Path

from backtrail.model.errors import InputError, UsageError
from backtrail.recordings import find
from backtrail.workbench import paths
from backtrail.workbench.inputs import configs
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.setup.drafts import Draft
from backtrail.workbench.setup.inferring import surveyed
from backtrail.workbench.setup.sampling import listen_ns, sample
from backtrail.workbench.setup.vetting import vet
from backtrail.workbench.setup.wizard import Setup

# Of a folder's recordings. Each is read whole.
_MOST_TRIED = 10


def init(
    recording: StrPath | None = None,
    *,
    from_file: StrPath | None = None,
    bridge: str | None = None,
    listen: str | None = None,
    out: StrPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> str:
    """The text of a commented robot.toml: for a recording or a bridge, from a MissionDebug config, or a template.

    A bridge is listened to for `listen` (by default 5s), and its heavy topics are left out.
    The text is also written to `out`, if given. Only `force` replaces a file.
    """
    check_sources(recording, from_file, bridge)
    if bridge is None:
        if listen is not None:
            raise UsageError("`listen` goes with `bridge`. Add that, or drop it.")
        return written(recording, from_file, out, force, progress).text()
    out_file = output_file(out, [], force)
    draft = Setup(sample(bridge, listen_ns(listen), progress)).draft()
    write_checked(draft, out_file)
    return draft.text()


def check_sources(recording: StrPath | None, from_file: StrPath | None, bridge: str | None) -> None:
    if bridge is not None and (recording is not None or from_file is not None):
        raise UsageError("Give only one of a recording, --from and --bridge.")


def output_file(out: StrPath | None, inputs: list[StrPath | None], force: bool) -> Path | None:
    out_file = None if out is None else paths.absolute(out)
    if out_file:
        paths.check_output(out_file, [paths.absolute(given) for given in inputs if given is not None])
        if out_file.is_file() and not force:
            raise UsageError(f"{out_file} exists. Add --force to replace it, or choose another --out.")
    return out_file


def write_checked(draft: Draft, out_file: Path | None) -> None:
    """A config that would not load is not written."""
    configs.Robot(draft.text(), f"The config made for {draft.bridge_url},", None)
    if out_file:
        paths.write_whole(out_file, [draft.text()])


def _from_recordings(found: list[Path], progress: Progress | None) -> Draft:
    """From the one that shows most of the robot: a run may be empty, or lack the topic that only a failure brings."""
    robot, tried = configs.load(None), found[:_MOST_TRIED]
    drafts, errors = [], []
    for index, path in enumerate(tried):
        try:
            source = robot.open(path)
            drafts.append((surveyed(source, robot, part(progress, index, len(tried) + 1))[0], source))
        except InputError as error:
            errors.append(str(error))
    if not drafts:
        raise InputError("\n".join(errors))
    draft, source = max(drafts, key=lambda pair: (len(pair[0].active("outcomes")), len(pair[0].entries)))
    vet(draft, source, part(progress, len(tried), len(tried) + 1))
    if len(found) > 1:
        which = f"of the first {len(tried)}, " if len(tried) < len(found) else ""
        draft.remarks += [f"The folder holds {len(found):,} recordings; {which}{source.path.name} showed the most."]
    draft.remarks += errors
    return draft


def written(
    recording: StrPath | None, from_file: StrPath | None, out: StrPath | None, force: bool, progress: Progress | None
) -> Draft:
    if recording is not None and from_file is not None:
        raise UsageError("Give a recording or --from, not both.")
    out_file = output_file(out, [recording, from_file], force)
    if from_file is not None:
        from backtrail.workbench.setup.missiondebug import convert

        draft = convert(paths.absolute(from_file))
        configs.Robot(draft.text(), f"The config converted from {from_file},", Path.cwd())
    elif recording is not None:
        draft = _from_recordings(find(paths.several(recording)), progress)
    else:
        draft = Draft("What a robot's topics mean. `backtrail init RECORDING` fills this in from a recording.")
    if out_file:
        paths.write_whole(out_file, [draft.text()])
    return draft
