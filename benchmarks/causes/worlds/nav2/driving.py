"""The nodes between the plan and the wheels. Rates and thresholds are Jazzy's defaults unless noted."""

from __future__ import annotations

import cmath
import math

import numpy as np

from causes.world import Upset, clip
from causes.worlds.nav2.floor import DT, Floor, Moment
from causes.worlds.nav2.navigation import INFO, WARN, Amcl, Navigator
from causes.worlds.nav2.warehouse import (
    BEAMS,
    LASER_AHEAD_M,
    STATIONS,
    ranges,
    room,
)

CRUISE, LOOKAHEAD_M = 0.7, 0.9  # the site's choices, as is a smoother that allows the base's top speed of 2 m/s
Twist = tuple[float, float]


class Controller:
    """Regulated pure pursuit at 20 Hz, with its own collision check off."""

    def __init__(self, now: Moment, amcl: Amcl, navigator: Navigator) -> None:
        self.now, self.amcl, self.navigator = now, amcl, navigator
        self.speed, self.is_there, self.stalled_s = CRUISE, False, 0.0
        self.set_by: Upset | None = None

    def take_parameters(self, t: float) -> None:
        now, speed = self.now, self.speed
        if change := now.begins("speed_raised", t) or now.begins("speed_trimmed", t):
            self.set_by, speed = change, round(change.size * 20) / 20
        elif self.set_by and t > self.set_by.end:
            self.set_by, speed = None, CRUISE
        if speed != self.speed:
            self.speed = speed
            now.run.say(t, "/parameter_events", ("controller_server", "FollowPath.desired_linear_vel", speed))
        if change := now.begins("other_parameter_set", t):
            now.run.say(t, "/parameter_events", ("amcl", "save_pose_rate", round(change.size, 1)))

    def step(self) -> Twist | None:
        now, t = self.now, self.now.at(4)
        if now.active or self.set_by:
            self.take_parameters(t - 0.002)
        if not self.navigator.path:
            return None
        if now.size("controller_silent", t):
            self.stalled_s += DT
            return None
        if self.stalled_s:
            rates = f"20.0000 Hz. Current loop rate is {1 / (self.stalled_s + DT):.4f} Hz."
            now.log(t, WARN, "controller_server", f"Control loop missed its desired rate of {rates}")
            self.stalled_s = 0.0
        v, w = self.follow(t)
        if now.active and self.navigator.path:
            v, w = v * (1 - now.size("controller_hesitates", t)), w + v * now.size("controller_biased", t)
            if swing := now.size("controller_oscillates", t):
                w += v * swing * math.sin(1.5 * (t - now.active["controller_oscillates"].start))
        now.run.say(t, "/cmd_vel_nav", (v, w))
        return v, w

    def follow(self, t: float) -> Twist:
        navigator, (at, yaw) = self.navigator, self.amcl.pose()
        path, index, left_m = navigator.ahead(), navigator.passed, abs(STATIONS[navigator.station] - at)
        self.is_there = self.is_there or left_m < 0.25
        if self.is_there:
            angle = math.remainder(navigator.goal_yaw - yaw, math.tau)
            if abs(angle) > 0.25:
                return self.rotate(angle)
            self.is_there = False
            navigator.arrive(t)
            return 0.0, 0.0
        last = len(path) - 1
        while index < last and abs(path[index + 1] - at) <= abs(path[index] - at):
            index += 1
        navigator.passed = index
        while index < last and abs(path[index] - at) < LOOKAHEAD_M:
            index += 1
        carrot = (path[index] - at) * cmath.rect(1, -yaw)
        if abs(angle := cmath.phase(carrot)) > 0.785:
            return self.rotate(angle)
        curvature = 2 * carrot.imag / abs(carrot) ** 2
        v = max(0.25, self.speed / max(1, 0.9 * abs(curvature)))
        v = min(v, max(0.05, v * left_m / 0.6))
        return v, v * curvature

    def rotate(self, angle: float) -> Twist:
        wish, w = math.copysign(min(1.0, math.sqrt(2 * abs(angle))), angle), self.amcl.floor.w
        return 0.0, w + clip(wish - w, 0.4)


class Smoother:
    """Limits acceleration at 20 Hz. It holds the last command for 3 s (by default 1), brakes and goes quiet."""

    def __init__(self, now: Moment) -> None:
        self.now, self.heard_at = now, -math.inf
        self.wishes: list[Twist] = [(0.0, 0.0)]
        self.out: Twist = (0.0, 0.0)

    def step(self, command: Twist | None) -> Twist | None:
        now, t = self.now, self.now.at(5)
        self.heard_at = t if command else self.heard_at
        is_stale = t - self.heard_at > 3.0
        self.wishes.append(command or ((0.0, 0.0) if is_stale else self.wishes[-1]))
        if is_stale and self.out == (0.0, 0.0):
            return None
        if not now.size("smoother_sticks", t):
            v, w = self.wishes[max(0, len(self.wishes) - 1 - round(now.size("smoother_lags", t) / DT))]
            old_v, old_w = self.out
            self.out = (old_v + clip(clip(v, 2.0) - old_v, 2.5 * DT), old_w + clip(clip(w, 2.0) - old_w, 3.2 * DT))
        now.run.say(t, "/cmd_vel_smoothed", self.out)
        return self.out


class Monitor:
    """The site's two polygons, both in front: it guards neither the flanks nor anything below the laser."""

    def __init__(self, now: Moment, floor: Floor) -> None:
        self.now, self.floor = now, floor
        self.sees = self.action = 0  # nothing, stop or slow down, as in CollisionMonitorState
        self.moved_at = self.free_at = 0.0

    def on_scan(self) -> None:
        floor, heading = self.floor, cmath.rect(1, self.floor.yaw)
        self.sees = 0
        if floor.seen or room(floor.at + 0.62 * heading) < 0.6:
            points = np.minimum(ranges(floor.at, heading, floor.seen), 99) * BEAMS + LASER_AHEAD_M
            x, y = points.real, np.abs(points.imag)
            for action, reach_m, half_m in ((2, 1.0, 0.35), (1, 0.5, 0.24)):
                if np.count_nonzero((x > 0.25) & (x < reach_m) & (y < half_m)) >= 4:
                    self.sees = action

    def step(self, command: Twist) -> None:
        now, t = self.now, self.now.at(6)
        action = 0 if self.sees == 2 and command == (0.0, 0.0) else self.sees
        share, polygon, text = (
            (1.0, "", "Robot to continue normal operation"),
            (0.0, "PolygonStop", "Robot to stop due to PolygonStop polygon"),
            (0.6, "PolygonSlow", "Robot to slowdown for 60.000000 percents due to PolygonSlow polygon"),
        )[action]
        if action != self.action:
            self.action = action
            now.log(t - 0.001, INFO, "collision_monitor", text)
            now.run.say(t - 0.0002, "/collision_monitor_state", (action, polygon))
        out = (command[0] * share, command[1] * share) if share else (0.0, 0.0)
        self.moved_at = t if out != (0.0, 0.0) else self.moved_at
        self.free_at = t if action != 1 or self.floor.seen else self.free_at
        if t - self.moved_at <= 2.0:
            self.floor.command, self.floor.commanded_at = out, t
            now.run.say(t, "/cmd_vel", out)
