"""Reads the Parquet files of a LeRobot data set. Apart from `lerobot` because pyarrow is slow to import."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from backtrail.model.errors import InputError
from backtrail.model.v1 import recording_pb2 as pb
from backtrail.recordings import numerals
from backtrail.recordings.dates import MAX_NS, SECOND_NS
from backtrail.recordings.pieces import Channel, Episode, Piece
from backtrail.recordings.tables import names, source

BATCH_VALUES = 1 << 16
LISTED_FILES = 5

_BOOKKEEPING = ("timestamp", "frame_index", "index", "episode_index")
_UNREADABLE = (pa.ArrowException, OSError, ValueError)
_ODD_METADATA = (*_UNREADABLE, LookupError, TypeError, AttributeError, RecursionError)


def _is_list(kind: Any) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _schema(kind: Any) -> dict[str, Any] | None:
    """None for a type that holds bytes, such as an image."""
    if isinstance(kind, pa.BaseExtensionType):
        return _schema(kind.storage_type)
    if _is_list(kind):
        items = _schema(kind.value_type)
        return items and {"type": "array", "items": items}
    if pa.types.is_struct(kind):
        members = {member.name: _schema(member.type) for member in kind}
        return {"type": "object", "properties": members} if all(members.values()) else None
    if "binary" in str(kind) or pa.types.is_map(kind):
        return None
    if pa.types.is_integer(kind):
        return {"type": "integer"}
    return {"type": "number" if pa.types.is_floating(kind) else "boolean" if pa.types.is_boolean(kind) else "string"}


def _as_json(array: Any) -> Any:
    """An array of JSON texts. Arrow prints each float with the fewest digits that its own width needs."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _as_json(array.storage)
    if _is_list(kind):
        lists = array.cast(pa.list_(kind.value_type))
        lengths = pc.cumulative_sum(pc.list_value_length(lists).fill_null(0))
        offsets = pa.concat_arrays([pa.array([0], pa.int32()), lengths])
        items = pc.binary_join(pa.ListArray.from_arrays(offsets, _as_json(lists.flatten())), ",")
        return pc.if_else(lists.is_valid(), pc.binary_join_element_wise("[", items, "]", ""), "null")
    if pa.types.is_struct(kind):
        keys = [json.dumps(member.name) + ":" for member in kind]
        pairs = zip(keys, array.flatten(), strict=True)
        members = [pc.binary_join_element_wise(key, _as_json(values), "") for key, values in pairs]
        return pc.binary_join_element_wise("{", pc.binary_join_element_wise(*members, ","), "}", "")
    if pa.types.is_floating(kind):
        array = array.cast(pa.float32()) if pa.types.is_float16(kind) else array
        texts = pc.if_else(pc.is_nan(array), "null", array.cast(pa.string()))
        return pc.replace_substring(texts, "inf", numerals.LARGEST).fill_null("null")
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return array.cast(pa.string()).fill_null("null")
    return pa.array([json.dumps(text, ensure_ascii=False) for text in array.cast(pa.string()).to_pylist()], pa.string())


def _finding(kind: pb.FindingKind, severity: pb.Severity, text: str) -> pb.Finding:
    return pb.Finding(kind=kind, severity=severity, text=text)


