"""LeRobot data sets, v2.0, v2.1 and v3: each frame is a message, and each episode has its own clock."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from backtrail.model.errors import InputError
from backtrail.recordings import fingerprint
from backtrail.recordings.pieces import ReadOptions, Source

MAX_INFO_BYTES = 1 << 24
FINGERPRINT_FILES = 16


def is_lerobot(folder: Path) -> bool:
    info = folder / "meta" / "info.json"
    try:
        if not info.is_file():
            return False
        with info.open("rb") as file:
            return b'"codebase_version"' in file.read(1 << 16) or any((folder / "data").glob("chunk-*"))
    except OSError:
        return False


def open_lerobot(path: Path, options: ReadOptions) -> Source:
    from backtrail.recordings.lerobot_frames import DataSet

    info = _info(path / "meta" / "info.json")
    files = sorted((path / "data").rglob("*.parquet"), key=lambda file: (len(str(file)), file))
    files = [file for file in files if not file.name.startswith(".")]
    data_set = DataSet(path, info, files, options.clock_column or "timestamp")
    readable = data_set.check()
    spread = readable[:: -(-len(readable) // FINGERPRINT_FILES)] if readable else []
    digest = fingerprint.of_files([path / "meta" / "info.json", *spread])
    return Source(path, "lerobot", digest, data_set.pieces, embodiment=str(info.get("robot_type") or ""))


def _info(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            info = json.loads(file.read(MAX_INFO_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Download the data set again.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). Download it again, or run `git lfs pull`.") from None
    version = str(info.get("codebase_version")) if isinstance(info, dict) else "None"
    if not version.lstrip("v").startswith(("2", "3")):
        raise InputError(
            f"{path} gives the codebase_version {version}, and Backtrail reads v2 and v3. "
            "Convert the data set with LeRobot's own scripts."
        )
    return dict(info)
