"""Simulates a warehouse robot and writes the two recordings that `backtrail demo` uses.

    python scripts/make_demo.py [FOLDER]

The robot drives in closed loop on its own estimate of where it is. Only the faults are scripted: a wrong estimate, a
pallet in an aisle, jammed wheels and a pressed button. What follows from each is simulated. An earlier shift of
the same robot has random errands and no fault.
"""

from __future__ import annotations

import math
import random
import sys
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mcap.writer import IndexType, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

OUT = Path(__file__).parents[1] / "sidecar/backtrail/demo_data"
SHIFT, EARLIER_SHIFT = "warehouse.mcap", "earlier-shift.mcap"
START_NS = 1_772_443_800 * 10**9  # 2026-03-02 09:30 UTC
EARLIER_START_NS, EARLIER_S = START_NS - 3 * 3600 * 10**9, 540
# What robot.toml names. The earlier shift keeps no more, to stay small.
NAMED = {"/goal", "/plan", "/amcl_pose", "/cmd_vel", "/mode", "/odom", "/bumper", "/result", "/estop", "/heartbeat"}
RATE = 20  # steps a second
RADIUS, LASER_X, CRUISE, BEAMS, REACH = 0.35, 0.2, 0.9, 120, 12.0  # metres and m/s
WIDTH, HEIGHT, FOCAL, EYE_Z = 160, 90, 90.0, 0.45  # the camera, in pixels and metres

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # west, south, east, north, in the map frame
WALLS: list[Box] = [(-1, -1, 21, 0), (-1, 12, 21, 13), (-1, 0, 0, 12), (20, 0, 21, 12)]
RACKS: list[Box] = [(x, y, x + 2.7, y + 1.2) for x in (4, 7, 10, 13) for y in (3, 6, 9)]
PALLET: Box = (11.6, 7.7, 12.8, 8.5)
CORRIDORS = (2.2, 17.5)  # the x of each; they join the ends of the aisles
STATIONS: dict[str, Point] = {
    "inbound": (3.4, 5.1),
    "packing": (17.5, 5.1),
    "outbound": (17.5, 1.6),
    "charger": (19.0, 10.5),
    **{
        f"rack {row}{bay}": (2.3 + 3 * bay, y)
        for row, y in zip("ABCD", (1.6, 5.1, 8.1, 11.1), strict=True)
        for bay in (1, 2, 3, 4)
    },
}

