"""A table's text, whatever its encoding and line ends, and what was odd or lost in reading it."""

from __future__ import annotations

import codecs
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.model.v1 import recording_pb2 as pb

MAX_LINE_CHARACTERS = 1 << 24
BLOCK_CHARACTERS = 1 << 16
LISTED_LOSSES = 5

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_AS_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


def quote(value: str) -> str:
    """A cell as an error message shows it."""
    return repr(value if len(value) <= 60 else value[:57] + "...")


class Remarks:
    """The findings of one pass over a table."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._warnings: dict[str, str] = {}
        self.lost = 0
        self.losses: list[tuple[int, str]] = []
        """The line and cause of the first few."""

    def warn(self, text: str, about: str = "") -> None:
        """Only the first warning `about` a thing is kept."""
        self._warnings.setdefault(about or text, text)

    def lose(self, line: int, cause: str) -> None:
        self.lost += 1
        self.losses = sorted([*self.losses, (line, cause)])[:LISTED_LOSSES]

    def warnings_only(self) -> Remarks:
        """A start for another pass, which will come upon the same losses."""
        copy = Remarks(self._path)
        copy._warnings = dict(self._warnings)
        return copy

    def first_loss(self) -> str:
        return "line {}: {}".format(*self.losses[0])

    def findings(self) -> Iterator[pb.Finding]:
        name = self._path.name
        for text in self._warnings.values():
            yield pb.Finding(kind=pb.FINDING_KIND_FORMAT, severity=pb.SEVERITY_WARNING, text=f"{name}: {text}")
        if self.lost:
            rows = "1 row" if self.lost == 1 else f"{self.lost} rows"
            causes = " ".join(f"On line {line}: {cause}." for line, cause in self.losses)
            more = f" And {self.lost - len(self.losses)} more." if self.lost > len(self.losses) else ""
            text = f"{name}: {rows} could not be read; the rest was. {causes}{more}"
            yield pb.Finding(kind=pb.FINDING_KIND_DAMAGE, severity=pb.SEVERITY_LOSS, text=text)


class Text:
    """A text file that can be read from its start any number of times."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.progress = 0.0
        """The share that the latest pass has read."""
        try:
            with path.open("rb") as file:
                head = file.read(4096)
                self.size = os.fstat(file.fileno()).st_size
        except OSError as error:
            raise self._unreadable(error) from None
        self._encoding = _encoding(head)
        self.head = head.decode(self._encoding, "replace").lstrip("\ufeff \t\r\n")
        if not self.head and self.size <= len(head):
            raise InputError(f"{path} is empty. Export or copy it again.")
        if self.head.startswith("version https://git-lfs"):
            raise InputError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(f"{path} is a workbook or an archive, not text. Save the sheet as CSV.")
        if len(re.findall(r"[\x01-\x08\x0e-\x19]", self.head)) > len(self.head) / 50 or self.head.startswith("\0"):
            raise InputError(f"{path} is not a text file. Give a CSV or JSON Lines file, uncompressed.")

    def _unreadable(self, error: OSError) -> InputError:
        return InputError(f"Cannot read {self.path}: {error.strerror}. Check the path and its permissions.")

    def too_long(self, line: int) -> InputError:
        limit = f"{MAX_LINE_CHARACTERS:,} characters"
        return InputError(f"{self.path}, line {line}: the row is longer than {limit}. Leave out its largest fields.")

    def blocks(self, remarks: Remarks) -> Iterator[str]:
        """Every line end is given as a line feed."""
        errors = "surrogateescape" if self._encoding == "utf-8" else "replace"
        try:
            with self.path.open("rb") as raw, io.TextIOWrapper(raw, self._encoding, errors) as file:
                while block := file.read(BLOCK_CHARACTERS):
                    self.progress = min(raw.tell() / self.size, 1.0)
                    if not block.isascii():
                        block = block.replace("\ufeff", "")  # files joined end to end have several
                        if _NOT_UTF8.search(block):
                            remarks.warn(
                                "it is not UTF-8, and was read as Windows-1252. Save it as UTF-8 if it is not."
                            )
                            block = block.translate(_AS_CP1252)
                    if block:
                        yield block
        except OSError as error:
            raise self._unreadable(error) from None

    def lines(self, remarks: Remarks) -> Iterator[str]:
        rest, count = "", 0
        for block in self.blocks(remarks):
            lines = block.split("\n")
            lines[0] = rest + lines[0]
            if len(lines[0]) > MAX_LINE_CHARACTERS:
                raise self.too_long(count + 1)
            rest = lines.pop()
            count += len(lines)
            yield from lines
        if rest:
            yield rest


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    start = head[:64]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 3 and not min(even, odd):
        return "utf-16-be" if even else "utf-16-le"
    return "utf-8"
