"""Raw, compressed and depth images, and video."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import rerun as rr

from backtrail.recordings.decoding import bytes_of, rows_of
from backtrail.viewers.rerun.geometry import has
from backtrail.viewers.rerun.painters.painter import Painter

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"
_CODECS = {"h264": rr.VideoCodec.H264, "h265": rr.VideoCodec.H265, "av1": rr.VideoCodec.AV1}
_CHANNELS = {"mono": "L", "rgb": "RGB", "rgba": "RGBA", "bgr": "BGR", "bgra": "BGRA"}
_OPENCV = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}
_DEPTHS = {"16UC1": ("u2", 1000.0), "32FC1": ("f4", 1.0)}
"""The type of a pixel, and how many units make a metre."""


def is_video(message: Any) -> bool:
    return str(getattr(message, "format", "")).lower() in _CODECS


class Camera(Painter):
    most, most_bytes = 4000, 400 << 20

    def needs_each(self, message: Any) -> bool:
        return is_video(message)

    @staticmethod
    def fits(schema_name: str, message: Any) -> bool:
        is_packed = isinstance(getattr(message, "format", None), str) and "Audio" not in schema_name
        return has(message, "data") and (is_packed or has(message, "width", "height", "encoding"))

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        entity = self.canvas.entity("/cameras", self.topic)
        for time_ns, message in zip(times_ns, messages, strict=True):
            self.canvas.at(time_ns, entity, _picture(message))
            self.canvas.contents.cameras[entity] = self.topic

    def hold(self, time_ns: int, message: Any) -> None:
        if not is_video(message):
            entity = self.canvas.entity("/cameras/_at_outcome", self.topic)
            self.canvas.always(entity, _picture(message))
            self.canvas.contents.stills[entity] = self.topic


def _picture(message: Any) -> Any:
    data = bytes_of(message.data)
    if has(message, "encoding"):
        return _raw(message, data)
    if is_video(message):
        return rr.VideoStream(_CODECS[message.format.lower()], sample=data)
    if "compressedDepth" in message.format:
        return _packed_depth(message.format, data)
    if data.startswith(_PNG) and message.format.startswith("16UC1"):
        return rr.EncodedDepthImage(data, media_type="image/png", meter=1000.0)
    if not data.startswith((_PNG, _JPEG)):
        raise ValueError(f"its data, in the format {message.format[:40]}, is not JPEG, PNG, H.264, H.265 or AV1")
    return rr.EncodedImage(contents=data, media_type="image/png" if data.startswith(_PNG) else "image/jpeg")


def _image(cells: Any, model: Any) -> Any:
    """Given an array, Rerun would guess which of its axes are which."""
    height, width, _ = cells.shape
    return rr.Image(bytes=cells.tobytes(), width=width, height=height, color_model=model, datatype=cells.dtype.type)


def _raw(message: Any, data: bytes) -> Any:
    encoding, width, height = _OPENCV.get(message.encoding, message.encoding), message.width, message.height
    order = ">" if getattr(message, "is_bigendian", False) else "<"

    def read(kind: str, channels: int) -> Any:
        rows = rows_of(data, height, getattr(message, "step", 0), width * channels * int(kind[1]))
        return rows.view(order + kind).astype(kind, copy=False).reshape(height, width, channels)

    if encoding in _DEPTHS:
        kind, meter = _DEPTHS[encoding]
        return rr.DepthImage(read(kind, 1)[..., 0], meter=meter)
    if (named := re.fullmatch(r"([a-z]+)(8|16)", encoding)) and (model := _CHANNELS.get(named[1])):
        return _image(read("u1" if named[2] == "8" else "u2", len(model)), model)
    if mosaic := re.fullmatch(r"bayer_([rgb]{4})(8|16)", encoding):
        cells = read("u1" if mosaic[2] == "8" else "u2", 1)[: height // 2 * 2, : width // 2 * 2]
        places = (divmod(mosaic[1].index(color), 2) for color in "rgb")
        return _image(np.concatenate([cells[row::2, column::2] for row, column in places], axis=2), "RGB")
    if encoding in ("yuv422", "uyvy", "yuv422_yuy2", "yuyv"):
        pairs = read("u1", 2)[..., :: -1 if encoding in ("yuv422", "uyvy") else 1]
        return rr.Image(bytes=pairs.tobytes(), width=width, height=height, pixel_format=rr.PixelFormat.YUY2)
    raise ValueError(f"its images are {encoding[:40]}, which is not drawn")


def _packed_depth(kind: str, data: bytes) -> Any:
    """image_transport's: a codec, two numbers that undo the rounding of floats, and a PNG."""
    from PIL import Image

    if not data.startswith(_PNG, 12):
        raise ValueError("its depth is not packed as PNG")
    if not kind.startswith("32FC1"):
        return rr.EncodedDepthImage(data[12:], media_type="image/png", meter=1000.0)
    scale, offset = struct.unpack_from("<ff", data, 4)
    inverse = np.asarray(Image.open(io.BytesIO(data[12:]), formats=["PNG"]), np.float32)
    return rr.DepthImage(np.divide(scale, inverse - offset, out=np.zeros_like(inverse), where=inverse > 0), meter=1.0)
