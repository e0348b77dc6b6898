"""A ULog format as a ROS 1 message type. Both are packed and little-endian, so only padding and text differ."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

MAX_SAMPLE_BYTES = 0xFFFF
MAX_DEPTH = 32

Formats = Mapping[str, Sequence[tuple[str, int, str]]]
"""Each field's type, array length (0 for none) and name, as pyulog gives them."""

_PRIMITIVES = {f"{sign}int{bits}_t": (f"{sign}int{bits}", bits // 8) for sign in ("", "u") for bits in (8, 16, 32, 64)}
_PRIMITIVES |= {"float": ("float32", 4), "double": ("float64", 8), "bool": ("bool", 1), "char": ("string", 1)}


@dataclass
class Layout:
    size: int = 0
    least_size: int = 0
    """A logger may leave out the padding at the end."""
    columns: list[int] = field(default_factory=list)
    """For each byte of the message, its offset in the sample; 0 where a string's length goes."""
    strings: list[tuple[int, int]] = field(default_factory=list)
    """The column of each string's length, and its capacity."""
    timestamp_at: int | None = None
    sections: dict[str, str] = field(default_factory=dict)
    """The definitions of this type, first, and of those that it uses."""

    def schema(self) -> bytes:
        own, *used = self.sections.items()
        return (own[1] + "".join(f"{'=' * 80}\nMSG: {type_name(name)}\n{text}" for name, text in used)).encode()

    def encode(
        self, file: NDArray[np.uint8], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """The messages, end to end, of the samples at `offsets`, and their sizes."""
        rows = file[offsets[:, None] + np.array(self.columns, np.int64)]
        if not self.strings:
            return rows.ravel(), np.full(len(rows), len(self.columns), np.int64)
        keep = np.ones(rows.shape, bool)
        for at, capacity in self.strings:
            text = slice(at + 4, at + 4 + capacity)
            keep[:, text] = np.logical_and.accumulate(rows[:, text] != 0, axis=1)
            rows[:, at : at + 4] = keep[:, text].sum(axis=1).astype("<u4")[:, None].view(np.uint8)
        return rows[keep], keep.sum(axis=1)


def type_name(name: str) -> str:
    return f"px4/{_identifier(name)}"


def _identifier(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def layout_of(name: str, formats: Formats, known: dict[str, Layout], depth: int = 0) -> Layout:
    """Raises ValueError for a format that is missing, too large or nested in itself. `known` is a cache."""
    if name in known:
        return known[name]
    if not formats.get(name):
        raise ValueError(f"the format {name!r} is not defined")
    if depth > MAX_DEPTH:
        raise ValueError(f"formats nest more than {MAX_DEPTH} deep")
    layout, lines = Layout(sections={name: ""}), []
    for kind, length, field_name in formats[name]:
        inner = None if kind in _PRIMITIVES else layout_of(kind, formats, known, depth + 1)
        ros_type, item_size = (type_name(kind), inner.size) if inner else _PRIMITIVES[kind]
        start, count = layout.size, max(length, 1)
        layout.size += count * item_size
        if layout.size > MAX_SAMPLE_BYTES:
            raise ValueError(f"the format {name!r} is larger than a ULog message can be")
        if field_name.startswith("_padding"):
            continue
        layout.least_size = layout.size - (inner.size - inner.least_size if inner else 0)
        lines.append(f"{ros_type}{f'[{length}]' if length and kind != 'char' else ''} {_identifier(field_name)}\n")
        if inner:
            layout.sections |= inner.sections
            for item in range(start, layout.size, item_size):
                layout.strings += [(len(layout.columns) + at, capacity) for at, capacity in inner.strings]
                layout.columns += [item + column for column in inner.columns]
            continue
        if kind == "char":
            layout.strings.append((len(layout.columns), count))
            layout.columns += [0] * 4
        elif (kind, length, field_name) == ("uint64_t", 0, "timestamp"):
            layout.timestamp_at = start
        layout.columns += range(start, layout.size)
    layout.sections[name] = "".join(lines)
    known[name] = layout
    return layout
