"""`export`: writes a slice as LeRobot data sets or Parquet, whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from backtrail.curation import features, manifests, slices
from backtrail.curation.exports import WRITERS, Export, Supply
from backtrail.curation.features import Choice
from backtrail.curation.pairs import left_out
from backtrail.curation.spec import parse_spec
from backtrail.model import extras
from backtrail.model.errors import ConfigError, InputError, UsageError
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.recordings.lerobot_cameras import ODD
from backtrail.store import Store, history
from backtrail.workbench import paths
from backtrail.workbench.inputs import configs
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath
from backtrail.workbench.printing import json_line
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.training import curating, training_requests
from backtrail.workbench.training.sources import Reach, Sources

_MOST_NAMED = 200


def export(
    slice_id: StrPath = "",
    *,
    out: StrPath,
    format: str = "lerobot",
    config: StrPath | None = None,
    video: bool = True,
    allow_outdated: bool = False,
    skip_missing: bool = False,
    workspace: StrPath | None = None,
    progress: Progress | None = None,
) -> pb.ExportSliceResponse:
    """Writes a slice into the new folder `out`, as `train` and `eval`. `format` is lerobot or parquet.

    The slice is an id, a manifest's path, or by default the latest. `config` declares the features.
    """
    request = training_requests.export_request("", out, format, video, allow_outdated, skip_missing)
    folder = paths.workspace_folder(workspace)
    with open_store(folder) as store:
        made = curating.find(folder, slice_id)
        path = configs.config_path(config)
        reach = Reach(own=configs.load(path) if path else None)
        return write(store, folder, made, request, paths.absolute(out), reach, progress, is_config_given=bool(config))


def write(
    store: Store,
    workspace: Path,
    made: pb.Slice,
    request: pb.ExportSliceRequest,
    out: Path,
    reach: Reach,
    progress: Progress | None,
    *,
    is_config_given: bool = False,
) -> pb.ExportSliceResponse:
    result = pb.ExportSliceResponse(slice_id=made.id, format=request.format or pb.EXPORT_FORMAT_LEROBOT)
    if result.format not in WRITERS:
        raise UsageError(f"There is no format {result.format}. Give LeRobot or Parquet.")
    now = history.read(store.database)
    pairs = _current_pairs(made, curating.today(workspace, now, made), request, result)
    sources = Sources(store, now, reach)
    with _draft(out) as draft:
        supplies, missing = sources.supplies(pairs, draft / ".payloads")
        _check_is_outside(out, supplies)
        if not supplies:
            raise _missing(missing, can_skip=False)
        robot = _robot(reach.own, is_config_given, pairs, sources)
        choice = features.choose(robot.parsed, [supply.offers for supply in supplies], supplies[0].catalog)
        choice = replace(choice, cameras=[]) if request.no_video else choice
        supplies, lack_videos = _with_videos(supplies, choice)
        if (missing or lack_videos) and not (request.skip_missing and supplies):
            raise _missing(missing + lack_videos, can_skip=bool(supplies), lacks_video=bool(lack_videos))
        result.left_out.extend(left_out(pair, pb.OMISSION_SOURCE_MISSING, why) for pair, why in missing + lack_videos)
        if choice.cameras:
            extras.require("Video (which --no-video goes without)", "video", {"av": "av>=15"})

        by_episode = parse_spec(made.spec, f"the spec of {made.id}").split.by == "episode"
        with closing(Export(draft, result, choice, robot.name, by_episode=by_episode)) as written:
            for index, supply in enumerate(supplies):
                written.add(supply, part(progress, index, len(supplies)))
            if not result.episodes:
                reasons = Counter(each.reason for each in result.left_out).most_common(5)
                raise InputError("\n".join([f"No pair of {made.id} gives any frames:", *(why for why, _ in reasons)]))
            written.finish()
        _drop_empty_folders(draft)
        (draft / "slice.json").write_text("".join(manifests.lines(made)), encoding="utf-8")
        result.out = paths.storable(out)
        (draft / "export.json").write_text(json_line(result) + "\n", encoding="utf-8")
    return result


def _current_pairs(
    made: pb.Slice, today: pb.Slice, request: pb.ExportSliceRequest, result: pb.ExportSliceResponse
) -> list[pb.Pair]:
    """The slice's pairs, each with where it now comes from."""
    if changes := slices.compare(made, today).changes:
        if not request.allow_outdated:
            way_out = f"Run `backtrail curate --like {made.id[:10]}`, or pass --allow-outdated."
            raise UsageError("\n".join([f"The slice {made.id} is outdated:", *_some(changes, 10), way_out]))
        result.warnings.extend(f"Outdated: {change}" for change in changes)
    if not made.pairs:
        raise UsageError(f"The slice {made.id} has no pairs. `backtrail curate` says why, and what to review.")
    if len(types := sorted({pair.identity.embodiment for pair in made.pairs})) > 1:
        raise ConfigError(
            f"The slice {made.id} has the robot types {', '.join(map(repr, types[:10]))}, and a data set has one. "
            f'Curate with embodiments = ["{types[-1]}"] in the spec.'
        )
    now = {pair.id: pair for pair in today.pairs}
    is_same = [p.id in now and manifests.substance(now[p.id]) == manifests.substance(p) for p in made.pairs]
    return [now[pair.id] if same else pair for pair, same in zip(made.pairs, is_same, strict=True)]