# Standard ROS has no plain topic for a goal with an id, so these two stand for a fleet's own package.
OWN_TYPES = {
    "warehouse_msgs/msg/Goal": "std_msgs/Header header\nuint32 id\nstring station\ngeometry_msgs/Pose pose",
    "warehouse_msgs/msg/Result": "std_msgs/Header header\nuint32 goal_id\nbool success\nstring message",
}
LATCHED = {"/tf_static", "/amcl_pose", "/mode", "/map", "/footprint"}
QOS = (
    "- history: keep_last\n  depth: 1\n  reliability: reliable\n  durability: {}\n"
    "  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n    sec: 0\n    nsec: 0\n  liveliness: automatic\n"
    "  liveliness_lease_duration:\n    sec: 0\n    nsec: 0\n  avoid_ros_namespace_conventions: false"
)


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def then(self, other: Pose) -> Pose:
        """Composes two transforms. The result is rounded, so that a last digit of `sin` cannot grow into a change."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * other.x - sin * other.y, self.y + sin * other.x + cos * other.y
        return Pose(tidy(x, 6), tidy(y, 6), tidy(math.remainder(self.yaw + other.yaw, math.tau), 6))

    def inverse(self) -> Pose:
        return Pose(yaw=-self.yaw).then(Pose(-self.x, -self.y))


def tidy(value: float, digits: int = 3) -> float:
    return round(value, digits) + 0.0  # the sum turns -0.0 into 0.0


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def cast(ray: Pose, boxes: list[Box]) -> float:
    """Metres along a ray to the nearest box."""
    dx, dy = math.cos(ray.yaw) or 1e-12, math.sin(ray.yaw) or 1e-12
    nearest = math.inf
    for west, south, east, north in boxes:
        xs = sorted(((west - ray.x) / dx, (east - ray.x) / dx))
        ys = sorted(((south - ray.y) / dy, (north - ray.y) / dy))
        if 0 < max(xs[0], ys[0]) <= min(xs[1], ys[1]):
            nearest = min(nearest, max(xs[0], ys[0]))
    return nearest


def touched(pose: Pose, boxes: list[Box]) -> bool:
    gaps = (math.hypot(max(w - pose.x, 0, pose.x - e), max(s - pose.y, 0, pose.y - n)) for w, s, e, n in boxes)
    return min(gaps) < RADIUS


@cache
def photograph(eye: Pose, boxes: tuple[Box, ...]) -> Any:
    """What the camera sees, as rows of RGB pixels. Flat colours keep the file small."""
    left, up = (WIDTH / 2 - 0.5 - np.arange(WIDTH)) / FOCAL, (HEIGHT / 2 - 0.5 - np.arange(HEIGHT))[:, None] / FOCAL
    cos, sin = tidy(math.cos(eye.yaw), 6), tidy(math.sin(eye.yaw), 6)
    dx, dy = cos - sin * left + 1e-9, sin + cos * left + 1e-9
    pixels = np.where((up < 0)[..., None], (122, 126, 132), (58, 63, 74)).repeat(WIDTH, 1)
    nearest = np.full((HEIGHT, WIDTH), math.inf)
    for box in boxes:
        xs = np.sort([(box[0] - eye.x) / dx, (box[2] - eye.x) / dx], 0)
        ys = np.sort([(box[1] - eye.y) / dy, (box[3] - eye.y) / dy], 0)
        depth, is_end = np.maximum(xs[0], ys[0]), xs[0] > ys[0]
        if not (ahead := (depth > 0) & (depth <= np.minimum(xs[1], ys[1]))).any():
            continue
        along, z = np.where(is_end, eye.y + depth * dy - box[1], eye.x + depth * dx - box[0]), EYE_Z + depth * up
        top = 1.1 if box == PALLET else 2.7 if box in RACKS else 5.0
        seen = ahead & (depth < nearest) & (z >= 0) & (z <= top)
        paint = np.full((HEIGHT, WIDTH, 3), (196, 200, 206) if box in WALLS else (190, 150, 104))
        if box in RACKS:
            paint[(z % 0.9 > 0.68) | (along % 0.45 < 0.05)] = (44, 46, 52)
            paint[z % 0.9 < 0.09] = (226, 120, 40)
            paint[:, (along + 0.04) % np.where(is_end, 1.2, 1.35) < 0.08] = (44, 92, 170)
        paint[:, is_end] = paint[:, is_end] * 4 // 5
        pixels[seen], nearest = paint[seen], np.where(seen, depth, nearest)
    return pixels.astype(np.uint8)


class Recorder:
    """Builds ROS 2 messages and writes them as rosbag2 does."""

    def __init__(self, writer: Writer, start_ns: int, only: Collection[str] | None = None) -> None:
        self.writer, self.only = writer, only
        self.start_ns = self.now_ns = start_ns
        self.types = get_typestore(Stores.ROS2_JAZZY)
        for name, text in OWN_TYPES.items():
            self.types.register(get_types_from_msg(text, name))
        self.channels: dict[str, int] = {}

    def new(self, name: str, *values: Any) -> Any:
        return self.types.types[name.replace("/", "/msg/")](*values)

    def header(self, frame: str) -> Any:
        return self.new("std_msgs/Header", self.new("builtin_interfaces/Time", *divmod(self.now_ns, 10**9)), frame)

    def placed(self, pose: Pose, z: float = 0.0, kind: str = "Pose", place: str = "Point") -> Any:
        turn = self.new("geometry_msgs/Quaternion", 0, 0, *(tidy(f(pose.yaw / 2), 5) for f in (math.sin, math.cos)))
        return self.new(f"geometry_msgs/{kind}", self.new(f"geometry_msgs/{place}", *map(tidy, (*pose[:2], z))), turn)

    def uncertain(self, pose: Pose, variance: float) -> Any:
        covariance = np.diag([variance, variance, 0, 0, 0, variance / 4]).ravel()
        return self.new("geometry_msgs/PoseWithCovariance", self.placed(pose), covariance)

    def twist(self, speed: float, turn: float) -> Any:
        parts = (self.new("geometry_msgs/Vector3", *part) for part in ((tidy(speed), 0, 0), (0, 0, tidy(turn))))
        return self.new("geometry_msgs/Twist", *parts)

    def transform(self, topic: str, parent: str, child: str, pose: Pose, z: float = 0.0) -> None:
        step = self.placed(pose, z, "Transform", "Vector3")
        stamped = self.new("geometry_msgs/TransformStamped", self.header(parent), child, step)
        self.publish(topic, self.new("tf2_msgs/TFMessage", [stamped]))

    def keeps(self, topic: str) -> bool:
        return self.only is None or topic in self.only

    def publish(self, topic: str, message: Any) -> int:
        """Returns the message's log time. The next one comes a little later, as at a real recorder."""
        time_ns, self.now_ns = self.now_ns, self.now_ns + 1_000_000
        if not self.keeps(topic):
            return time_ns
        name = message.__msgtype__
        if topic not in self.channels:
            definition, _ = self.types.generate_msgdef(name, ros_version=2)
            schema = self.writer.register_schema(name, "ros2msg", definition.encode())
            qos = QOS.format("transient_local" if topic in LATCHED else "volatile")
            self.channels[topic] = self.writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": qos})
        data = bytes(self.types.serialize_cdr(message, name, little_endian=True))
        self.writer.add_message(self.channels[topic], time_ns, data, time_ns)
        return time_ns

    def show(self, topic: str, name: str, *values: Any) -> None:
        """Publishes what is only for a viewer. It takes no time, so that it moves no incident."""
        self.now_ns = self.publish(topic, self.new(name, *values))

    def say(self, level: int, node: str, text: str) -> None:
        self.show("/rosout", "rcl_interfaces/Log", self.header("").stamp, level, node, text, "", "", 0)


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


