"""Writes one split as a LeRobot v3 data set, with an episode for each pair."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from backtrail.curation.frames import Frames
from backtrail.curation.layout import MisfitError
from backtrail.curation.statistics import Tally
from backtrail.curation.writers import column, numbering
from backtrail.model.v1.curation_pb2 import ExportedFeature

if TYPE_CHECKING:
    from backtrail.curation.films import Picture

_DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_CHUNK_FILES, _DATA_FILE_MB, _VIDEO_FILE_MB = 1000, 100, 200
_SAMPLED_SIDE = 16
# LeRobot looks a task up by pandas' index, which only this marks as one.
_TASKS_INDEX = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": held_as, "metadata": None}
        for name, kind, held_as in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def _place(number: int) -> dict[str, int]:
    return {"chunk_index": number // _CHUNK_FILES, "file_index": number % _CHUNK_FILES}


class LeRobotWriter:
    def __init__(self, folder: Path, fps: int, embodiment: str) -> None:
        self._folder, self._fps, self._embodiment = folder, fps, embodiment
        self._episodes: list[dict[str, Any]] = []
        self._tasks: dict[str, int] = {}
        self._dtypes: dict[str, str] = {}
        self._tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._file: Any = None
        self._file_number = self._file_bytes = self._rows = 0

    def add(self, frames: Frames, cameras: Mapping[str, Iterator[Picture]]) -> None:
        number, count = len(self._episodes), len(frames.times_ns)
        pixels = self._write_videos(number, cameras)
        numbers = frames.features | frames.labels | numbering(frames, number, self._rows, self._fps)
        numbers["task_index"] = np.full(count, self._tasks.setdefault(frames.task, len(self._tasks)), np.int64)
        self._dtypes = {name: values.dtype.name for name, values in numbers.items()}
        # LeRobot stores a feature of one number as a plain value.
        columns = {
            name: column(values.reshape(-1) if values.size == count else values) for name, values in numbers.items()
        }
        self._write_rows(pa.table({**columns, "label.kind": pa.repeat(frames.pair.outcome.kind, count)}))

        row: dict[str, Any] = {"episode_index": number, "tasks": [frames.task], "length": count}
        row |= {"dataset_from_index": self._rows, "dataset_to_index": self._rows + count}
        row |= {f"data/{key}": value for key, value in _place(self._file_number).items()}
        row |= {f"meta/episodes/{key}": value for key, value in _place(0).items()}
        for name in cameras:
            place = {**_place(number), "from_timestamp": 0.0, "to_timestamp": count / self._fps}
            row |= {f"videos/{name}/{key}": value for key, value in place.items()}
        for name, values in (numbers | pixels).items():
            own = Tally()
            for tally in (own, self._tallies[name]):
                tally.add(values, count)
            row |= {f"stats/{name}/{key}": value for key, value in own.summary(is_camera=name in pixels).items()}
        self._episodes.append(row)
        self._rows += count

    def _write_videos(self, number: int, cameras: Mapping[str, Iterator[Picture]]) -> dict[str, NDArray[Any]]:
        """A file for each episode. Returns a sample of each camera's pixels, from 0 to 1."""
        if not cameras:
            return {}
        from backtrail.curation.encoding import write_video

        files = {name: self._folder / _VIDEO_PATH.format(video_key=name, **_place(number)) for name in cameras}
        samples: dict[str, list[Picture]] = {name: [] for name in cameras}
        try:
            for name, pictures in cameras.items():
                write_video(files[name], _sampling(pictures, samples[name]), self._fps)
        except MisfitError:
            for file in files.values():
                file.unlink(missing_ok=True)
            raise
        return {name: np.concatenate(sample) / 255 for name, sample in samples.items()}

    def _write_rows(self, table: Any) -> None:
        if self._file_bytes > _DATA_FILE_MB << 20:
            self.close()
            self._file, self._file_number, self._file_bytes = None, self._file_number + 1, 0
        if self._file is None:
            self._file = pq.ParquetWriter(self._made(_DATA_PATH.format(**_place(self._file_number))), table.schema)
        self._file.write_table(table)
        self._file_bytes += table.nbytes

    def finish(self, features: Sequence[ExportedFeature]) -> None:
        self.close()
        pq.write_table(pa.Table.from_pylist(self._episodes), self._made("meta/episodes/chunk-000/file-000.parquet"))
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        pq.write_table(
            tasks.replace_schema_metadata({"pandas": json.dumps(_TASKS_INDEX)}), self._made("meta/tasks.parquet")
        )
        described: dict[str, dict[str, Any]] = {}
        for name, dtype in {**self._dtypes, "label.kind": "string"}.items():
            described[name] = {"dtype": dtype, "shape": [1], "names": None}
        for feature in features:
            shape, names = list(feature.shape), list(feature.names)
            described[feature.name] = (
                {**described[feature.name], "shape": shape, "names": names} if names else self._video(shape)
            )
        info = {
            "codebase_version": "v3.0",
            "robot_type": self._embodiment or None,
            "total_episodes": len(self._episodes),
            "total_frames": self._rows,
            "total_tasks": len(self._tasks),
            "chunks_size": _CHUNK_FILES,
            "data_files_size_in_mb": _DATA_FILE_MB,
            "video_files_size_in_mb": _VIDEO_FILE_MB,
            "fps": self._fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH if any(not feature.names for feature in features) else None,
            "features": described,
        }
        stats = {name: tally.summary(is_camera=name not in self._dtypes) for name, tally in self._tallies.items()}
        self._made("meta/info.json").write_text(json.dumps(info, indent=2))
        self._made("meta/stats.json").write_text(json.dumps(stats, indent=2))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _video(self, shape: list[int]) -> dict[str, Any]:
        from backtrail.curation.encoding import CODEC, PIXELS

        facts = {"height": shape[0], "width": shape[1], "channels": 3, "codec": CODEC, "pix_fmt": PIXELS}
        info = {f"video.{key}": value for key, value in {**facts, "fps": self._fps, "is_depth_map": False}.items()}
        return {
            "dtype": "video",
            "shape": shape,
            "names": ["height", "width", "channels"],
            "info": {**info, "has_audio": False},
        }

    def _made(self, relative: str) -> Path:
        path = self._folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _sampling(pictures: Iterator[Picture], sample: list[Picture]) -> Iterator[Picture]:
    for picture in pictures:
        down, across = (max(size // _SAMPLED_SIDE, 1) for size in picture.shape[:2])
        sample.append(picture[down // 2 :: down, across // 2 :: across].reshape(-1, 3).copy())
        yield picture
