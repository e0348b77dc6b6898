"""The ZIP file, with its manifest and checksums. No member's name is ever used as a path."""

from __future__ import annotations

import hashlib
import json
import re
import struct
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

from google.protobuf.message import DecodeError

from backtrail._core import VERSION as RELEASE
from backtrail.model.errors import InputError
from backtrail.model.v1.bundle_pb2 import BundleRecord
from backtrail.model.wording import size

FORMAT, VERSION = "backtrail-bundle", 1
"""The version rises only for a change that an older release would misread. It passes over what it does not know."""
MANIFEST, SUMS, RECORDS = "manifest.json", "SHA256SUMS", "records.bin"

MAX_MEMBERS = 200_000
MAX_MANIFEST_BYTES = MAX_RECORD_BYTES = 64 << 20
# Records shrink about tenfold. Under the floor, any ratio is harmless.
MAX_RATIO, _RATIO_FLOOR_BYTES = 200, 64 << 20
_PIECE_BYTES = 1 << 20
_LENGTH = struct.Struct("<I")
_NAME = re.compile(r"(?:\w[\w.-]{0,99}/){0,3}\w[\w.-]{0,99}", re.ASCII)
_AGAIN = "Ask for the bundle again."
# What zipfile lets out for a damaged, encrypted or oddly compressed file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, struct.error)


def framed(record: BundleRecord) -> bytes:
    body = record.SerializeToString(deterministic=True)
    return _LENGTH.pack(len(body)) + body


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_PIECE_BYTES), b"")


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._zip = zipfile.ZipFile(file, "w")
        self._files: list[dict[str, Any]] = []

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, error: object, *_more: object) -> None:
        with self._zip:
            if error is None:
                created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
                head = {"format": FORMAT, "version": VERSION, "created": created, "written_by": RELEASE}
                self.add(MANIFEST, [json.dumps({**head, "files": self._files}, indent=1).encode()])
                self.add(SUMS, [f"{each['sha256']}  {each['path']}\n".encode() for each in self._files])

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        info = zipfile.ZipInfo(name, max(time.gmtime()[:6], (1980, 1, 1, 0, 0, 0)))
        info.external_attr = 0o100644 << 16
        info.compress_type = zipfile.ZIP_STORED if name.endswith(".mcap") else zipfile.ZIP_DEFLATED
        digest, length = hashlib.sha256(), 0
        with self._zip.open(info, "w", force_zip64=True) as member:
            for piece in pieces:
                member.write(piece)
                digest.update(piece)
                length += len(piece)
        self._files.append({"path": name, "size_bytes": length, "sha256": digest.hexdigest()})


class Reader:
    """Making one checks the manifest against the ZIP's index. `verify` checks the bytes."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        try:
            self._zip = zipfile.ZipFile(file)
        except (*_DAMAGE, OSError):
            raise self.refusal("is no bundle, or was cut short", "Give a file that `backtrail bundle` wrote.") from None
        members = self._members()
        self.files: dict[str, tuple[zipfile.ZipInfo, str]] = {}
        for path, length, digest in self._listed(members[MANIFEST]):
            if path not in members:
                raise self.refusal(f"lacks {path}, which its manifest lists")
            if members[path].file_size != length:
                raise self.refusal(f"has been changed: {path} is not the size that its manifest gives")
            self.files[path] = members[path], digest
        if RECORDS not in self.files:
            raise self.refusal(f"lacks {RECORDS}")
        unpacked, packed = sum(info.file_size for info, _ in self.files.values()), file.seek(0, 2)
        if unpacked > max(packed * MAX_RATIO, _RATIO_FLOOR_BYTES):
            raise self.refusal(f"would unpack from {size(packed)} to {size(unpacked)}, which no bundle does")

    def refusal(self, fault: str, way_out: str = _AGAIN) -> InputError:
        return InputError(f"{self.name} {fault}. Nothing was imported. {way_out}")

    def verify(self, go_on: Callable[[], None]) -> None:
        for path, (info, expected) in self.files.items():
            digest = hashlib.sha256()
            with self._open(info) as member:
                for piece in pieces_of(member):
                    go_on()
                    digest.update(piece)
            if digest.hexdigest() != expected:
                raise self.refusal(f"is damaged or has been changed: {path} does not match its checksum")

    def copy(self, path: str, out: Path) -> None:
        with self._open(self.files[path][0]) as member, out.open("xb") as file:
            file.writelines(pieces_of(member))

    def records(self) -> Iterator[BundleRecord]:
        with self._open(self.files[RECORDS][0]) as member:
            while head := member.read(_LENGTH.size):
                (length,) = _LENGTH.unpack(head)
                if length > MAX_RECORD_BYTES:
                    raise self.refusal(f"has a record of {size(length)}, over the limit of {size(MAX_RECORD_BYTES)}")
                if len(body := member.read(length)) < length:
                    raise EOFError
                yield BundleRecord.FromString(body)

    @contextmanager
    def _open(self, info: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        # The other methods unpack a whole block at once, however large it is.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or info.flag_bits & 1:
            raise self.refusal("was packed again, with a password or another compression")
        try:
            if info.header_offset < 0:
                raise EOFError
            with self._zip.open(info) as member:
                yield member
        except (*_DAMAGE, DecodeError, OverflowError):
            raise self.refusal(f"is damaged: {info.filename[:100]!r} cannot be read") from None

    def _members(self) -> dict[str, zipfile.ZipInfo]:
        """By the name in the manifest. A bundle that was unpacked and packed again may have gained a folder."""
        infos = [info for info in self._zip.infolist() if not info.filename.endswith("/")]
        if len(infos) > MAX_MEMBERS:
            raise self.refusal(
                f"has {len(infos):,} files, over the limit of {MAX_MEMBERS:,}", "Bundle fewer incidents."
            )
        members = {info.filename.replace("\\", "/"): info for info in infos}
        if len(members) < len(infos):
            raise self.refusal("has two files of one name")
        if odd := next((name for name in members if name.startswith("/") or ".." in name.split("/")), None):
            raise self.refusal(f"has a file whose path leads outside it, {odd[:100]!r}")
        tops = [name.removesuffix(MANIFEST) for name in members if name.rpartition("/")[2] == MANIFEST]
        if not tops:
            raise self.refusal(f"is a ZIP file with no {MANIFEST}", "Give a file that `backtrail bundle` wrote.")
        if len(tops) > 1 and "" not in tops:
            raise self.refusal("holds several bundles", "Import each by itself.")
        top = min(tops, key=len)
        return {name.removeprefix(top): info for name, info in members.items() if name.startswith(top)}

    def _listed(self, info: zipfile.ZipInfo) -> Iterator[tuple[str, int, str]]:
        if info.file_size > MAX_MANIFEST_BYTES:
            raise self.refusal(
                f"has a manifest of {size(info.file_size)}, over the limit of {size(MAX_MANIFEST_BYTES)}"
            )
        with self._open(info) as member:
            manifest = json.loads(member.read(MAX_MANIFEST_BYTES))
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise self.refusal("is some other program's file", "Give a file that `backtrail bundle` wrote.")
        version, files = manifest.get("version"), manifest.get("files")
        if isinstance(version, int) and version > VERSION:
            raise self.refusal(
                f"was written by a newer release (its format is version {version}; this release reads up to {VERSION})",
                "Upgrade Backtrail.",
            )
        for entry in files if version == VERSION and isinstance(files, list) else [None]:
            match entry:
                case {"path": str(path), "size_bytes": int(length), "sha256": str(digest)} if _NAME.fullmatch(path):
                    yield path, length, digest
                case _:
                    raise self.refusal("has a damaged manifest")