def work_a_shift(robot: Robot) -> None:
    nav, events = Navigator(robot, 4710), robot.events
    robot.wait(2)
    nav.accept("inbound", (2.2, 1.6), (2.2, 5.1), (3.4, 5.1))
    events["task_success"] = nav.arrive()
    robot.wait(2)

    # Between rows of like racks the estimate jumps sideways, and the controller steers "back" to the plan.
    nav.accept("packing", (17.5, 5.1))
    for _ in nav.follow():
        if robot.bumped:
            break
        if robot.truth.x > 9.8 and not robot.lost_by:
            robot.lost_by = 0.8
            events["jump"] = robot.localise()
    robot.drive(0, 0)
    robot.wait(1)
    nav.back_off()
    robot.lost_by = 0.0
    robot.localise()
    nav.plan((robot.estimate.x + 1.0, 5.1), (17.5, 5.1))
    nav.arrive()
    robot.wait(2)

    # A pallet that is on no map blocks the aisle. The robot stops short, waits 10 s as Nav2 does, and gives up.
    events["blocked_goal"] = nav.accept("rack C2", (17.5, 8.1), (8.3, 8.1))
    for _ in nav.follow():
        if cast(robot.truth, robot.boxes) < 1.2 and abs(robot.turn) < 0.1:
            break
    nav.pause(10)
    events["downstream_failure"] = nav.finish(False, "path blocked")
    robot.wait(2)

    # Stretch wrap jams the wheels. The controller pushes on for 7 s, and backing off frees them.
    nav.accept("charger", (17.5, 8.1), (19.0, 10.5))
    for time_ns in nav.follow():
        if robot.truth.x > 15.0 and not robot.jammed:
            robot.jammed = True
            events["stall"] = time_ns
        if robot.jammed and time_ns - events["stall"] > 7 * 10**9:
            break
    robot.jammed = False
    nav.back_off()
    nav.plan((17.5, 8.1), (19.0, 10.5))
    nav.arrive()

    # Someone presses the button on the parked robot. No software had a part in it.
    robot.wait(32)
    robot.estop = True
    robot.wait(0.3)
    nav.mode("stopped")
    robot.wait(5)


def route(start: Point, end: Point) -> list[Point]:
    """The corners of the shortest way along aisles and corridors."""
    if abs(start[1] - end[1]) < 0.3:
        return [end]
    x = min(CORRIDORS, key=lambda x: abs(start[0] - x) + abs(end[0] - x))
    corners = [(x, start[1]), (x, end[1])]
    return [*(at for at in corners if min(math.dist(at, start), math.dist(at, end)) > 0.3), end]


def work_an_uneventful_shift(robot: Robot, orders: random.Random) -> None:
    nav = Navigator(robot, 4520)
    here: Point = robot.truth[:2]
    robot.wait(2)
    while robot.steps < EARLIER_S * RATE:
        is_due_a_charge = nav.goal_id % 10 == 5
        errands = [name for name, at in STATIONS.items() if at != here and name != "charger"]
        station = "charger" if is_due_a_charge else orders.choice(errands)
        nav.accept(station, *route(here, STATIONS[station]))
        for _ in nav.follow():
            if orders.random() < 0.002:  # someone crosses the aisle
                nav.pause(orders.uniform(2, 8))
                nav.mode("navigating")
        nav.finish(True, "arrived")
        here = STATIONS[station]
        robot.wait(orders.uniform(20, 45) if is_due_a_charge else orders.uniform(1, 5))


def write(folder: Path) -> dict[str, int]:
    """Writes both recordings, and returns the log time of each event of the story."""
    with (folder / EARLIER_SHIFT).open("wb") as file:
        # An index of each message would double the size.
        writer = Writer(file, index_types=IndexType.CHUNK)
        writer.start("ros2", "backtrail make_demo")
        work_an_uneventful_shift(Robot(Recorder(writer, EARLIER_START_NS, NAMED), 8), random.Random(1))
        writer.finish()
    with (folder / SHIFT).open("wb") as file:
        writer = Writer(file)
        writer.start("ros2", "backtrail make_demo")
        robot = Robot(Recorder(writer, START_NS), 7, PALLET)
        work_a_shift(robot)
        writer.finish()
    return robot.events


if __name__ == "__main__":
    for event, event_ns in write(Path(sys.argv[1]) if sys.argv[1:] else OUT).items():
        print(f"{(event_ns - START_NS) / 1e9:8.3f} s  {event}")
