"""A recording in S3, as a copy on this disk that lasts only while it is read."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from google.protobuf.message import Message

from backtrail.model.errors import BacktrailError, InputError, UnavailableError
from backtrail.model.s3_settings import S3
from backtrail.workbench.kept import buckets
from backtrail.workbench.progress import Progress

_SCRATCH = "backtrail-s3-"
_PIECE_BYTES = 1 << 20
_TRIES = 3


class Object(NamedTuple):
    key: str
    size: int
    etag: str


@dataclass(frozen=True)
class Remote:
    bucket: str
    key: str
    """Of its file, or of its folder without the last slash."""
    objects: tuple[Object, ...]
    settings: S3

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


@dataclass(frozen=True)
class Mirror:
    """A scratch folder that is laid out as S3's addresses are, so a reader's words need only their start changed."""

    root: Path

    def path(self, bucket: str, key: str) -> Path:
        if key and {"", ".", ".."} & set(key.split("/")):
            raise InputError(f"s3://{bucket}/{key} has a key that no file could have. Copy it to a plainer one.")
        return self.root / "s3:" / bucket / key

    def named(self, text: str) -> str:
        return text.replace(f"{self.root}/s3:/", "s3://")

    def rename(self, message: Message) -> None:
        """In every text of the message."""
        for field, value in message.ListFields():
            if isinstance(value, str):
                setattr(message, field.name, self.named(value))
            elif isinstance(value, Message):
                self.rename(value)
            elif field.type == field.TYPE_STRING:
                value[:] = [self.named(text) for text in value]
            elif field.message_type and not field.message_type.GetOptions().map_entry:
                for each in value:
                    self.rename(each)


@contextmanager
def mirror() -> Iterator[Mirror]:
    """Errors from the block name the address, and not the copy."""
    _clear_abandoned()
    made = Mirror(Path(tempfile.mkdtemp(prefix=_SCRATCH)).resolve())
    lock = os.open(made.root, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield made
    except BacktrailError as error:
        raise type(error)(made.named(str(error))) from None
    finally:
        shutil.rmtree(made.root, ignore_errors=True)
        os.close(lock)


def _clear_abandoned() -> None:
    """A process that was killed leaves its copy, but not its lock."""
    for inside in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*/s3:"):
        with suppress(OSError):
            lock = os.open(inside.parent, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(inside.parent, ignore_errors=True)
            finally:
                os.close(lock)


def fetch(remote: Remote, into: Mirror, progress: Progress) -> Path:
    total, done = sum(each.size for each in remote.objects), 0
    no_room = UnavailableError(
        f"{remote} takes {total / 1e6:,.0f} MB, and {into.root.parent} has no room for it. Set TMPDIR to a larger disk."
    )
    path = into.path(remote.bucket, remote.key)
    if total > shutil.disk_usage(into.root).free:
        raise no_room
    try:
        for each in remote.objects:
            copy = into.path(remote.bucket, each.key)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("wb") as file:
                for piece in pieces(remote.settings, remote.bucket, each, 0, each.size):
                    progress((done := done + file.write(piece)) / total)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise no_room from None
        raise InputError(f"{remote} cannot be copied to a file: {error.strerror}. Give it a plainer key.") from None
    return path


def pieces(settings: S3, bucket: str, stored: Object, start: int, end: int) -> Iterator[bytes]:
    """Of the version that was listed. A broken connection goes on from where it broke."""
    client, url, failures = buckets.client(settings), f"s3://{bucket}/{stored.key}", 0
    while start < end:
        with buckets.reaching(url, is_one_of_many=True):
            span = f"bytes={start}-{end - 1}"
            body = client.get_object(Bucket=bucket, Key=stored.key, Range=span, IfMatch=stored.etag)["Body"]
        try:
            with buckets.reaching(url):
                for piece in body.iter_chunks(_PIECE_BYTES):
                    start += len(piece)
                    yield piece
            if start != end:
                raise InputError(f"{url} is not of the size that was listed. Try again.")
        except UnavailableError:
            if (failures := failures + 1) == _TRIES:
                raise
        finally:
            body.close()
