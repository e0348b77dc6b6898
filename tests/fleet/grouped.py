"""Real sidecars in a group, each fed by a thread on a clock of its own."""

import math
import random
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import backtrail
from backtrail.api.serving import Server
from backtrail.model.v1.service_pb2 import Channel, PushRequest
from fleet.clipped import opt_in, until
from fleet.fleets import point
from rerun_scenes import link, tf
from scenes import flag, twist

CONFIG = """
robot_id = "{}"
[[decisions]]
topic = "/cmd_vel"
[[outcomes]]
topic = "/bumper"
outcome_kind = "collision"
cooldown = "0s"
[clip]
before = "{}"
after = "0.5s"
max_memory = "{}"
"""


class Robot:
    """Its clock reads `ahead_s` more than the wall at its start, and runs at `rate`. It drives along y = `lane`."""

    def __init__(self, folder, name, hub, ahead_s=0.0, rate=1, *, lane=0, group="", uploads=True, **more):
        self.name, self.folder, self._lane, self._rate = name, Path(folder, name), lane, rate
        self._began_ns, self._first_ns = time.monotonic_ns(), time.time_ns() + round(ahead_s * 1e9)
        section = group or 'name = "aisle"\nshared_frame = "map"'
        point(self.folder, hub.grpc_address, f"[group]\n{section}\n" + (opt_in("hub") if uploads else ""))
        self._picture = random.Random(0).randbytes(more.get("picture_bytes", 0))
        (config := self.folder / "robot.toml").write_text(
            CONFIG.format(name, more.get("before", "3s"), more.get("memory", "16MB"))
        )
        self.opened, self._stopping, self._lock = ExitStack(), threading.Event(), threading.Lock()
        self.server = self.opened.enter_context(Server(self.folder, config=config))
        self.client = self.opened.enter_context(backtrail.Client(str(self.server.grpc_address)))
        self.sends = 0
        self.slowest_ns = 0
        """From a message's stamp until the core had it, which no sidecar can measure."""
        (thread := threading.Thread(target=self._drive)).start()
        self.opened.callback(lambda: (self._stopping.set(), thread.join()))

    def clock_ns(self, steady_ns):
        return self._first_ns + (steady_ns - self._began_ns) * self._rate

    def jump(self, seconds):
        with self._lock:
            self._first_ns += seconds * 10**9

    def wait_until_it_listens(self):
        member = self.server.sidecar.member
        until(lambda: member._clock.at(time.monotonic_ns() - 10**9) and member._hub_clock)

    def bump(self):
        """Returns the moment, on the machine's steady clock."""
        return self._send(is_hit=True)

    def incidents(self):
        return self.client.list_incidents(with_linked=True)

    def _drive(self):
        while not self._stopping.wait(0.04):
            self._send()

    def _send(self, is_hit=False):
        with self._lock:
            time_ns = self.clock_ns(steady_ns := time.monotonic_ns())
            second = (steady_ns - self._began_ns) / 1e9
            place = link("map", "base_link", (0.4 * second, self._lane + 0.3 * math.sin(second / 2), 0))
            place["header"]["stamp"] = dict(zip(("sec", "nanosec"), divmod(time_ns, 10**9), strict=True))
            # The same wave on every robot, so that it lines up only if their clocks do.
            said = {"/tf": tf(place), "/cmd_vel": twist(math.sin(steady_ns / 5e8)), "/bumper": flag(is_hit)}
            request = PushRequest(channels=[Channel(topic="/camera", message_encoding="raw")])
            for topic, raw in said.items():
                schema = {"schema_name": raw.schema_name, "schema_encoding": "ros2msg", "schema": raw.schema.encode()}
                request.channels.add(topic=topic, message_encoding="cdr", **schema)
                request.messages.add(topic=topic, log_time_ns=time_ns, data=raw.data)
            if self._picture:
                request.messages.add(topic="/camera", log_time_ns=time_ns, data=self._picture)
            self.server.sidecar.push(request)
            self.sends += 1
            self.slowest_ns = max(self.slowest_ns, (time.monotonic_ns() - steady_ns) * self._rate)
        return steady_ns
