"""Turns the paths that a user gives into recordings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from backtrail.recordings import formats, splits


def find(paths: Iterable[Path]) -> list[Path]:
    """Each recording once: in the order given, and in natural order within a folder.

    A path that yields nothing is passed through, so that opening it says why and the others are still read.
    """
    found: dict[str, Path] = {}
    for path in paths:
        if path.name == splits.METADATA and os.path.isfile(path):  # noqa: PTH113 (Path's raises without permission)
            path = path.parent
        for recording in _within(path) or [path]:
            found.setdefault(os.path.realpath(recording), recording)
    # A shell's `bag/*` names the splits beside their metadata.yaml, which would count them twice.
    return [path for real, path in found.items() if not (str(Path(real).parent) in found and _is_split(Path(real)))]


def passed_over(paths: Iterable[Path], found: Iterable[Path]) -> list[Path]:
    """The tables in these folders that are not among `found`."""
    taken = {os.path.realpath(path) for path in found}
    folders = filter(os.path.isdir, paths)
    tables = {entry for folder in folders for entry, kind in _walk(folder) if kind == "table"}
    return sorted(table for table in tables if os.path.realpath(table) not in taken)


def _is_split(path: Path) -> bool:
    try:
        if splits.has_metadata(path.parent):
            return splits.stem(path.name.removesuffix("-wal").removesuffix("-shm")) is not None
        return path in splits.infer(path.parent)
    except OSError:
        return False


def _within(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (Path's raises without permission)
        return []
    found = sorted(_walk(path), key=lambda entry: [splits.natural(part) for part in entry[0].parts])
    # Tables beside other recordings are usually notes, outcomes or our own output.
    others_exist = any(kind == "recording" for _, kind in found)
    return [entry for entry, kind in found if not (kind == "table" and others_exist)]


def _walk(root: Path) -> Iterator[tuple[Path, str]]:
    """Each path with its kind: recording, table or unreadable."""
    seen: set[str] = set()
    folders, linked = [root], list[Path]()
    # Links come last, so that a folder is reported under its own name.
    while folders or linked:
        folder = (folders or linked).pop()
        real = os.path.realpath(folder)
        if real in seen or (folder != root and Path(os.path.realpath(root)).is_relative_to(real)):
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = sorted((e for e in scan if not e.name.startswith(".")), key=lambda e: e.name, reverse=True)
            if splits.has_metadata(folder) or formats.is_lerobot(folder):
                yield folder, "recording"
                continue
            merged = {splits.stem(split.name) for split in splits.infer(folder)}
        except OSError:
            if folder.name != "lost+found":
                yield folder, "unreadable"
            continue
        if merged:
            yield folder, "recording"
        for entry in entries:
            path = folder / entry.name
            if os.path.isdir(path):  # noqa: PTH112 (Path's raises without permission)
                (linked if entry.is_symlink() else folders).append(path)
            elif (known := formats.by_extension(path)) and splits.stem(entry.name) not in merged:
                yield path, "recording" if known.magic else "table"
