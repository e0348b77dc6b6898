"""What every format's writer does, and the writer of Parquet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from backtrail.curation.frames import Frames
from backtrail.model.v1.curation_pb2 import Basis, ExportedFeature

if TYPE_CHECKING:
    from backtrail.curation.films import Picture


class Writer(Protocol):
    """Writes one split."""

    def add(self, frames: Frames, cameras: Mapping[str, Iterator[Picture]]) -> None:
        """If a camera raises `MisfitError`, nothing of the episode stays."""

    def finish(self, features: Sequence[ExportedFeature]) -> None: ...

    def close(self) -> None: ...


def numbering(frames: Frames, episode: int, first_index: int, fps: int) -> dict[str, NDArray[Any]]:
    counts = np.arange(len(frames.times_ns), dtype=np.int64)
    return {
        "timestamp": (counts / fps).astype(np.float32),
        "frame_index": counts,
        "episode_index": np.full_like(counts, episode),
        "index": first_index + counts,
    }


def column(values: NDArray[Any]) -> Any:
    """Rows of several numbers become lists."""
    flat = pa.array(values.reshape(-1))
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


class ParquetWriter:
    """One file, with a row for each frame and a row group for each pair."""

    def __init__(self, stem: Path, fps: int, _embodiment: str) -> None:
        self._path, self._fps = stem.with_suffix(".parquet"), fps
        self._file: Any = None
        self._episodes = self._rows = 0

    def add(self, frames: Frames, cameras: Mapping[str, Iterator[Picture]]) -> None:
        pair, count = frames.pair, len(frames.times_ns)
        numbers = frames.features | frames.labels | numbering(frames, self._episodes, self._rows, self._fps)
        columns = {name: column(values) for name, values in numbers.items()}
        texts = {
            "task": frames.task,
            "label.kind": pair.outcome.kind,
            "label.topic": pair.topic,
            "label.basis": Basis.Name(pair.basis).removeprefix("BASIS_").lower(),
            "source.pair_id": pair.id,
            "source.robot_id": pair.identity.robot_id,
            "source.policy_version": pair.identity.policy_version,
        }
        columns |= {name: pa.repeat(text, count) for name, text in texts.items()}
        if cameras:
            from backtrail.curation.encoding import jpegs

            columns |= {name: pa.array(jpegs(pictures), pa.large_binary()) for name, pictures in cameras.items()}
        table = pa.table(columns)
        self._file = self._file or pq.ParquetWriter(self._path, table.schema, compression="zstd")
        self._file.write_table(table)
        self._episodes, self._rows = self._episodes + 1, self._rows + count

    def finish(self, _features: Sequence[ExportedFeature]) -> None:
        self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
