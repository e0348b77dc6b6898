"""The folders that a sidecar may read for its callers."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from backtrail import _core
from backtrail.model.errors import AccessError, UsageError
from backtrail.store import FILE_NAME
from backtrail.workbench import paths
from backtrail.workbench.inputs import configs

MAX_PATH_LENGTH = 4096
# Every entry of a given folder is looked at, in case it is a link.
MAX_ENTRIES = 1_000_000


class AllowedFolders:
    """The workspace, and the folders that the owner added."""

    def __init__(self, workspace: Path, others: Iterable[Path]) -> None:
        given = [paths.absolute(folder) for folder in others]
        for folder in given:
            if not os.path.isdir(folder):  # noqa: PTH112 (Path's raises without permission)
                raise UsageError(f"{folder} is no folder, so it cannot be allowed. Check --allow-folder.")
        # The owner may have made clips/ a link to a larger disk.
        given += [workspace, workspace / "clips"]
        self._real = [_real(folder) for folder in given]
        self._spellings = [*given, *self._real]
        self._store = str(_real(workspace) / FILE_NAME)

    def admit(self, given: str | Path, *, is_owners: bool = False) -> Path:
        """The path to read, once it and all that a reader could reach from it are known to lie inside.

        A path that the owner chose may lie outside. One inside is checked all the same, since others may write there.
        """
        if "\0" in str(given) or not 0 < len(str(given)) <= MAX_PATH_LENGTH:
            raise UsageError(f"{str(given)[:80]!r} is no path. Give a path on the sidecar's machine.")
        path = paths.absolute(given)
        # The spelling is judged first, so that the answer never depends on what exists outside.
        is_inside = any(path.is_relative_to(folder) for folder in self._spellings)
        if is_owners and not is_inside:
            return path
        if not is_inside or not self._holds(path):
            raise _refusal(f"{given} is")
        if str(_real(path)).startswith(self._store):
            # Opening and closing it here would also drop SQLite's locks.
            raise UsageError(f"{given} is the workspace's own store. Give a recording.")
        if path.name == "metadata.yaml":
            self.admit(path.parent)
        # SQLite reads these beside a db3 file.
        for suffix in ("-wal", "-shm", "-journal"):
            for beside in (Path(f"{path}{suffix}"), Path(f"{_real(path)}{suffix}")):
                if os.path.islink(beside) and not self._holds(beside):  # noqa: PTH114
                    raise _refusal(f"{beside} leads")
        self._check_links(path)
        return path

    def admit_definitions(self, config_text: str, name: str, folder: Path, *, is_owners: bool = False) -> None:
        """Checks a config's `message_definitions` before any of them is read."""
        for given in configs.definition_folders(_core.Config(config_text, paths.storable(name)), folder):
            try:
                self.admit(given, is_owners=is_owners)
                # A package's name is read from beside its msg/ folder.
                for above in (given, given.parent):
                    if above.name in ("msg", "srv", "action"):
                        self.admit(above.parent / "package.xml", is_owners=is_owners)
            except AccessError:
                raise _refusal(f"The message_definitions of {name} lead") from None

    def _holds(self, path: Path) -> bool:
        real = _real(path)
        return any(real.is_relative_to(folder) for folder in self._real)

    def _check_links(self, root: Path) -> None:
        waiting, seen, count = [root], set[Path](), 0
        while waiting:
            folder = waiting.pop()
            if (real := _real(folder)) in seen:
                continue
            seen.add(real)
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        count += 1
                        if count > MAX_ENTRIES:
                            raise UsageError(f"{root} holds over {MAX_ENTRIES:,} files. Give a folder inside it.")
                        if entry.is_symlink() and not self._holds(Path(entry.path)):
                            raise _refusal(f"{entry.path} leads")
                        if os.path.isdir(entry):  # noqa: PTH112 (the entry's own raises on a loop)
                            waiting.append(Path(entry.path))
            except PermissionError:
                # A reader could still open a name that it knows, such as metadata.yaml.
                if os.path.isdir(folder) and os.access(folder, os.X_OK):  # noqa: PTH112
                    raise AccessError(f"{folder} cannot be listed, so its links cannot be checked.") from None
            except OSError:
                # It is a file, or is not there, which the reader will say.
                continue


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _refusal(subject: str) -> AccessError:
    return AccessError(
        f"{paths.storable(subject)} outside the folders that this sidecar may read. "
        "Its owner can add one with `backtrail serve --allow-folder DIR`."
    )
