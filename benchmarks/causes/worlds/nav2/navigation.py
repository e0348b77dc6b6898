"""The nodes that say where the robot is and where it is to go. Rates and thresholds are Jazzy's defaults."""

from __future__ import annotations

import cmath
import math

from causes.world import Upset
from causes.worlds.nav2.floor import DT, Floor, Moment
from causes.worlds.nav2.warehouse import (
    RACKS,
    RADIUS_M,
    STATIONS,
    gap,
    route,
)

INFO, WARN = 20, 30
EXECUTING, SUCCEEDED, ABORTED = 2, 4, 6


class Amcl:
    """Updates after 0.25 m or 0.2 rad, and sends map to odom with every scan."""

    def __init__(self, now: Moment, floor: Floor) -> None:
        self.now, self.floor = now, floor
        self.turn = floor.yaw - floor.odom_yaw
        self.shift = floor.at - floor.odom_at * cmath.rect(1, self.turn)
        self.error, self.aside, self.variance = 0j, 0j, 0.012
        self.wrong: Upset | None = None
        self.updated = (complex(math.inf), 0.0)

    def pose(self) -> tuple[complex, float]:
        floor = self.floor
        return self.shift + self.error + floor.odom_at * cmath.rect(1, self.turn), floor.odom_yaw + self.turn

    def on_scan(self) -> None:
        now, floor, t = self.now, self.floor, self.now.at(2)
        moved = floor.odom_at - self.updated[0]
        if max(abs(moved.real), abs(moved.imag)) > 0.25 or abs(floor.odom_yaw - self.updated[1]) > 0.2:
            self.update(t)
        if self.wrong:
            now.strike(self.wrong, t)
        now.run.say(t + 0.0002, "/tf", ("map", "odom", self.shift + self.error, self.turn))

    def update(self, t: float) -> None:
        now, floor, noise = self.now, self.floor, self.now.noise
        self.updated, self.error = (floor.odom_at, floor.odom_yaw), 0j
        at, yaw = self.pose()
        surprise = floor.at - at
        at += 0.5 * surprise + 0.012 * complex(noise[1], noise[2])
        self.turn += 0.5 * (floor.yaw - yaw) + 0.005 * noise[3]
        self.shift = at - floor.odom_at * cmath.rect(1, self.turn)
        self.wrong = now.active.get("localisation_jumps") or now.active.get("localisation_drifts")
        doubt = 0.0
        if wrong := self.wrong:
            if wrong not in now.run.struck:
                self.aside = cmath.rect(1, yaw + math.pi / 2 + 0.4 * noise[4])
            self.error = self.aside * wrong.size * (t - wrong.start if wrong.kind == "localisation_drifts" else 1)
            doubt = 0.1 * abs(self.error) * (now.run.seed % 3)  # a third of the time it is wrong and sure
        aim = 0.012 * math.exp(0.3 * noise[4]) + 0.3 * abs(surprise) ** 2 + doubt + now.size("covariance_swells", t)
        self.variance += 0.4 * (aim - self.variance)
        now.run.say(t, "/amcl_pose", (*self.pose(), self.variance))


class Navigator:
    """Takes goals from a dispatcher, and has the planner plan at 1 Hz."""

    def __init__(self, now: Moment, amcl: Amcl, station: int) -> None:
        self.now, self.amcl, self.rng = now, amcl, now.run.rng("dispatcher")
        self.station, self.goal_yaw, self.next_goal_at = station, 0.0, self.rng.uniform(0.5, 2)
        self.goals: list[tuple[float, int]] = []  # when accepted, and status
        self.path: list[complex] = []  # empty between goals
        self.passed, self.plan_at = 0, 0.0
        self.missing = 0  # the rack that a fault has wiped from the costmap
        self.lacks: int | None = None  # the rack that the plan in force knows nothing of

    def step(self) -> None:
        now, t = self.now, self.now.at(3)
        if not self.path:
            if t < self.next_goal_at:
                return
            here = STATIONS[self.station]
            self.station = self.rng.choice([i for i, at in enumerate(STATIONS) if 2 < abs(at - here) < 9])
            self.goal_yaw, self.plan_at = self.rng.randrange(-1, 3) * math.pi / 2, 0.0
            self.accept(t)
        elif now.begins("goal_sent_again", t):
            now.log(t, INFO, "bt_navigator", "Received goal preemption request")
            self.goals[-1] = (self.goals[-1][0], ABORTED)  # as Nav2 ends a goal that another replaces
            self.accept(t)
        if now.t >= self.plan_at and not (self.path and now.size("planner_late", t)):
            self.plan(t + 0.003)

    def accept(self, t: float) -> None:
        now, at, goal = self.now, self.amcl.pose()[0], STATIONS[self.station]
        now.run.say(t, "/goal_pose", (goal, self.goal_yaw))
        self.goals.append((t, EXECUTING))
        now.run.say(t + 0.001, "/navigate_to_pose/_action/status", tuple(self.goals))
        places = f"({at.real:.2f}, {at.imag:.2f}) to ({goal.real:.2f}, {goal.imag:.2f})"
        now.log(t + 0.001, INFO, "bt_navigator", f"Begin navigating from current location {places}")

    def plan(self, t: float) -> None:
        now, start, missing = self.now, self.amcl.pose()[0], None
        if fault := now.active.get("plan_cuts_rack"):
            if fault not in now.run.struck:
                self.missing = min(range(len(RACKS)), key=lambda rack: gap(start, RACKS[rack]))
            if any(gap(at, RACKS[self.missing]) < RADIUS_M for at in route(start, self.station, self.missing)[::4]):
                missing = self.missing
                now.strike(fault, t)
        text = "Passing new path to controller." if self.path else "Received a goal, begin computing control effort."
        now.log(t + 0.001, INFO, "controller_server", text)
        self.path, self.passed, self.plan_at, self.lacks = [start], 0, now.t + 1 - DT / 2, missing
        now.run.say(t, "/plan", (start, self.station, missing, self.goal_yaw))

    def ahead(self) -> list[complex]:
        """The plan, traced only as far as it is needed; the bag has it whole."""
        if len(self.path) < self.passed + 24 and self.path[-1] != STATIONS[self.station]:
            self.path += route(self.path.pop(), self.station, self.lacks, 40)
        return self.path

    def arrive(self, t: float) -> None:
        self.path, self.next_goal_at = [], t + self.rng.uniform(1, 3)
        self.goals[-1] = (self.goals[-1][0], SUCCEEDED)
        self.now.log(t, INFO, "controller_server", "Reached the goal!")
        self.now.log(t + 0.011, INFO, "bt_navigator", "Goal succeeded")
        self.now.run.say(t + 0.012, "/navigate_to_pose/_action/status", tuple(self.goals))
