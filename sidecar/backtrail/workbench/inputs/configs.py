"""A robot.toml, ready to be applied to recordings."""

from __future__ import annotations

import hashlib
from pathlib import Path

from backtrail import _core
from backtrail.model.v1.recording_pb2 import Config
from backtrail.recordings import open_recording
from backtrail.recordings.definitions import Definitions
from backtrail.recordings.pieces import ReadOptions, Source
from backtrail.workbench.paths import StrPath, absolute, read_settings, storable

DEFAULT_NAME = "robot.toml"


class Robot:
    """A config: its text, what the core made of it, and the types that it points to."""

    def __init__(self, text: str, name: str, folder: Path | None) -> None:
        """With no `folder`, as inside a clip, its message_definitions are not looked for."""
        self.name, self.made_from = storable(name), (text, name, folder)
        self.parsed = _core.Config(text, self.name)
        self.definition_folders = folders = definition_folders(self.parsed, folder) if folder else []
        self.definitions = Definitions(folders)
        # Only a config with relative paths depends on where it lies.
        home = storable(folder) if folders else ""
        self.stored = Config(id=hashlib.sha256(f"{home}\0{text}".encode()).hexdigest()[:20], text=text, folder=home)

    def open(self, recording: Path) -> Source:
        return open_recording(recording, ReadOptions(clock_column=self.parsed.clock_column))


def definition_folders(config: _core.Config, folder: Path) -> list[Path]:
    return [absolute(given.replace("\\", "/"), folder) for given in config.message_definitions]


def config_path(given: StrPath | None) -> Path | None:
    """The config that was given, else the one in the current folder, else none."""
    path = absolute(DEFAULT_NAME if given is None else given)
    return path if given is not None or path.exists() else None


def load(path: Path | None) -> Robot:
    """No path gives a config that says nothing."""
    return Robot(read_settings(path), str(path), path.parent) if path else Robot("", DEFAULT_NAME, Path.cwd())
