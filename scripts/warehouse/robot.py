"""The robot, and the software that drives it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator

import numpy as np

from warehouse.floor import (
    HEIGHT,
    RACKS,
    RADIUS,
    STATIONS,
    WALLS,
    WIDTH,
    Box,
    Point,
    Pose,
    cast,
    clamp,
    photograph,
    tidy,
    touched,
)
from warehouse.recorder import Recorder

RATE = 20  # steps a second
LASER_X, CRUISE, BEAMS, REACH = 0.2, 0.9, 120, 12.0  # metres and m/s


class Robot:
    """The world and the hardware: wheels, sensors, and a localiser that works unless it is misled."""

    def __init__(self, out: Recorder, seed: int, *obstacles: Box) -> None:
        self.out, self.random, self.steps = out, random.Random(seed), 0
        self.boxes = [*WALLS, *RACKS, *obstacles]
        self.truth = self.map_from_odom = self.last_fix = Pose(1.5, 1.6)
        self.odom = Pose()
        self.speed = self.turn = 0.0
        self.command = (0.0, 0.0)
        self.lost_by = 0.0  # metres north
        self.bumped = self.jammed = self.estop = False
        self.events: dict[str, int] = {}
        out.transform("/tf_static", "base_link", "laser", Pose(LASER_X), 0.25)
        self.describe()
        self.localise()

    def describe(self) -> None:
        """The map, which lacks the pallet, and the robot's outline."""
        out = self.out
        x, y = np.meshgrid(np.arange(204) / 10 - 0.15, np.arange(124) / 10 - 0.15)
        taken = np.any([(w < x) & (x < e) & (s < y) & (y < n) for w, s, e, n in (*WALLS, *RACKS)], 0)
        info = out.new("nav_msgs/MapMetaData", out.header("").stamp, 0.1, 204, 124, out.placed(Pose(-0.2, -0.2)))
        out.show("/map", "nav_msgs/OccupancyGrid", out.header("map"), info, (100 * taken).astype(np.int8).ravel())
        corners = (Pose(yaw=math.tau * (i + 0.5) / 12).then(Pose(RADIUS)) for i in range(12))
        outline = out.new("geometry_msgs/Polygon", [out.new("geometry_msgs/Point32", x, y, 0) for x, y, _ in corners])
        out.show("/footprint", "geometry_msgs/PolygonStamped", out.header("base_link"), outline)

    @property
    def estimate(self) -> Pose:
        return self.map_from_odom.then(self.odom)

    def noise(self, deviation: float) -> float:
        return deviation * 2 * (sum(self.random.random() for _ in range(3)) - 1.5)

    def step(self) -> None:
        self.steps += 1
        self.out.now_ns = self.out.start_ns + self.steps * 10**9 // RATE
        self.move()
        self.sense()
        # Like AMCL, it says nothing while the robot stands still.
        since = self.last_fix.inverse().then(self.truth)
        if math.hypot(since.x, since.y) > 0.2 or abs(since.yaw) > 0.2:
            self.localise()

    def move(self) -> None:
        self.speed = tidy(self.speed + clamp(self.command[0] - self.speed, 1.2 / RATE), 6)
        self.turn = tidy(self.turn + clamp(self.command[1] - self.turn, 3.0 / RATE), 6)
        ahead = self.truth.then(Pose(self.speed / RATE, 0, self.turn / RATE))
        # The bumper gives a few centimetres, so its switch closes a step before the wheels stop.
        is_held = self.bumped and self.speed >= 0
        self.bumped = is_held or touched(ahead, self.boxes)
        if is_held or self.jammed:
            self.speed = self.turn = 0.0
        else:
            self.truth = ahead

    def sense(self) -> None:
        out = self.out
        speed, turn = self.speed * (1.01 + self.noise(0.01)), self.turn + self.speed * self.noise(0.01)
        self.odom = self.odom.then(Pose(speed / RATE, 0, turn / RATE))
        twist = out.new("geometry_msgs/TwistWithCovariance", out.twist(speed, turn), np.eye(6).ravel() / 1000)
        pose = out.uncertain(self.odom, 0.001)
        out.publish("/odom", out.new("nav_msgs/Odometry", out.header("odom"), "base_link", pose, twist))
        out.transform("/tf", "odom", "base_link", self.odom)
        time_ns = out.publish("/bumper", out.new("std_msgs/Bool", self.bumped))
        if self.bumped:
            self.events.setdefault("collision", time_ns)
        if self.steps % 4 == 0:
            out.transform("/tf", "map", "odom", self.map_from_odom)
            time_ns = out.publish("/estop", out.new("std_msgs/Bool", self.estop))
            if self.estop:
                self.events.setdefault("e_stop", time_ns)
        if self.steps % 10 == 0 and out.keeps("/scan"):
            self.scan()
            pixels = photograph(self.truth, tuple(self.boxes)).ravel()
            out.show("/camera/image", "sensor_msgs/Image", out.header(""), HEIGHT, WIDTH, "rgb8", 0, 3 * WIDTH, pixels)
        if self.steps % RATE == 0:
            out.publish("/heartbeat", out.new("std_msgs/Empty", 0))

    def scan(self) -> None:
        pitch = math.tau / BEAMS
        angles = [-math.pi + beam * pitch for beam in range(BEAMS)]
        metres = [cast(self.truth.then(Pose(LASER_X, 0, angle)), self.boxes) + self.noise(0.01) for angle in angles]
        ranges = np.array([tidy(value, 2) if value < REACH else math.inf for value in metres], np.float32)
        fields = (angles[0], angles[-1], pitch, 0.0, 0.5, 0.05, REACH, ranges, np.zeros(0, np.float32))
        self.out.publish("/scan", self.out.new("sensor_msgs/LaserScan", self.out.header("laser"), *fields))

    def localise(self) -> int:
        x, y, yaw = self.last_fix = self.truth
        fix = Pose(x + self.noise(0.008), y + self.lost_by + self.noise(0.008), yaw + self.noise(0.002))
        self.map_from_odom = fix.then(self.odom.inverse())
        out, pose = self.out, self.out.uncertain(fix, 0.2 if self.lost_by else 0.01)
        return out.publish("/amcl_pose", out.new("geometry_msgs/PoseWithCovarianceStamped", out.header("map"), pose))

    def drive(self, speed: float, turn: float) -> int:
        self.command = (tidy(speed), tidy(turn))
        return self.out.publish("/cmd_vel", self.out.twist(speed, turn))

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds * RATE)):
            self.step()


