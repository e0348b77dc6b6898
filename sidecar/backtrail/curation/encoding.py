"""Pictures as H.264 or JPEG. It needs the `video` extra."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from backtrail.curation.films import Picture

CODEC, PIXELS = "h264", "yuv420p"
# Training reads frames at random, so every other one is a keyframe, as in LeRobot's own recordings.
_H264 = {"g": "2", "crf": "20", "preset": "veryfast", "bf": "0"}


def write_video(path: Path, pictures: Iterable[Picture], fps: int) -> None:
    """Picture n is shown at exactly n / fps."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options=_H264)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width, stream.pix_fmt = *picture.shape[:2], PIXELS
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def jpegs(pictures: Iterable[Picture]) -> list[bytes]:
    context = av.CodecContext.create("mjpeg", "w")
    context.pix_fmt, context.time_base, context.thread_count = "yuvj444p", Fraction(1), 1
    context.qmin = context.qmax = 2
    encoded: list[bytes] = []
    previous = None
    for picture in pictures:
        if previous is None:
            context.height, context.width = picture.shape[:2]
        if picture is not previous:
            (packet,) = context.encode(av.VideoFrame.from_ndarray(picture, format="rgb24"))
        encoded.append(encoded[-1] if picture is previous else bytes(packet))
        previous = picture
    return encoded
