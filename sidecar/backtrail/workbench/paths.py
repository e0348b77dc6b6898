"""The paths that a user gives: inputs, which are never written, and outputs, which are written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from backtrail.model.errors import UsageError
from backtrail.model.typed_text import read_settings as read_settings

StrPath = str | os.PathLike[str]
# The member by which each kind of archive is known.
_MARKS = {"bundle": "records.bin", "suite": "suite.json"}


def absolute(path: StrPath, start: Path | None = None) -> Path:
    """Links are kept, so that a path stays the one that the user knows."""
    expanded = os.path.expanduser(path)  # noqa: PTH111 (Path's raises on ~nobody)
    return Path(os.path.normpath((start or Path.cwd()) / expanded))


def several(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    found = [absolute(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not found:
        raise UsageError("No recording was given. Name a file or a folder.")
    return found


def workspace_folder(given: StrPath | None) -> Path:
    return absolute(given or os.environ.get("BACKTRAIL_WORKSPACE") or ".backtrail")


def storable(text: object) -> str:
    """A file name need not be UTF-8, and a protobuf string must be."""
    return str(text).encode(errors="backslashreplace").decode()


def check_output(out: Path, inputs: Iterable[Path]) -> None:
    """Refuses, before any work is done, an output that cannot be written or that would change an input."""
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Name a file.")
    if not out.parent.is_dir():
        raise UsageError(f"{out} cannot be written: {out.parent} is no folder. Create it, or choose another path.")
    for given in inputs:
        if out.exists() and given.exists() and (out.samefile(given) or out.resolve().is_relative_to(given.resolve())):
            raise UsageError(f"{out} is an input, and inputs are never changed. Choose another path.")
        if out.suffix in (".mcap", ".db3") and out.parent.resolve() == given.resolve():
            raise UsageError(f"{out} could be taken for a part of the recording {given}. Choose another path.")


def check_zip_output(out: Path, inputs: Iterable[Path], kind: Literal["bundle", "suite"]) -> None:
    """An archive replaces only one of its own kind, so that a slip of the shell costs nobody a recording."""
    check_output(out, inputs)
    if out.exists() and not (out.is_file() and (not out.stat().st_size or _has_member(out, _MARKS[kind]))):
        raise UsageError(f"{out} exists and is no {kind}, so it is not replaced. Remove it, or choose another name.")


def _has_member(archive: Path, name: str) -> bool:
    import zipfile

    try:
        with zipfile.ZipFile(archive) as zipped:
            return name in zipped.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def write_whole(out: Path, lines: Iterable[str]) -> None:
    write_whole_bytes(out, (line.encode() for line in lines))


def write_whole_bytes(out: Path, parts: Iterable[bytes]) -> None:
    # A pipe or a device, such as /dev/stdout, cannot be replaced.
    in_place = out.is_symlink() or (out.exists() and not out.is_file())
    draft = out if in_place else out.with_name(f".{out.name}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        if not in_place:
            draft.replace(out)
    except OSError as error:
        raise UsageError(
            f"{out} cannot be written: {error.strerror}. Free some space, or choose another path."
        ) from None
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
