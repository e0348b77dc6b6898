"""`demo`: the whole loop on two bundled recordings of a simulated robot."""

from __future__ import annotations

import shutil
from importlib import resources
from pathlib import Path

from backtrail.model.errors import WorkspaceError
from backtrail.store import Store
from backtrail.workbench.attributing import Attribution, attribute
from backtrail.workbench.clipping import clip
from backtrail.workbench.paths import StrPath, workspace_folder

FOLDER = "demo"
RECORDING, CONFIG, REPORT, CLIP = "warehouse.mcap", "robot.toml", "report.html", "clip.mcap"
EARLIER = "earlier-shift.mcap"
"""Nothing goes wrong in it, and it is long enough for a baseline that leads can be trusted on."""


def unpack(workspace: StrPath | None) -> Path:
    """Copies the bundled recordings and their config into the workspace, and returns their folder."""
    home = workspace_folder(workspace)
    Store.open(home, create=True).close()
    folder = home / FOLDER
    try:
        folder.mkdir(exist_ok=True)
        for name in (EARLIER, RECORDING, CONFIG):
            with resources.as_file(resources.files("backtrail") / "demo_data" / name) as bundled:
                shutil.copyfile(bundled, folder / name)
    except OSError as error:
        raise WorkspaceError(f"{folder} cannot be written: {error.strerror}. Choose another --workspace.") from None
    return folder


def learn(folder: Path) -> None:
    """Gives the workspace of an unpacked demo its baseline."""
    attribute(folder / EARLIER, config=folder / CONFIG, workspace=folder.parent)


def demo(*, workspace: StrPath | None = None) -> Attribution:
    """Attributes the bundled recordings, and leaves them in the workspace's `demo` folder with a report and a clip."""
    folder = unpack(workspace)
    home, shifts = folder.parent, [folder / EARLIER, folder / RECORDING]
    result = attribute(shifts, config=folder / CONFIG, workspace=home, report=folder / REPORT)
    result.incidents[0] = clip(result.incidents[0].id, folder / CLIP, workspace=home)
    return result