def _json_lines(path: Path) -> list[Any]:
    with path.open(encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


class DataSet:
    def __init__(self, folder: Path, info: Mapping[str, Any], files: Sequence[Path], clock_column: str) -> None:
        self._folder, self._info, self._files, self._clock_column = folder, info, files, clock_column
        self._unit_ns = names.split_unit(clock_column)[1] or SECOND_NS
        self._warnings: list[str] = []
        self._tasks: dict[str, str] = {}
        self._episode_tasks: dict[str, str] = {}
        self._missing: list[str] = []
        for what, read in (("tasks", self._read_tasks), ("episodes", self._read_episodes)):
            try:
                read()
            except _ODD_METADATA:
                effect = "episodes may lack their task" if what == "tasks" else "a missing data file would go unnoticed"
                self._warnings.append(f"the list of {what} in meta/ is missing or unreadable, so {effect}.")

    def _read_tasks(self) -> None:
        path = self._folder / "meta" / "tasks.parquet"
        rows = pq.ParquetFile(path).read().to_pylist() if path.exists() else _json_lines(path.with_suffix(".jsonl"))
        # v3 keeps the text in pandas' index.
        self._tasks = {str(row["task_index"]): str(row.get("task") or row["__index_level_0__"]) for row in rows}

    def _read_episodes(self) -> None:
        meta = self._folder / "meta"
        tables = sorted((meta / "episodes").rglob("[!.]*.parquet"))
        columns = ["episode_index", "tasks", "data/chunk_index", "data/file_index"]
        rows = [row for table in tables for row in pq.ParquetFile(table).read(columns).to_pylist()]
        present = {file.relative_to(self._folder).as_posix() for file in self._files}
        present_names = {file.name for file in self._files}
        missing = {}
        for row in rows if tables else _json_lines(meta / "episodes.jsonl"):
            index = int(row["episode_index"])
            self._episode_tasks[str(index)] = str((row.get("tasks") or [""])[0])
            if tables:
                name = f"data/chunk-{row['data/chunk_index']:03d}/file-{row['data/file_index']:03d}.parquet"
                missing[name] = name not in present
            else:
                name = f"episode_{index:06d}.parquet"
                missing[name] = name not in present_names
        # Files under names of their own cannot be checked against the list.
        if not all(missing.values()) or not self._files:
            self._missing = [f"{name} is missing" for name, absent in missing.items() if absent]

    def _open(self, path: Path) -> Any:
        with path.open("rb") as raw:
            if raw.read(24).startswith(b"version https://git-lfs"):
                raise ValueError("it is a Git LFS pointer; run `git lfs pull`")
        file = pq.ParquetFile(path)
        columns = file.schema_arrow.names
        if self._clock_column not in columns:
            raise ValueError(
                f"it has no column {self._clock_column!r}; its columns are {', '.join(columns[:40])}; "
                'name the time in robot.toml with [clock] column = "..."'
            )
        return file

    def _cause(self, path: Path, error: Exception) -> str:
        return f"{path.relative_to(self._folder)} cannot be read ({' '.join(str(error).split())[:600]})"

    def check(self) -> list[Path]:
        """The files that exist. Raises InputError unless one opens, or the data set is meant to be empty."""
        causes = []
        for path in self._files:
            try:
                self._open(path).close()
            except _UNREADABLE as error:
                causes.append(self._cause(path, error))
            else:
                return [file for file in self._files if file.is_file() and os.access(file, os.R_OK)]
        if causes or self._missing or self._info.get("total_episodes"):
            cause = [*causes, *self._missing, "data/ holds no Parquet file"][0]
            raise InputError(f"{self._folder} has no frames that can be read: {cause}. Check that it is all there.")
        return []

    def pieces(self) -> Iterator[Piece]:
        losses, left_out = list(self._missing), dict[str, None]()
        channel, episode = None, None
        for position, path in enumerate(self._files):
            try:
                for piece in self._read(path, position, left_out, losses):
                    if isinstance(piece, Channel):
                        if piece != channel:
                            yield (channel := piece)
                    elif not isinstance(piece, Episode):
                        yield piece
                    elif piece.name != episode:
                        episode = piece.name
                        yield piece
            except _UNREADABLE as error:
                losses.append(self._cause(path, error))
        warnings = list(self._warnings)
        if left_out:
            warnings.append(f"columns of images or other bytes were left out: {', '.join(left_out)}.")
        for text in warnings:
            yield _finding(pb.FINDING_KIND_FORMAT, pb.SEVERITY_WARNING, f"{self._folder.name}: {text}")
        if losses:
            more = f"; and {len(losses) - LISTED_FILES} more" if len(losses) > LISTED_FILES else ""
            text = f"{self._folder.name}: {'; '.join(losses[:LISTED_FILES])}{more}. The rest was read."
            yield _finding(pb.FINDING_KIND_DAMAGE, pb.SEVERITY_LOSS, text + " Download those files again.")

    def _is_scalar(self, name: str) -> bool:
        """Some writers store a feature of shape [1] as a list."""
        features = self._info.get("features")
        feature = features.get(name) if isinstance(features, dict) else None
        return name in (*_BOOKKEEPING, "task_index") or (isinstance(feature, dict) and feature.get("shape") == [1])

    def _read(self, path: Path, position: int, left_out: dict[str, None], losses: list[str]) -> Iterator[Piece]:
        with self._open(path) as file:
            fields, wrapped = {}, set()
            for column in file.schema_arrow:
                if (schema := _schema(column.type)) is None:
                    left_out[column.name] = None
                    continue
                if schema["type"] == "array" and self._is_scalar(column.name):
                    wrapped.add(column.name)
                fields[column.name] = schema["items"] if column.name in wrapped else schema
            bookkeeping = [name for name in (*_BOOKKEEPING, self._clock_column) if name in fields]
            yield source.channel(1, "/frames", names.schema(fields), bookkeeping)
            template, order = names.template(list(fields))
            done = untimed = 0
            for batch in file.iter_batches(_batch_rows(file.metadata), columns=order, use_threads=False):
                arrays = {name: batch.column(name) for name in order}
                arrays |= {name: _unwrapped(name, arrays[name]) for name in wrapped}
                texts = {name: _as_json(array).to_pylist() for name, array in arrays.items()}
                payloads = [template % row for row in zip(*texts.values(), strict=True)]
                times_ns = [self._time_ns(text) for text in texts.get(self._clock_column, ["null"] * len(payloads))]
                untimed += times_ns.count(None)
                done += len(payloads)
                progress = (position + done / max(file.metadata.num_rows, done, 1)) / len(self._files)
                start = 0
                for name, run in groupby(texts.get("episode_index", [str(position)] * len(payloads))):
                    end = start + len(list(run))
                    task = self._tasks.get(texts["task_index"][start]) if "task_index" in texts else None
                    yield Episode(name, task or self._episode_tasks.get(name, ""))
                    messages = source.Messages([1] * (end - start), times_ns[start:end], payloads[start:end])
                    if full := source.batch(messages, progress):
                        yield full
                    start = end
            if untimed:
                losses.append(f"{path.relative_to(self._folder)} has no usable time in {untimed} of its {done} rows")

    def _time_ns(self, text: str) -> int | None:
        if not text[0].isdigit() and text != "-0":
            return None
        time_ns = numerals.scale(text, self._unit_ns)
        return time_ns if time_ns <= MAX_NS else None


def _batch_rows(metadata: Any) -> int:
    """Few rows where each is wide, as with a depth map stored as numbers."""
    if not metadata.num_row_groups:
        return 1
    group = metadata.row_group(0)
    values = sum(group.column(index).num_values for index in range(group.num_columns))
    return max(int(BATCH_VALUES * group.num_rows // max(values, 1)), 1)


def _unwrapped(name: str, array: Any) -> Any:
    if array.null_count or not pc.all(pc.equal(pc.list_value_length(array), 1), min_count=0).as_py():
        raise ValueError(f"column {name!r} should hold one value a row")
    return array.flatten()
