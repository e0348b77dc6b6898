"""What a LeRobot data set keeps beside its frames, and so outside a clip: its videos and its joints' names."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import rerun as rr

from backtrail.model.v1.incident_pb2 import Incident
from backtrail.recordings.lerobot import MAX_INFO_BYTES
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.clip import Topic

MAX_VIDEO_BYTES = 600 << 20
_ODD = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


def draw(canvas: Canvas, folder: Path, incident: Incident, topics: Sequence[Topic]) -> None:
    times_ns = next((topic.times_ns for topic in topics if topic.channel.topic == "/frames"), [])
    try:
        with (folder / "meta" / "info.json").open("rb") as file:
            info = json.loads(file.read(MAX_INFO_BYTES))
        features = {key: dict(feature) for key, feature in info["features"].items()}
    except _ODD:
        return canvas.note("The data set's meta/info.json lists no features, so its videos are left out.")
    for key, feature in features.items():
        names = feature.get("names")
        names = next(iter(names.values()), None) if isinstance(names, dict) else names
        if isinstance(names, list) and [len(names)] == feature.get("shape"):
            canvas.joint_names[key] = list(map(str, names))
        if feature.get("dtype") == "image":
            canvas.contents.skipped[key] = "pictures inside the data set's tables are not drawn"
        if feature.get("dtype") == "video":
            try:
                _video(canvas, key, times_ns, *_find(folder, info, key, int(incident.origin.episode)))
            except _ODD as error:
                cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)[:200]
                canvas.contents.skipped[key] = f"its video cannot be read ({cause})"
    return None


def _find(folder: Path, info: Mapping[str, Any], key: str, episode: int) -> tuple[Path, float]:
    """The file, and the second at which the episode starts in it. In v3 a file holds many episodes."""
    import pyarrow.parquet as pq

    chunk = episode // (info.get("chunks_size") or 1000)
    values: dict[str, Any] = {"video_key": key, "episode_index": episode, "episode_chunk": chunk, "from_timestamp": 0}
    columns = {f"videos/{key}/{name}": name for name in ("chunk_index", "file_index", "from_timestamp")}
    for table in sorted((folder / "meta" / "episodes").rglob("[!.]*.parquet")):
        for row in pq.ParquetFile(table).read(["episode_index", *columns]).to_pylist():
            if row["episode_index"] == episode:
                values |= {name: row[column] for column, name in columns.items()}
    # Not str.format, with which a template could reach into objects.
    filled = re.sub(
        r"\{(\w+)(?::(0\dd))?\}", lambda found: format(values[found[1]], found[2] or ""), info["video_path"]
    )
    relative = PurePosixPath(filled)
    if relative.is_absolute() or ".." in relative.parts:
        raise ValueError("video_path leads out of the data set")
    return folder / relative, float(values["from_timestamp"])


def _video(canvas: Canvas, key: str, times_ns: Sequence[int], path: Path, start_s: float) -> None:
    if path.stat().st_size > MAX_VIDEO_BYTES or not path.is_file():
        raise ValueError(f"{path.name} is not a file of at most {MAX_VIDEO_BYTES >> 20} MiB")
    video, entity = rr.AssetVideo(contents=path.read_bytes(), media_type="video/mp4"), canvas.entity("/cameras", key)
    # This refuses what is no video, such as a Git LFS pointer.
    video.read_frame_timestamps_nanos()
    canvas.always(entity, video)
    # Stamps are 32-bit floats, and one just short of its frame would show the frame before.
    moments_ns = np.asarray(times_ns, np.int64) + round(start_s * 1e9) + 1_000_000
    canvas.over(times_ns, entity, rr.VideoFrameReference.columns_nanos(moments_ns))
    canvas.contents.cameras[entity] = key
