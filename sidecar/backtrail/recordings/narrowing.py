"""A stretch of a recording, read through its index."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from backtrail.recordings import indexes, magic, mcap
from backtrail.recordings.findings import gap
from backtrail.recordings.indexes import DisorderError, FileIndex, Reader, Search, UnindexedError
from backtrail.recordings.layouts.fitting import fitted
from backtrail.recordings.pieces import McapFile, Part, Piece, Source, Storage

LATEST_NS = 1 << 62


class Index:
    """Of a whole recording. It raises `UnindexedError` where there is none to rely on, and so may reading."""

    def __init__(self, source: Source) -> None:
        if source.storage is None:
            raise UnindexedError("its format has no index")
        self._source, self._storage = source, source.storage
        self._files: list[FileIndex] = []
        self._tail: Path | None = None
        for file in self._storage.files:
            try:
                self._files.append(_index(file, source.format, self._storage))
            except OSError as error:
                raise UnindexedError(f"{file.name} cannot be read ({error.strerror})") from None
            except UnindexedError as error:
                # A recorder that is killed leaves its last split without an index, and the others whole.
                is_tail = file == self._storage.files[-1] and any(each.times_ns for each in self._files)
                if not is_tail or isinstance(error, DisorderError):
                    raise
                self._tail = file
        times_ns = indexes.times_of(source.path, [each.times_ns for each in self._files if each.times_ns])
        if times_ns is None:
            raise UnindexedError("its index lists no message")
        self.first_ns, self._indexed_ns = times_ns
        self.last_ns = LATEST_NS if self._tail else self._indexed_ns

    def narrowed(self, start_ns: int, end_ns: int, *, is_exhaustive: bool = False) -> Source:
        """Gives that stretch, after each topic's last message before it and all static transforms."""
        search = Search(max(0, start_ns), min(end_ns, LATEST_NS), is_exhaustive)
        try:
            plans = [each.plan(search, is_first=each is self._files[0]) for each in reversed(self._files)][::-1]
            if self._tail and end_ns >= self._indexed_ns - indexes.LAG_NS:
                plans.append((_whole(self._tail, self._storage), self._tail.stat().st_size))
        except OSError as error:
            raise UnindexedError(f"its index cannot be read ({error.strerror})") from None
        findings = list(self._storage.findings)
        if search.is_cut_short:
            text = (
                "db3 has no index by topic, so a goal, map or other message from long before the span may be missing. "
                "Read more with a longer --within, or record MCAP."
            )
            findings.append(gap(self._source.path, text))

        def pieces() -> Iterator[Piece]:
            yield from findings
            total, done = sum(size for _, size in plans) or 1, 0
            try:
                for read, size in plans:
                    yield from read(done / total, (done + size) / total)
                    done += size
            except OSError as error:
                raise UnindexedError(f"reading by its index failed ({error.strerror})") from None

        # Only a db3 file may lack the definitions that its messages are then tried against.
        has_db3 = any(".db3" in file.suffixes for file in self._storage.files)
        given = (lambda: fitted(pieces())) if has_db3 else pieces
        return replace(self._source, pieces=given, part=Part(self.first_ns, search.start_ns, search.end_ns))


def _index(file: Path, format_name: str, storage: Storage) -> FileIndex:
    if magic.is_zstd(file):
        raise UnindexedError(f"{file.name} is compressed as a whole (`zstd -d` unpacks it)")
    if format_name == "ros1":
        from backtrail.recordings.ros1_index import BagIndex

        return BagIndex(file)
    if magic.head(file).startswith(magic.SQLITE):
        from backtrail.recordings.db3_index import Db3Index

        return Db3Index(file, storage.distro)
    from backtrail.recordings.mcap_index import McapIndex

    if (found := mcap.outline(file)) and found.library.startswith("backtrail "):
        raise UnindexedError("it is a clip")
    return McapIndex(file)


def _whole(file: Path, storage: Storage) -> Reader:
    def read(before: float, after: float) -> Iterator[Piece]:
        from backtrail.recordings import db3

        if not magic.head(file).startswith(magic.SQLITE):
            yield McapFile(file, before, after)
            return
        try:
            yield from db3.read(file, storage.distro, before, after)
        except db3.NotABagError:
            raise UnindexedError(f"{file.name} is damaged") from None

    return read
