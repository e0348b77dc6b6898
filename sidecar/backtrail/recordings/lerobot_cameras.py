"""Where a LeRobot data set keeps each episode's pictures."""

from __future__ import annotations

import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

from backtrail.recordings.lerobot import MAX_INFO_BYTES

ODD = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)
"""What odd metadata makes this module raise."""

_PLACE = ("chunk_index", "file_index", "from_timestamp")


class Catalog:
    """What meta/ says of the features."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with (folder / "meta" / "info.json").open("rb") as file:
            self.info = json.loads(file.read(MAX_INFO_BYTES))
        self.features: dict[str, dict[str, Any]] = {key: dict(each) for key, each in self.info["features"].items()}
        self._places: dict[str, dict[int, dict[str, Any]]] = {}

    def names(self, key: str) -> list[str]:
        """Of a feature's numbers; empty unless each has one."""
        feature = self.features.get(key, {})
        names = feature.get("names")
        names = next(iter(names.values()), None) if isinstance(names, dict) else names
        return list(map(str, names)) if isinstance(names, list) and [len(names)] == feature.get("shape") else []

    def video(self, key: str, episode: int) -> tuple[Path, float]:
        """The file, and the second at which the episode starts in it. In v3 a file holds many episodes."""
        chunk = episode // (self.info.get("chunks_size") or 1000)
        values = {"video_key": key, "episode_index": episode, "episode_chunk": chunk, "from_timestamp": 0}
        values |= self._episodes(key).get(episode, {})
        # Not str.format, with which a template could reach into objects.
        filled = re.sub(
            r"\{(\w+)(?::(0\dd))?\}", lambda found: format(values[found[1]], found[2] or ""), self.info["video_path"]
        )
        relative = PurePosixPath(filled)
        if relative.is_absolute() or ".." in relative.parts:
            raise ValueError("video_path leads out of the data set")
        return self.folder / relative, float(str(values["from_timestamp"]))

    def images(self, key: str, episode: int) -> list[tuple[float, bytes]]:
        """The pictures of a feature that lies in the tables, each with its second."""
        import pyarrow.dataset as ds

        files = [str(file) for file in sorted((self.folder / "data").rglob("[!.]*.parquet"))]
        columns = {"second": ds.field("timestamp"), "image": ds.field(key)}
        rows = ds.dataset(files).to_table(columns, filter=ds.field("episode_index") == episode).to_pylist()
        return sorted((float(row["second"]), bytes(row["image"]["bytes"])) for row in rows)

    def _episodes(self, key: str) -> dict[int, dict[str, Any]]:
        import pyarrow.parquet as pq

        if key not in self._places:
            columns = {f"videos/{key}/{name}": name for name in _PLACE}
            tables = sorted((self.folder / "meta" / "episodes").rglob("[!.]*.parquet"))
            rows = (
                row for table in tables for row in pq.ParquetFile(table).read(["episode_index", *columns]).to_pylist()
            )
            self._places[key] = {row["episode_index"]: {name: row[c] for c, name in columns.items()} for row in rows}
        return self._places[key]
