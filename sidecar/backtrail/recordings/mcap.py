"""Plain MCAP files. The Rust core reads their messages."""

from __future__ import annotations

import os
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.recordings import fingerprint, magic
from backtrail.recordings.pieces import McapFile, ReadOptions, Source, Storage

_RECORD = struct.Struct("<BQ")
_FOOTER = struct.Struct("<9xQ12x8s")
_STATISTICS = struct.Struct("<Q18xQQ")
_OP_ATTACHMENT, _OP_STATISTICS = 0x09, 0x0B
_CONFIG_LABEL = b"".join(struct.pack("<I", len(text)) + text for text in (b"robot.toml", b"application/toml"))
_MAX_ATTACHMENT_BYTES = 2 << 20


@dataclass(frozen=True)
class Outline:
    profile: str
    library: str
    span_ns: tuple[int, int] | None
    """The first and last log time, where the file's summary states them."""


def open_mcap(path: Path, options: ReadOptions) -> Source:
    return Source(path, "mcap", fingerprint.of_files([path]), lambda: iter([McapFile(path)]), storage=Storage([path]))


def outline(path: Path) -> Outline | None:
    """Who wrote a file and when, from its two ends. None if its header cannot be read."""
    try:
        first = magic.head(path)
        if not first.startswith(magic.MCAP):
            return None
        texts, at = [], len(magic.MCAP) + _RECORD.size
        for _ in range(2):
            (size,) = struct.unpack_from("<I", first, at)
            texts.append(first[at + 4 : at + 4 + size].decode(errors="replace"))
            at += 4 + size
        return Outline(texts[0], texts[1], _span_ns(path))
    except (OSError, InputError, struct.error):
        return None


def attached_config(path: Path) -> str | None:
    """The robot.toml of a clip, whose first records are its header, its origin and that attachment."""
    found = outline(path)
    if not found or not found.library.startswith("backtrail "):
        return None
    try:
        with path.open("rb") as file:
            file.seek(len(magic.MCAP))
            for _ in range(3):
                op, size = _RECORD.unpack(file.read(_RECORD.size))
                body = file.read(min(size, _MAX_ATTACHMENT_BYTES))
        # Two times, a name, a media type, the data's length, the data, and a CRC of all that.
        if op != _OP_ATTACHMENT or not body.startswith(_CONFIG_LABEL, 16):
            return None
        is_whole = zlib.crc32(body[:-4]) == int.from_bytes(body[-4:], "little")
        return body[16 + len(_CONFIG_LABEL) + 8 : -4].decode() if is_whole else None
    except (OSError, struct.error, UnicodeDecodeError):
        return None


def _span_ns(path: Path) -> tuple[int, int] | None:
    with path.open("rb") as file:
        footer_at = file.seek(max(0, file.seek(0, os.SEEK_END) - _FOOTER.size))
        if footer_at == 0:
            return None
        at, end_magic = _FOOTER.unpack(file.read(_FOOTER.size))
        while end_magic == magic.MCAP and 0 < at < footer_at - _STATISTICS.size:
            file.seek(at)
            op, size = _RECORD.unpack(file.read(_RECORD.size))
            if op == _OP_STATISTICS:
                messages, start_ns, end_ns = _STATISTICS.unpack(file.read(_STATISTICS.size))
                return (start_ns, end_ns) if messages else None
            if op == 0:
                break
            at += _RECORD.size + size
    return None
