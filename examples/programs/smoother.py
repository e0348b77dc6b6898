"""A program in Python: on each tick, it moves the speed a little toward the latest request."""

from typing import Any


class Smoother:
    def __init__(self, most_change: float) -> None:
        self.most_change, self.wanted, self.speed = most_change, 0.0, 0.0

    def on_message(self, topic: str, message: Any, time_ns: int) -> None:
        self.wanted = message.speed

    def on_timer(self, name: str, time_ns: int) -> dict[str, Any]:
        self.speed += max(-self.most_change, min(self.most_change, self.wanted - self.speed))
        return {"/smooth": {"speed": self.speed}}