class Navigator:
    """The software: takes a goal, plans along the aisles, and follows the plan by pure pursuit."""

    def __init__(self, robot: Robot, last_goal_id: int) -> None:
        self.robot, self.out, self.goal_id = robot, robot.out, last_goal_id
        self.path: list[Point] = []
        self.mode("idle")

    def mode(self, name: str) -> None:
        self.out.publish("/mode", self.out.new("std_msgs/String", name))

    def accept(self, station: str, *corners: Point) -> int:
        out, self.goal_id = self.out, self.goal_id + 1
        # A station is a place. The robot may arrive facing any way.
        pose = out.placed(Pose(*STATIONS[station]))
        time_ns = out.publish("/goal", out.new("warehouse_msgs/Goal", out.header("map"), self.goal_id, station, pose))
        out.say(20, "navigator", f"Goal {self.goal_id}: go to {station}")
        self.robot.wait(0.2)
        self.plan(*corners)
        return time_ns

    def plan(self, *corners: Point) -> None:
        out, poses = self.out, []
        self.path = [self.robot.estimate[:2]]
        for x, y in corners:
            x0, y0 = self.path[-1]
            count = math.ceil(math.hypot(x - x0, y - y0) / 0.2)
            leg = [(x0 + (x - x0) * i / count, y0 + (y - y0) * i / count) for i in range(1, count + 1)]
            # Like a grid planner's, its poses have no heading.
            poses += [out.new("geometry_msgs/PoseStamped", out.header("map"), out.placed(Pose(*at))) for at in leg]
            self.path += leg
        out.publish("/plan", out.new("nav_msgs/Path", out.header("map"), poses))
        out.say(20, "planner", f"Planned {len(poses)} poses")
        self.mode("navigating")

    def follow(self) -> Iterator[int]:
        """Yields the time of each command, at 10 Hz, until the robot believes that it has arrived."""
        robot = self.robot
        while (left := math.dist(robot.estimate[:2], self.path[-1])) > 0.15:
            while len(self.path) > 1 and math.dist(robot.estimate[:2], self.path[0]) < 1.0:
                del self.path[0]
            # After a jump of the estimate, points behind the robot can be as far away as those ahead.
            nearest = min(range(len(self.path)), key=lambda i: math.dist(robot.estimate[:2], self.path[i]))
            target = robot.estimate.inverse().then(Pose(*self.path[nearest]))
            bearing = math.atan2(target.y, target.x)
            if abs(bearing) > 1.2:
                yield robot.drive(0, math.copysign(1.2, bearing))
            else:
                speed = min(CRUISE, 0.2 + left * 0.7, robot.command[0] + 0.1)
                yield robot.drive(speed, clamp(2 * speed * target.y / (target.x**2 + target.y**2), 1.2))
            robot.wait(0.1)

    def finish(self, success: bool, message: str) -> int:
        out = self.out
        self.robot.drive(0, 0)
        self.robot.wait(0.5)
        result = out.new("warehouse_msgs/Result", out.header(""), self.goal_id, success, message)
        time_ns = out.publish("/result", result)
        out.say(20 if success else 30, "navigator", f"Goal {self.goal_id}: {message}")
        self.mode("idle")
        return time_ns

    def arrive(self) -> int:
        for _ in self.follow():
            pass
        return self.finish(True, "arrived")

    def pause(self, seconds: float) -> None:
        self.mode("waiting")
        for _ in range(round(seconds * 10)):
            self.robot.drive(0, 0)
            self.robot.wait(0.1)

    def back_off(self) -> None:
        self.out.say(30, "navigator", "No progress, backing off")
        self.mode("recovering")
        for _ in range(20):
            self.robot.drive(-0.25, 0)
            self.robot.wait(0.1)
        self.robot.drive(0, 0)
        self.robot.wait(1)
