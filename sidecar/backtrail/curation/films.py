"""A camera's pictures over one pair, from messages or from a data set's own files. It needs the `video` extra."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
import numpy as np
from numpy.typing import NDArray

from backtrail.curation.layout import MisfitError
from backtrail.curation.readings import Payload, Reading, Times, held
from backtrail.recordings.decoding import Decoder, bytes_of, decoder, rows_of
from backtrail.recordings.lerobot_cameras import Catalog

Picture = NDArray[np.uint8]
"""Height, width and RGB."""
Stream = Iterator[tuple[int, av.VideoFrame]]

KEYFRAME_REACH_NS = 10 * 10**9
"""How long before a pair a video's last keyframe is looked for."""
MAX_PIXELS = 1 << 26
# A data set's stamps are 32-bit floats, and one just short of its frame would show the frame before.
_ROUNDING_NS = 1_000_000
# FFmpeg's flags. Its quick rounding darkens a picture by a level or two each time.
_ACCURATE_BILINEAR = 0x2 | 0x2000 | 0x4000 | 0x40000
_VIDEO_CODECS = {"h264": "h264", "h265": "hevc", "vp9": "vp9", "av1": "libdav1d"}
_STILL_CODECS = {b"\x89PNG": "png", b"\xff\xd8\xff": "mjpeg", b"RIFF": "webp"}
# ROS's and Foxglove's names, with FFmpeg's and the bytes of a pixel.
_PIXELS = {
    **dict.fromkeys(("mono8", "8uc1"), ("gray", 1)),
    **dict.fromkeys(("bgr8", "8uc3"), ("bgr24", 3)),
    **dict.fromkeys(("bgra8", "8uc4"), ("bgra", 4)),
    **dict.fromkeys(("yuv422", "uyvy"), ("uyvy422", 2)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("yuyv422", 2)),
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
    "rgb8": ("rgb24", 3),
    "rgba8": ("rgba", 4),
    "mono16": ("gray16le", 2),
}


class NotColourError(MisfitError):
    """The topic is of a kind that no colour video can hold, such as depth."""


class Film(NamedTuple):
    times_ns: Times
    """When it has a new picture."""
    stream: Callable[[Times], Stream]
    """In time order: at least the pictures that are in force at these moments."""

    def pictures(self, topic: str, moments_ns: Times, shape: Sequence[int]) -> Iterator[Picture]:
        """The latest at each moment, scaled to a height and width. With none, to its own made even, as codecs need."""
        with _blaming(topic):
            stream, current, picture = self.stream(moments_ns), None, None
            upcoming = next(stream, None)
            for moment_ns in moments_ns.tolist():
                while upcoming and upcoming[0] <= moment_ns:
                    current, picture, upcoming = upcoming[1], None, next(stream, None)
                if current is None:
                    raise ValueError("it has no picture yet at the first frame")
                if picture is None:
                    shape = shape or [size + size % 2 for size in (current.height, current.width)]
                    scaled = current.reformat(shape[1], shape[0], "rgb24", interpolation=_ACCURATE_BILINEAR)
                    picture = cast(Picture, scaled.to_ndarray())
                yield picture


@contextmanager
def _blaming(topic: str) -> Iterator[None]:
    try:
        yield
    except MisfitError:
        raise
    # The decoders have no base class for what a damaged message makes them raise.
    except Exception as error:
        raise MisfitError(f"The pictures of {topic} cannot be read: {str(error)[:200].rstrip('.')}.") from None


def of_messages(topic: str, reading: Reading, payloads: Sequence[Payload], start_ns: int, end_ns: int) -> Film:
    first = max(sum(payload.time_ns <= start_ns - KEYFRAME_REACH_NS for payload in payloads) - 1, 0)
    payloads = [payload for payload in payloads[first:] if payload.time_ns <= end_ns]
    if not payloads:
        raise MisfitError(f"{topic} had sent no picture by its end.")
    decoders: dict[int, Decoder] = {}

    def messages(chosen: Sequence[Payload]) -> Iterator[tuple[int, Any]]:
        for payload, data in zip(chosen, reading.data(chosen), strict=True):
            if payload.channel not in decoders:
                decoders[payload.channel] = decoder(reading.channels[payload.channel])
            yield payload.time_ns, decoders[payload.channel](data)

    def stills(moments_ns: Times) -> Stream:
        chosen = [payloads[row] for row in np.unique(held(times_ns, moments_ns)) if row >= 0]
        return ((time_ns, _still(topic, message)) for time_ns, message in messages(chosen))

    times_ns = np.array([payload.time_ns for payload in payloads], np.int64)
    with _blaming(topic):
        _, message = next(messages(payloads[-1:]))
        if (codec := _VIDEO_CODECS.get(str(getattr(message, "format", "")).lower())) is None:
            return Film(times_ns, stills)
        first_ns, _ = next(_packets(codec, messages(payloads)), (end_ns + 1, None))
        return Film(times_ns[times_ns >= first_ns], lambda _: _packets(codec, messages(payloads)))


