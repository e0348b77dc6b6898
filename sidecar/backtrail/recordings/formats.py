"""The formats, and which one a path has. A reader is imported only when a recording needs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.recordings import magic, splits
from backtrail.recordings.findings import loss
from backtrail.recordings.pieces import Batch, McapFile, Piece, ReadOptions, Source


@dataclass(frozen=True)
class Format:
    name: str
    opener: str
    """`module.function` in this package, which takes a path and `ReadOptions`."""
    extensions: tuple[str, ...]
    magic: bytes = b""
    """Empty for a table, which only its extension tells."""


FORMATS = (
    Format("MCAP", "mcap.open_mcap", (".mcap", ".mcap.zstd", ".mcap.zst"), magic.MCAP),
    Format("rosbag2 db3", "rosbag2.open_rosbag2", (".db3", ".db3.zstd", ".db3.zst"), magic.SQLITE),
    Format("ROS 1 bag", "ros1.open_bag", (".bag", ".bag.active"), b"#ROSBAG V2.0\n"),
    Format("ULog", "ulog.open_ulog", (".ulg", ".ulog"), b"ULog\x01\x12\x35"),
    Format("CSV", "tables.open_csv", (".csv", ".tsv")),
    Format("JSON Lines", "tables.open_jsonl", (".jsonl", ".ndjson")),
)

_KNOWN = f"Backtrail reads {', '.join(f.extensions[0] for f in FORMATS)} files, and rosbag2 and LeRobot folders."


def by_extension(path: Path) -> Format | None:
    name = path.name.lower()
    return next((f for f in FORMATS if name.endswith(f.extensions)), None)


def is_lerobot(folder: Path) -> bool:
    if not (folder / "meta").is_dir():
        return False
    return bool(import_module(f"{__package__}.lerobot").is_lerobot(folder))


def open_recording(path: Path, options: ReadOptions) -> Source:
    """Raises `InputError` when nothing of the recording can be read."""
    try:
        if path.name == splits.METADATA and path.is_file():
            path = path.parent
        module, function = (_folder_opener(path) if path.is_dir() else _file_format(path).opener).split(".")
        source: Source = getattr(import_module(f"{__package__}.{module}"), function)(path, options)
    except OSError as error:
        raise _unreadable(path, error) from error
    return replace(source, pieces=partial(_surviving_io_errors, path, source.pieces))


def _folder_opener(folder: Path) -> str:
    if splits.has_metadata(folder) or splits.infer(folder):
        return "rosbag2.open_rosbag2"
    if is_lerobot(folder):
        return "lerobot.open_lerobot"
    if any(by_extension(entry) and not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder} is a folder of separate recordings. Give one of them.")
    raise InputError(f"{folder} holds no recording. {_KNOWN}")


def _file_format(path: Path) -> Format:
    first = magic.head(path)
    if not first:
        raise InputError(f"{path} is empty (0 bytes). The recorder wrote nothing, or the copy failed: copy it again.")
    for candidate in FORMATS:
        if candidate.magic and first.startswith(candidate.magic):
            return candidate
    if looks := magic.foreign(first):
        raise InputError(f"{path} {looks}")
    named = by_extension(path)
    if named is None:
        raise InputError(f"{path} is in no known format. {_KNOWN}")
    if named.magic.startswith(first):
        raise InputError(f"{path} is cut short after {len(first)} bytes, before any message. Copy it again.")
    if named.magic:
        raise InputError(
            f"{path} is not in the {named.name} format that its name says: it starts with {first[:16]!r}. "
            "Copy it again, or give it the extension of its real format."
        )
    return named


def _unreadable(path: Path, error: OSError) -> InputError:
    place = error.filename or path
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return InputError(f"{place} does not exist, or is a link to nothing. Check the path.")
    return InputError(f"{place} cannot be read: {error.strerror or error}. Check its permissions and its disk.")


def _surviving_io_errors(path: Path, pieces: Callable[[], Iterator[Piece]]) -> Iterator[Piece]:
    progress = None
    try:
        for piece in pieces():
            if isinstance(piece, Batch | McapFile):
                progress = piece.progress if isinstance(piece, Batch) else piece.progress_after
            yield piece
    except OSError as error:
        if progress is None:
            raise _unreadable(path, error) from error
        yield loss(path, f"reading failed after {progress:.0%} ({error}), and the rest is lost. Check its disk.")
