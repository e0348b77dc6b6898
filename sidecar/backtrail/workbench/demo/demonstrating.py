"""`demo`: the whole loop, on bundled recordings of simulated robots."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.demo import TENANT
from backtrail.model.errors import WorkspaceError
from backtrail.model.v1.ask_pb2 import AskResponse
from backtrail.model.v1.bundle_pb2 import BundleContents
from backtrail.model.v1.curation_pb2 import ExportSliceResponse, PlanUploadsResponse, Slice
from backtrail.model.v1.memory_pb2 import FindSimilarResponse, GetStatsResponse
from backtrail.store import Store
from backtrail.workbench import paths
from backtrail.workbench.attribution.attributing import Attribution, attribute
from backtrail.workbench.clips.bundling import bundle
from backtrail.workbench.clips.clipping import clip
from backtrail.workbench.demo import demo_history
from backtrail.workbench.demo.demo_history import History
from backtrail.workbench.history.asking import ask
from backtrail.workbench.history.counting import stats
from backtrail.workbench.history.matching import similar
from backtrail.workbench.paths import StrPath, workspace_folder
from backtrail.workbench.progress import Progress
from backtrail.workbench.training import curating

FOLDER = "demo"
RECORDING, CONFIG, SPEC = "warehouse.mcap", "robot.toml", "slice.toml"
EARLIER = "earlier-shift.mcap"
"""Nothing goes wrong in it, and it is long enough for a baseline that leads can be trusted on."""
REPORT, CLIP, STATS, BUNDLE = "report.html", "clip.mcap", "stats.html", "collision.zip"
FORMATS = ("parquet", "lerobot")
QUESTION, BUDGET = "why is the aisle blocked?", "2.5MB"
_ROBOTS = TENANT, "amr"
_BUNDLED = Path(__file__).parents[2] / "demo_data"


@dataclass(frozen=True)
class Tour:
    """What each step gave."""

    folder: Path
    history: History
    today: Attribution
    similar: FindSimilarResponse
    """To today's collision."""
    first_time: FindSimilarResponse
    """To the first collision of its pattern."""
    stats: GetStatsResponse
    answer: AskResponse
    slice: Slice
    exports: list[ExportSliceResponse]
    uploads: PlanUploadsResponse
    bundle: BundleContents


def demo(*, workspace: StrPath | None = None) -> Attribution:
    """Walks the whole loop on bundled recordings, and returns what `attribute` found in the last day's.

    The recordings, and all that is made of them, are left in the workspace's `demo` folder. Nothing is sent anywhere.
    """
    return tour(workspace).today


def tour(workspace: StrPath | None, progress: Progress | None = None) -> Tour:
    from backtrail.workbench.training.uploading import plan_uploads

    progress = progress or (lambda _: None)
    folder = unpack(workspace)
    home, history = folder.parent, remember(folder)
    progress(0.5)
    shifts = [folder / EARLIER, folder / RECORDING]
    today = attribute(shifts, config=folder / CONFIG, workspace=home, report=folder / REPORT)
    collision = today.incidents[0] = clip(today.incidents[0].id, folder / CLIP, workspace=home)
    figures = _stats(folder)
    progress(0.7)
    made, exports = _training_data(folder)
    progress(0.95)
    return Tour(
        folder=folder,
        history=history,
        today=today,
        similar=similar(collision.id, workspace=home),
        first_time=similar(history.of(demo_history.JUMP)[0].id, limit=1, workspace=home),
        stats=figures,
        answer=ask(QUESTION, no_model=True, workspace=home),
        slice=made,
        exports=exports,
        uploads=plan_uploads(max_bytes=BUDGET, workspace=home),
        bundle=bundle(collision.id, folder / BUNDLE, workspace=home),
    )


def unpack(workspace: StrPath | None) -> Path:
    """Copies the bundled recordings and their configs into the workspace, and returns their folder."""
    home = workspace_folder(workspace)
    Store.open(home, create=True).close()
    folder = home / FOLDER
    with writing(folder):
        # Not copytree, which would also copy the modes of a read-only installation.
        for bundled in (*_BUNDLED.rglob("*.mcap"), *_BUNDLED.glob("*.toml")):
            copy = folder / bundled.relative_to(_BUNDLED)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(bundled, copy)
        for setup in _earlier_weeks(folder):
            demo_history.write_config(setup, (_BUNDLED / CONFIG).read_text(encoding="utf-8"))
    return folder


def remember(folder: Path) -> History:
    """Gives the workspace of an unpacked demo its baseline and its history."""
    attribute(folder / EARLIER, config=folder / CONFIG, workspace=folder.parent)
    with Store.open(folder.parent, create=False) as store:
        normal = next(each.summary.id for tenant, each in store.baselines("") if (tenant, each.robot_type) == _ROBOTS)
    # The first version is pinned, so a second demo gives the same leads, and these short runs teach it nothing.
    return demo_history.build(_earlier_weeks(folder), normal, folder.parent)


def _earlier_weeks(folder: Path) -> dict[Path, list[Path]]:
    shifts: dict[Path, list[Path]] = {}
    for bundled in sorted((_BUNDLED / demo_history.FOLDER).glob("*/*.mcap"), key=lambda path: path.name):
        copy = folder / bundled.relative_to(_BUNDLED)
        shifts.setdefault(copy.parent, []).append(copy)
    return shifts


def _stats(folder: Path) -> GetStatsResponse:
    from backtrail.reports import stats_page

    found = stats(workspace=folder.parent)
    paths.write_whole(folder / STATS, (f"{line}\n" for line in stats_page.render(found)))
    return found


def _training_data(folder: Path) -> tuple[Slice, list[ExportSliceResponse]]:
    from backtrail.workbench.training.exporting import export

    home, exports = folder.parent, []
    made = curating.curate(folder / SPEC, workspace=home)
    with writing(folder):
        # `export` takes the newest manifest by default, and that must stay the user's own.
        os.utime(home / curating.FOLDER / f"{made.id}.json", (0, 0))
    for name in FORMATS:
        with writing(folder):
            if (folder / name).exists():
                shutil.rmtree(folder / name)
        exports.append(export(made.id, out=folder / name, format=name, config=folder / CONFIG, workspace=home))
    return made, exports


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        why = error.strerror or error
        raise WorkspaceError(f"{folder} cannot be written: {why}. Choose another --workspace.") from None
