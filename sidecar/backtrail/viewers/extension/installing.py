"""Puts the panel where the desktop viewers look for it, or writes it as a file."""

from __future__ import annotations

import json
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.errors import UsageError
from backtrail.workbench import paths

FOXE = Path(__file__).with_name("backtrail.foxe")
LAYOUT = Path(__file__).with_name("backtrail-layout.json")
# Under the home folder: the viewer, what shows that it is there, and its extensions' folder in that.
_VIEWERS = (
    ("Foxglove", ".foxglove-studio", "extensions"),
    ("Foxglove", "snap/foxglove-studio/current", ".foxglove-studio/extensions"),
    ("Lichtblick", ".lichtblick-suite", "extensions"),
)


@dataclass(frozen=True)
class Installed:
    viewer: str
    folder: Path
    layout: Path


def write(out: paths.StrPath) -> tuple[Path, Path]:
    """Returns the .foxe, and the layout beside it."""
    foxe = paths.absolute(out)
    if foxe.suffix != ".foxe":
        raise UsageError(f"{foxe} does not end in .foxe, so no viewer would take it. Try --out backtrail.foxe.")
    layout = foxe.with_name(f"{foxe.stem}-layout.json")
    for path in (foxe, layout):
        paths.check_output(path, ())
    for path, source in ((foxe, FOXE), (layout, LAYOUT)):
        paths.write_whole_bytes(path, [source.read_bytes()])
    return foxe, layout


def install() -> list[Installed]:
    """Into each desktop viewer that this user has, in place of any other version."""
    home = Path.home()
    found = [(viewer, home / sign / inner) for viewer, sign, inner in _VIEWERS if (home / sign).is_dir()]
    if not found:
        raise UsageError(
            f"Neither Foxglove nor Lichtblick has a folder in {home}. "
            "Run `backtrail extension --out backtrail.foxe`, and drop that file on the viewer's window."
        )
    return [_install(viewer, extensions) for viewer, extensions in found]


def _install(viewer: str, extensions: Path) -> Installed:
    with zipfile.ZipFile(FOXE) as archive:
        manifest = json.loads(archive.read("package.json"))
        name = f"{manifest['publisher']}.{manifest['name']}"
        folder = extensions / f"{name}-{manifest['version']}"
        try:
            extensions.mkdir(parents=True, exist_ok=True)
            # Unpacked first, so that a full disk leaves the old version in place.
            with tempfile.TemporaryDirectory(dir=extensions, prefix=".backtrail-") as scratch:
                draft = Path(scratch, "new")
                archive.extractall(draft)
                shutil.copyfile(LAYOUT, draft / LAYOUT.name)
                for old in list(extensions.glob(f"{name}-[0-9]*")):
                    old.rename(Path(scratch, old.name))
                draft.rename(folder)
        except OSError as error:
            raise UsageError(
                f"{folder} cannot be written: {error.strerror}. Fix that, or write the file with --out backtrail.foxe."
            ) from None
    return Installed(viewer, folder, folder / LAYOUT.name)
