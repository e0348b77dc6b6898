"""What a file is, by its first bytes."""

from __future__ import annotations

import stat
import sys
from io import BufferedIOBase, BytesIO
from pathlib import Path

from backtrail.model.errors import InputError

MCAP = b"\x89MCAP0\r\n"
SQLITE = b"SQLite format 3\0"
ZSTD = b"\x28\xb5\x2f\xfd"
HEAD_BYTES = 512

_UNPACK = "Unpack it first."
_DOWNLOAD = "A download probably saved a web page in its place; fetch the raw file."
_FOREIGN = (
    (b"PK\x03\x04", "a zip archive or an Excel workbook", "Unpack it, or save the sheet as CSV."),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as CSV."),
    (b"\x1f\x8b", "a gzip file", _UNPACK),
    (b"BZh9", "a bzip2 file", _UNPACK),
    (b"\xfd7zXZ", "an xz file", _UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (b"Rar!\x1a", "a RAR archive", _UNPACK),
    (b"\x04\x22\x4d\x18", "an LZ4 file", _UNPACK),
    (ZSTD, "a zstd file with no readable MCAP or db3 inside", _UNPACK),
    (b"PAR1", "a Parquet file", "If it is part of a LeRobot data set, give the folder that holds meta/ and data/."),
    (b"\x89HDF", "an HDF5 file", "Convert it to MCAP or CSV."),
    (b"%PDF-", "a PDF document", "Check the path."),
    (b"\x89PNG", "a PNG image", "Check the path."),
    (b"\xff\xd8\xff", "a JPEG image", "Check the path."),
    (b"ULogEnc", "an encrypted ULog", "Decrypt it first."),
    (b"#ROSBAG V1", "a ROS 1 bag of format 1", "Convert it with `rosbag fix`."),
    (b"#ROSRECORD", "a ROS 1 bag of format 1", "Convert it with `rosbag fix`."),
)


def head(path: Path) -> bytes:
    """The first bytes of a regular file, unpacked if it is a zstd-compressed MCAP or db3."""
    # Checked before opening, which would wait forever on a pipe.
    if not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path} is a pipe, socket or device. Recordings are read more than once: save it to a file.")
    with path.open("rb") as file:
        first = file.read(HEAD_BYTES)
    if first.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the recording. Run `git lfs pull` in its repository.")
    if first.startswith(ZSTD):
        unpacked, broken = open_zstd(path)
        with unpacked:
            try:
                inner = unpacked.read1(HEAD_BYTES)
            except broken:
                return first
        if inner.startswith((MCAP, SQLITE)):
            return inner
    return first


def is_zstd(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(ZSTD)) == ZSTD


def open_zstd(file: Path | BytesIO) -> tuple[BufferedIOBase, tuple[type[Exception], ...]]:
    """The unpacked stream, and the errors with which it reports damage."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdFile(file), (EOFError, zstd.ZstdError)


def foreign(first: bytes) -> str | None:
    """What a file that is no recording looks like, and the way out."""
    for magic, name, way_out in _FOREIGN:
        if first.startswith(magic):
            return f"looks like {name}. {way_out}"
    if first[257:263] in (b"ustar\0", b"ustar "):
        return f"looks like a tar archive. {_UNPACK}"
    if first.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return f"looks like an HTML page. {_DOWNLOAD}"
    if not any(first):
        return "starts with zero bytes only, as after a power cut or an unfinished copy. Copy it again."
    return None
