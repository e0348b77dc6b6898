"""The paths that a user gives: inputs, which are never written, and outputs, which are written whole or not at all."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterable
from pathlib import Path

from backtrail.model.errors import ConfigError, UsageError

StrPath = str | os.PathLike[str]

MAX_CONFIG_BYTES = 1 << 20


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


def read_settings(path: Path) -> str:
    """The text of a file that a person typed, however their editor saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path} is over 1 MiB, which no config is. Check the path.")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_utf16 else "utf-16-le" if data[1:4:2] == b"\0\0" else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text.rstrip("\0"):
        raise ConfigError(f"{path} is not a text file. Check the path.")
    # Web pages and word processors leave these in what is pasted from them.
    text = text.translate({0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None})
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")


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
