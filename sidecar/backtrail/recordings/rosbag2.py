"""rosbag2 folders, and lone db3 files. The files decide; metadata.yaml only says which ones to expect."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import Finding
from backtrail.recordings import db3, fingerprint, magic, splits
from backtrail.recordings.findings import loss, oddity, some
from backtrail.recordings.layouts.fitting import fitted
from backtrail.recordings.pieces import McapFile, Piece, ReadOptions, Source, Storage

MAX_METADATA_BYTES = 16 << 20

# Nearly all of the file and slow to parse, while the storage files say the same.
_TOPICS_BLOCK = re.compile(r"^( +)topics_with_message_count:.*\n(?:\1[ -].*\n|\n)*", re.MULTILINE)


@dataclass(frozen=True)
class _Metadata:
    files: tuple[str, ...] = ()
    messages: int = 0
    distro: str = ""


def open_rosbag2(path: Path, options: ReadOptions) -> Source:
    findings: list[Finding] = []
    metadata, files = _Metadata(), [path]
    if path.is_dir():
        metadata = _read_metadata(path / splits.METADATA, findings)
        files = _choose_files(path, metadata.files, findings)

    usable: list[tuple[Path, bool]] = []
    for file in files:
        try:
            first = magic.head(file)
        except OSError as error:
            findings.append(loss(file, f"cannot be read ({error.strerror}), so its messages are lost."))
            continue
        if first.startswith((magic.MCAP, magic.SQLITE)):
            usable.append((file, first.startswith(magic.MCAP)))
        else:
            cause = "does not start as an MCAP or db3 file does" if first else "is empty (0 bytes)"
            findings.append(loss(file, f"{cause}, so its messages are lost. Copy it again if you can."))
    if not usable:
        causes = " ".join(finding.text for finding in findings[-3:])
        raise InputError(f"{path} is a rosbag2 folder with no readable .db3 or .mcap file. {causes}".strip())

    content = [part for file, _ in usable for part in (file, db3.write_ahead_log(file)) if part]
    pieces = partial(_pieces, path, usable, metadata, findings)
    storage = Storage([file for file, _ in usable], metadata.distro, findings)
    return Source(path, "rosbag2", fingerprint.of_files(content), lambda: fitted(pieces()), storage=storage)


def _pieces(path: Path, files: list[tuple[Path, bool]], metadata: _Metadata, found: list[Finding]) -> Iterator[Piece]:
    yield from found
    sizes = [file.stat().st_size for file, _ in files]
    total, done, messages = sum(sizes) or 1, 0, 0
    for (file, is_mcap), size in zip(files, sizes, strict=True):
        before, after = done / total, (done + size) / total
        done += size
        if is_mcap:
            yield McapFile(file, before, after)
            continue
        try:
            messages += yield from db3.read(file, metadata.distro, before, after)
        except db3.NotABagError as error:
            if len(files) == 1:
                raise InputError(f"{file} {error}") from error
            yield loss(file, str(error))
    if messages < metadata.messages and not any(is_mcap for _, is_mcap in files):
        yield oddity(path, f"{splits.METADATA} states {metadata.messages:,} messages, and {messages:,} were read.")


def _read_metadata(path: Path, findings: list[Finding]) -> _Metadata:
    if not path.is_file():
        findings.append(oddity(path, "is missing, so the files beside it were read in the order of their numbers."))
        return _Metadata()
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        if path.stat().st_size > MAX_METADATA_BYTES:
            raise ValueError("too large")
        text = _TOPICS_BLOCK.sub("", path.read_text(encoding="utf-8-sig"))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            stated = YAML(typ="base").load(text)[splits.METADATA_KEY]
        paths, distro = stated["relative_file_paths"], stated.get("ros_distro")
        # Up to version 3 the paths start with the folder's name. No path may lead out of the folder.
        names = tuple(name.replace("\\", "/").rpartition("/")[2] for name in paths)
        if not all(splits.stem(name) for name in names):
            raise ValueError("not storage files")
        return _Metadata(names, int(stated.get("message_count") or 0), distro if isinstance(distro, str) else "")
    except (YAMLError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        findings.append(oddity(path, "cannot be understood, so the files beside it decide. Run `ros2 bag reindex`."))
        return _Metadata()


def _choose_files(folder: Path, listed: tuple[str, ...], findings: list[Finding]) -> list[Path]:
    # Of a file and its compressed twin, the listed one is whole: metadata.yaml is written last.
    present: dict[str | None, Path] = {}
    for file in splits.storage_files(folder):
        if file.name in listed or splits.stem(file.name) not in present:
            present[splits.stem(file.name)] = file
    expected = {splits.stem(name): name for name in listed}

    if not expected.keys() & present.keys():
        files = splits.infer(folder) or list(present.values())
        if expected and len(files) < len(expected):
            text = f"{splits.METADATA} lists {some(listed)}, but the folder holds {len(files)} such files."
            findings.append(loss(folder, f"{text} Copy the whole folder again."))
        elif expected:
            findings.append(oddity(folder, f"its files are not named as in {splits.METADATA}, and were all read."))
        elif absent := _absent_numbers(files):
            findings.append(loss(folder, f"split {some(absent)} is missing, with its messages. Copy it here."))
        if not splits.has_metadata(folder):
            return files  # The search reports any other file as a recording of its own.
    else:
        runs = {split[0] for name in listed if (split := splits.numbered(name))}
        files = [
            file
            for stem, file in present.items()
            if stem in expected or ((split := splits.numbered(file.name)) and split[0] in runs)
        ]
        if missing := [name for stem, name in expected.items() if stem not in present]:
            text = f"{some(missing)} is listed in {splits.METADATA} but missing, with its messages. Copy it here."
            findings.append(loss(folder, text))
    read = {splits.stem(file.name) for file in files}
    if strays := [file.name for stem, file in present.items() if stem not in read]:
        findings.append(oddity(folder, f"{some(strays)} is no part of this bag and was not read. Give it by itself."))
    return files


def _absent_numbers(files: list[Path]) -> list[str]:
    numbers = {split[1] for file in files if (split := splits.numbered(file.name))}
    return [str(number) for number in range(max(numbers, default=0)) if number not in numbers]