def of_data_set(catalog: Catalog, key: str, episode: str, rows_ns: Times) -> Film:
    """`rows_ns` are the times of the episode's rows, each of which has a picture."""
    with _blaming(key):
        if catalog.features.get(key, {}).get("dtype") == "video":
            path, start_s = catalog.video(key, int(episode))
            return Film(rows_ns, partial(_video_file, path, start_s, rows_ns))
        if key not in catalog.features:
            raise ValueError("the data set has no such camera")
        images = catalog.images(key, int(episode))
        times_ns = np.array([round(second * 1e9) - _ROUNDING_NS for second, _ in images], np.int64)
        return Film(
            rows_ns,
            lambda moments_ns: (
                (times_ns[row], _packed(images[row][1])) for row in np.unique(held(times_ns, moments_ns))
            ),
        )


def _video_file(path: Path, start_s: float, rows_ns: Times, moments_ns: Times) -> Stream:
    first_ns, last_ns = rows_ns[held(rows_ns, moments_ns[[0, -1]])].tolist()
    # Given a name and no format, FFmpeg would follow a playlist to other files or to the network.
    with path.open("rb") as file, av.open(file, format="mp4", mode="r") as container:
        stream = container.streams.video[0]
        container.seek(int((start_s + first_ns / 1e9) / float(stream.time_base or 1)), stream=stream)
        for frame in container.decode(stream):
            time_ns = round((frame.time - start_s) * 1e9)
            yield time_ns - _ROUNDING_NS, frame
            if time_ns + _ROUNDING_NS >= last_ns:
                return
    raise ValueError(f"{path.name} ends before the episode does")


def _packets(codec: str, messages: Iterator[tuple[int, Any]]) -> Stream:
    """A picture is timed by the message that completes it."""
    context = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    # More threads would hold pictures back.
    context.thread_count = 1
    has_begun = False
    for time_ns, message in messages:
        # What comes before the first keyframe cannot be decoded.
        with suppress(*(() if has_begun else (av.FFmpegError,))):
            for frame in context.decode(av.Packet(bytes_of(message.data))):
                has_begun = True
                yield time_ns, frame


def _still(topic: str, message: Any) -> av.VideoFrame:
    data = bytes_of(message.data)
    if not hasattr(message, "encoding"):
        if "depth" in message.format.lower() or message.format.upper().startswith(("16UC1", "32FC1")):
            raise NotColourError(f"The pictures of {topic} are depth, which a colour video would spoil.")
        return _packed(data)
    if message.encoding.lower() not in _PIXELS:
        raise NotColourError(f"The pictures of {topic} are {message.encoding[:40]}, which is neither colour nor grey.")
    pixels, size = _PIXELS[message.encoding.lower()]
    rows = rows_of(data, message.height, getattr(message, "step", 0), message.width * size)
    if pixels.endswith("le") and getattr(message, "is_bigendian", False):
        pixels = pixels.removesuffix("le") + "be"
    frame = av.VideoFrame(message.width, message.height, pixels)
    plane = frame.planes[0]
    padded = np.zeros((message.height, plane.line_size), np.uint8)
    padded[:, : rows.shape[1]] = rows
    plane.update(padded.tobytes())
    return frame


def _packed(data: bytes) -> av.VideoFrame:
    codec = next((codec for magic, codec in _STILL_CODECS.items() if data.startswith(magic)), None)
    if codec is None:
        raise ValueError("they are not JPEG, PNG, WebP, H.264, H.265, VP9 or AV1")
    context = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    context.thread_count, context.options = 1, {"max_pixels": str(MAX_PIXELS)}
    return context.decode(av.Packet(data))[0]