def _robot(own: Robot | None, is_given: bool, pairs: Sequence[pb.Pair], sources: Sources) -> Robot:
    """Features are often declared after the recordings were attributed, so today's config comes first."""
    newest = pairs[-1]
    stored = sources.robot(newest.identity.tenant_id, newest.origin.config_id)
    is_of_type = own and own.parsed.embodiment in (stored.parsed.embodiment, newest.identity.embodiment)
    return own if own and (is_given or (is_of_type and features.is_declared(own.parsed))) else stored


def _with_videos(supplies: list[Supply], choice: Choice) -> tuple[list[Supply], list[tuple[pb.Pair, str]]]:
    """Without the pairs whose data set lacks a video file."""
    missing, whole = list[tuple[pb.Pair, str]](), list[Supply]()
    for supply in supplies:
        lacking = [(pair, why) for pair, _ in supply.pairs for why in _lacking(supply, choice, pair.origin.episode)]
        lost = {pair.id: (pair, " ".join(why for other, why in lacking if other is pair)) for pair, _ in lacking}
        missing += lost.values()
        whole.append(replace(supply, pairs=[each for each in supply.pairs if each[0].id not in lost]))
    return [supply for supply in whole if supply.pairs], missing


def _lacking(supply: Supply, choice: Choice, episode: str) -> Iterator[str]:
    for key in (camera.want.topic for camera in choice.cameras):
        if supply.catalog and supply.catalog.features.get(key, {}).get("dtype") == "video":
            try:
                if not (path := supply.catalog.video(key, int(episode))[0]).is_file():
                    yield f"{paths.storable(path)} is not there."
            except ODD:
                yield f"{paths.storable(supply.catalog.folder)} does not say where its video {key} is."


def _missing(missing: Sequence[tuple[pb.Pair, str]], *, can_skip: bool, lacks_video: bool = False) -> InputError:
    counts = Counter(why for _, why in missing)
    named = [f"{why} ({count:,} pair{'s' * (count != 1)})" for why, count in counts.items()]
    others = "Pass --skip-missing to export the other pairs." if can_skip else "The slice has no other pairs."
    way_out = f"Nothing was written. {others}{' Pass --no-video to go without cameras.' * lacks_video}"
    return InputError("\n".join(["Sources are missing:", *_some(named, _MOST_NAMED), way_out]))


def _some(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], *([f"And {len(lines) - most:,} more."] if len(lines) > most else [])]


def _check_is_outside(out: Path, supplies: Sequence[Supply]) -> None:
    for path in (supply.opened.source.path for supply in supplies):
        if out.resolve().is_relative_to(path.resolve()):
            raise UsageError(f"{out} lies inside {path}, and inputs are never changed. Choose another path.")


def _drop_empty_folders(root: Path) -> None:
    """A pair that was left out halfway may have made some."""
    for folder in sorted((each for each in root.rglob("*") if each.is_dir()), reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    """A hidden folder beside `out`, which becomes `out` if all goes well."""
    draft = out.with_name(f".{out.name[:100]}.{os.urandom(4).hex()}.part") if out.name else out
    try:
        if os.path.lexists(out) and (out.is_symlink() or not out.is_dir() or any(out.iterdir())):
            raise UsageError(f"{out} exists, and an export replaces nothing. Remove it, or choose another path.")
        draft.mkdir()
    except OSError as error:
        raise _unwritable(out, error) from None
    try:
        yield draft
        draft.rename(out)
    except OSError as error:
        raise _unwritable(out, error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _unwritable(out: Path, error: OSError) -> UsageError:
    return UsageError(f"{out} cannot be written: {error.strerror or error}. Check its parent folder and its disk.")
