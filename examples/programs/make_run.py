"""Stands in for the robot: writes run.mcap, ten seconds from the middle of a drive toward a wall."""

import json
import random
from pathlib import Path

from mcap.writer import Writer

START_NS, MS_NS = 1_772_000_000 * 10**9, 10**6

with Path("run.mcap").open("wb") as file:
    writer, jitter = Writer(file), random.Random(0)
    writer.start()
    channels = {
        topic: writer.register_channel(topic, "json", 0) for topic in ("/request", "/range", "/smooth", "/cmd_vel")
    }

    def publish(topic: str, milliseconds: int, **fields: float) -> None:
        time_ns = START_NS + milliseconds * MS_NS + jitter.randrange(MS_NS)
        writer.add_message(channels[topic], time_ns, json.dumps(fields).encode(), time_ns)

    speed, metres = 0.4, 6.0
    for now in range(0, 10_000, 50):
        wanted = 0.4 if now < 3000 else 0.9
        speed += max(-0.05, min(0.05, wanted - speed))
        publish("/request", now, speed=wanted)
        publish("/range", now + 10, metres=metres)
        publish("/smooth", now + 25, speed=speed)
        publish("/cmd_vel", now + 27, speed=(driven := 0.0 if metres < 0.5 else speed))
        metres -= driven * 0.05
    writer.finish()
