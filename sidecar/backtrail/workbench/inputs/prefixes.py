"""The recordings under an S3 prefix. It is laid out as empty files, so that it is judged just as a folder is."""

from __future__ import annotations

import struct
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from backtrail.model.errors import InputError, UsageError
from backtrail.model.s3_settings import S3
from backtrail.recordings import find, formats, magic, passed_over, splits
from backtrail.workbench.inputs.fetching import Mirror, Object, Remote, mirror, pieces
from backtrail.workbench.kept import buckets

MAX_KEYS = 1_000_000
_INFO = "meta/info.json"
_END_BYTES, _MAX_SUMMARY_BYTES = 1 << 16, 64 << 20
_FOOTER = struct.Struct("<9xQ20x")
_THREADS = 8


def search(url: str, settings: S3) -> tuple[list[Remote], list[str]]:
    """The recordings, and the names of the tables that were passed over. One with no objects stands for none."""
    bucket, prefix = buckets.split(url)
    key = prefix.removesuffix("/")
    listing = _listed(settings, bucket, prefix)
    if key in listing and not key.endswith(splits.METADATA):
        return [_remote(settings, bucket, key, listing, [])], []
    if key.rpartition("/")[2] == splits.METADATA:
        return search(f"s3://{bucket}/{key.removesuffix(splits.METADATA)}", settings)
    inside = {name: each for name, each in listing.items() if name.startswith(f"{key}/") or not key}
    # What names no folder is the start of some names, as before a shell's `*`.
    roots = (
        [key] if inside else sorted({key + name[len(key) :].partition("/")[0] for name in listing}, key=splits.natural)
    )
    with mirror() as skeleton:
        odd = _lay_out(skeleton, settings, bucket, inside or listing)
        top, given = skeleton.path(bucket, ""), [skeleton.path(bucket, root) for root in roots]
        given = [path for path in given if path.exists()]
        found = find(given)
        tables = [table.name for table in passed_over(given, found)]
        keys = ["" if path == top else path.relative_to(top).as_posix() for path in found]
    folders = _by_folder(listing)
    remotes = [_remote(settings, bucket, each, listing, folders.get(each, [])) for each in keys + odd]
    return remotes or [Remote(bucket, prefix, (), settings)], tables


def one(url: str, settings: S3) -> Remote:
    """The recording that has just this address."""
    bucket, prefix = buckets.split(url)
    listing = _listed(settings, bucket, key := prefix.removesuffix("/"))
    return _remote(settings, bucket, key, listing, _by_folder(listing).get(key, []))


def _listed(settings: S3, bucket: str, prefix: str) -> dict[str, Object]:
    client, url, found = buckets.client(settings), f"s3://{bucket}/{prefix}", {}
    with buckets.reaching(url):
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
            for each in page.get("Contents", ()):
                if not each["Key"].endswith("/"):
                    found[each["Key"]] = Object(each["Key"], each["Size"], each["ETag"])
            if len(found) > MAX_KEYS:
                raise UsageError(f"{url} holds over {MAX_KEYS:,} objects. Give a longer prefix.")
    return found


def _by_folder(listing: dict[str, Object]) -> dict[str, list[Object]]:
    """What a reader of each folder would open. A data set's videos are not among it."""
    folders: dict[str, list[Object]] = defaultdict(list)
    data_sets = {key.removesuffix(_INFO) for key in listing if f"/{key}".endswith(f"/{_INFO}")}
    for key, each in listing.items():
        folder, _, name = key.rpartition("/")
        if name == splits.METADATA or splits.stem(name.removesuffix("-wal")):
            folders[folder].append(each)
        for part in ("meta/", "data/") if data_sets else ():
            if (at := f"/{key}".rfind(f"/{part}")) >= 0 and key[:at] in data_sets:
                folders[key[:at].removesuffix("/")].append(each)
    return folders


def _remote(settings: S3, bucket: str, key: str, listing: dict[str, Object], in_folder: list[Object]) -> Remote:
    objects = [listing[name] for name in (key, f"{key}-wal") if name in listing] if key in listing else in_folder
    return Remote(bucket, key, tuple(objects), settings)


def _lay_out(skeleton: Mirror, settings: S3, bucket: str, listing: dict[str, Object]) -> list[str]:
    """Gives the keys of recordings that no file can stand for."""
    odd, read = [], []
    for key, each in listing.items():
        folder, slash, name = key.rpartition("/")
        is_telling = name == splits.METADATA or f"/{key}".endswith(f"/{_INFO}")
        if not (is_telling or (is_recording := formats.by_extension(Path(name)))):
            continue
        try:
            path = skeleton.path(bucket, key)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("xb").close()
        except (InputError, OSError, ValueError):
            odd += [key] if not is_telling and is_recording else []
            continue
        # Numbered MCAP files with no metadata may be one run or many, which their two ends tell.
        split, start = splits.numbered(name), folder + slash
        is_split = split and name.endswith(".mcap") and f"{start}{split[0]}_0.mcap" in listing
        if is_telling or (is_split and start + splits.METADATA not in listing):
            read.append((path, each))
    with ThreadPoolExecutor(_THREADS) as threads:
        try:
            list(threads.map(lambda entry: _fill_ends(settings, bucket, *entry), read))
        finally:
            threads.shutdown(cancel_futures=True)
    return odd


def _fill_ends(settings: S3, bucket: str, path: Path, stored: Object) -> None:
    """The rest of the file is a hole, which takes no room."""
    # What cannot be read now will say so when it is fetched.
    with suppress(InputError), path.open("r+b") as file:

        def fill(start: int, end: int) -> bytes:
            file.seek(start)
            file.write(data := b"".join(pieces(settings, bucket, stored, start, min(end, stored.size))))
            return data

        if path.suffix != ".mcap" or stored.size <= _END_BYTES:
            fill(0, _END_BYTES)
            return
        fill(0, magic.HEAD_BYTES)
        tail_at = stored.size - _END_BYTES
        (summary_at,) = _FOOTER.unpack(fill(tail_at, stored.size)[-_FOOTER.size :])
        if 0 < summary_at < tail_at < summary_at + _MAX_SUMMARY_BYTES:
            fill(summary_at, tail_at)
