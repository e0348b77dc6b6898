"""What really happens: the base and its sensors, and whatever gets in its way."""

from __future__ import annotations

import cmath
import math

import numpy as np

from causes.world import Run, Upset, clip
from causes.worlds.nav2.warehouse import RACKS, RADIUS_M, STATIONS, WALLS, Box, gap, room

DT, TRACK_M, JUT_M = 0.05, 0.45, 0.24


class Moment:
    """The step that is running: its upsets and its noise, which does not depend on them."""

    def __init__(self, run: Run, steps: int) -> None:
        self.run = run
        self.t = 0.0
        self.noises: list[list[float]] = np.random.default_rng(run.seed).normal(size=(steps, 12)).tolist()
        self.noise: list[float] = self.noises[0]
        self.active: dict[str, Upset] = {}

    def advance(self, step: int, t: float) -> None:
        self.t, self.noise = t, self.noises[step]
        self.active = {upset.kind: upset for upset in self.run.upsets if upset.start <= t < upset.end}

    def at(self, node: int) -> float:
        """When the node at this place in the chain publishes."""
        return self.t + 0.003 + 0.005 * node + 0.0004 * self.noise[5 + node]

    def strike(self, upset: Upset, t: float) -> None:
        self.run.struck[upset] = (self.run.struck.get(upset, (t, t))[0], t)

    def size(self, kind: str, t: float) -> float:
        """The size of an upset that acts on the message at `t`, or 0."""
        if upset := self.active.get(kind):
            self.strike(upset, t)
            return upset.size
        return 0.0

    def begins(self, kind: str, t: float) -> Upset | None:
        """An upset that acts once, the first time that it is asked for."""
        upset = self.active.get(kind)
        if upset is None or upset in self.run.struck:
            return None
        self.strike(upset, t)
        return upset

    def log(self, t: float, level: int, node: str, text: str) -> None:
        self.run.say(t + 0.0007, "/rosout", (level, node, text))


def square(centre: complex, half_m: float) -> Box:
    return (centre.real - half_m, centre.imag - half_m, centre.real + half_m, centre.imag + half_m)


class Floor:
    def __init__(self, now: Moment) -> None:
        self.now, rng = now, now.run.rng("floor")
        self.station = rng.randrange(len(STATIONS))
        self.at, self.yaw = STATIONS[self.station], rng.uniform(-math.pi, math.pi)
        self.odom_at, self.odom_yaw = complex(rng.uniform(-5, 5), rng.uniform(-5, 5)), rng.uniform(-math.pi, math.pi)
        self.v = self.w = 0.0  # of the wheels
        self.velocity, self.sliding = 0j, 0j  # over the ground
        self.command, self.commanded_at = (0.0, 0.0), 0.0
        self.wheel_scale, self.wheel_skew = rng.gauss(1, 0.008), rng.gauss(0, 0.006)
        # Pallets stick out of each rack, below the laser's plane and absent from the map.
        self.solids = [(rack, rng.uniform(0.08, JUT_M)) for rack in RACKS] + [(wall, 0.0) for wall in WALLS]
        self.pallet: Box | None = None
        self.loaded = False  # an empty pallet is too low for the laser
        self.person = 0j
        self.seen: tuple[Box, ...] = ()

    def step(self, step: int) -> None:
        now, run = self.now, self.now.run
        t, noise, heading = now.at(0), now.noise, cmath.rect(1, self.yaw)
        if now.active or self.seen or self.pallet:
            self.intrude(t, heading)
        v, w = self.command if t - self.commanded_at < 0.5 else (0.0, 0.0)
        self.v += clip((v - self.v) / 0.15, 0.9) * DT
        self.w += clip((w - self.w) / 0.15, 2.5) * DT
        if run.failed_at is not None:  # the bumper cuts the motors
            self.v, self.w, self.sliding = 0.0, 0.0, 0j
        ground_v = self.v * self.wheel_scale
        ground_w = self.w + self.v * (self.wheel_skew + 0.02 * noise[0])
        if slip := now.size("wheel_slips", t):
            lost = abs(slip) * (self.v + math.copysign(TRACK_M / 2, slip) * self.w)
            ground_v, ground_w = ground_v - lost / 2, ground_w - math.copysign(1, slip) * lost / TRACK_M
        push = now.size("shove", t) if run.failed_at is None else 0.0
        self.sliding = self.sliding * 0.85 + 1j * heading * push * DT
        ground_w += 0.5 * (self.sliding / heading).imag
        velocity = ground_v * heading + self.sliding
        accel, self.velocity = (velocity - self.velocity) / DT / heading, velocity
        self.at += velocity * DT
        self.yaw += ground_w * DT
        self.odom_at += cmath.rect(self.v * DT, self.odom_yaw)
        self.odom_yaw += self.w * DT
        run.say(t, "/odom", (self.odom_at, self.odom_yaw, self.v, self.w))
        run.say(t + 0.0003, "/tf", ("odom", "base_link", self.odom_at, self.odom_yaw))
        run.say(t + 0.0011, "/imu", (accel, ground_w, self.yaw, self.v))
        if run.failed_at is None and self.touches():
            run.fail(t + 0.045, "/bumper")
        elif step % 4 == 0:
            run.say(t + 0.0016, "/bumper", run.failed_at is not None)

    def intrude(self, t: float, heading: complex) -> None:
        now = self.now
        if drop := now.begins("pallet_dropped", t):
            self.pallet = square(self.at + heading * complex(1.0 + abs(drop.size), drop.size), 0.4)
            self.loaded = now.noise[1] > -0.5
        elif "pallet_dropped" not in now.active:
            self.pallet = None
        if now.begins("person_passes", t):
            self.person = self.at + heading * complex(1.35, 0.15 * now.noise[1])
        self.seen = (square(self.person, 0.15),) if "person_passes" in now.active else ()
        if self.pallet and self.loaded:
            self.seen += (self.pallet,)

    def touches(self) -> bool:
        if self.pallet and gap(self.at, self.pallet) < RADIUS_M:
            return True
        is_near = room(self.at) < RADIUS_M + JUT_M + 0.08
        return is_near and any(gap(self.at, box) < RADIUS_M + jut for box, jut in self.solids)
