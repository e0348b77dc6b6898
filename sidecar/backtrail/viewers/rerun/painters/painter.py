"""What every painter is, and the part that those in 3D share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import Canvas, transform
from backtrail.viewers.rerun.colors import Color
from backtrail.viewers.rerun.geometry import Pose, frame_of, stamp_of


class Painter(ABC):
    most: ClassVar[int] = 20_000
    most_bytes: ClassVar[int] = 16 << 20
    """A clip's topic with more messages than `most`, or more bytes than this, is thinned."""

    def __init__(self, canvas: Canvas, channel: Channel) -> None:
        self.canvas, self.channel, self.topic = canvas, channel, channel.topic

    @staticmethod
    @abstractmethod
    def fits(schema_name: str, message: Any) -> bool: ...

    def is_whole(self, message: Any) -> bool:
        """Whether it leaves nothing of such a message for a later painter."""
        return True

    def needs_each(self, message: Any) -> bool:
        """Whether no such message stands in for the one before, so that none may be left out."""
        return False

    @abstractmethod
    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        """Draws the next messages. It may raise for one that makes no sense."""

    def hold(self, time_ns: int, message: Any) -> None:  # noqa: B027 (most have nothing to keep)
        """Keeps the last message before the outcome in sight, wherever the cursor is."""

    def reach(self, time_ns: int) -> None:  # noqa: B027
        """Time has come this far."""


class Placed(Painter):
    """Draws each message in its own frame, and puts that frame in its place."""

    most = 1500
    color: ClassVar[Color]
    held_color: ClassVar[Color | None] = colors.OUTCOME

    @abstractmethod
    def shape(self, message: Any, color: Color) -> tuple[Pose, Any]:
        """The archetype, and its pose in the message's frame."""

    def add(self, times_ns: Sequence[int], messages: Sequence[Any]) -> None:
        for time_ns, message in zip(times_ns, messages, strict=True):
            offset, shape = self.shape(message, self.color)
            root, pose = self.canvas.space(frame_of(message), time_ns, stamp_of(message))
            self.canvas.at(time_ns, self.canvas.entity(root, self.topic), transform(pose.then(offset)), shape)

    def hold(self, time_ns: int, message: Any) -> None:
        if self.held_color:
            offset, shape = self.shape(message, self.held_color)
            root, pose = self.canvas.space(frame_of(message), time_ns, stamp_of(message))
            self.canvas.always(
                self.canvas.entity(f"{root}/_at_outcome", self.topic), transform(pose.then(offset)), shape
            )
