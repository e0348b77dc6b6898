"""What a LeRobot data set keeps beside its frames, and so outside a clip: its videos and its joints' names."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rerun as rr

from backtrail.model.v1.incident_pb2 import Incident
from backtrail.recordings.lerobot_cameras import ODD, Catalog
from backtrail.viewers.rerun.canvas import Canvas
from backtrail.viewers.rerun.clip import Topic

MAX_VIDEO_BYTES = 600 << 20


def draw(canvas: Canvas, folder: Path, incident: Incident, topics: Sequence[Topic]) -> None:
    times_ns = next((topic.times_ns for topic in topics if topic.channel.topic == "/frames"), [])
    try:
        catalog = Catalog(folder)
    except ODD:
        return canvas.note("The data set's meta/info.json lists no features, so its videos are left out.")
    for key, feature in catalog.features.items():
        if names := catalog.names(key):
            canvas.joint_names[key] = names
        if feature.get("dtype") == "image":
            canvas.contents.skipped[key] = "pictures inside the data set's tables are not drawn"
        if feature.get("dtype") == "video":
            try:
                _video(canvas, key, times_ns, *catalog.video(key, int(incident.origin.episode)))
            except ODD as error:
                cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)[:200]
                canvas.contents.skipped[key] = f"its video cannot be read ({cause})"
    return None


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
