"""Reads a small file that a person typed."""

import codecs
from pathlib import Path

from backtrail.model.errors import ConfigError

MAX_CONFIG_BYTES = 1 << 20


def decoded(data: bytes) -> str:
    """UTF-8, or what Windows writes: UTF-16 from PowerShell's `>`, and its own code page."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_utf16 else "utf-16-le" if data[1:4:2] == b"\0\0" else "utf-8-sig"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_settings(path: Path) -> str:
    """The text of a file that a person typed, however their editor saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path} is over 1 MiB, which no config is. Check the path.")
    text = decoded(data)
    if "\0" in text.rstrip("\0"):
        raise ConfigError(f"{path} is not a text file. Check the path.")
    # Web pages and word processors leave these in what is pasted from them.
    text = text.translate({0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None})
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")
