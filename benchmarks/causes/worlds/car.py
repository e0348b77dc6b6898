"""A car in traffic, whose emergency brake is mostly a reaction, sometimes an echo and sometimes the cause."""

from __future__ import annotations

import math

from causes.world import Run, World, clip

DT = 0.05
NUMBER, ARRAY = "std_msgs/msg/Float32", "std_msgs/msg/Float32MultiArray"


class Car(World):
    """It follows one car and is followed by another, whose driver is slow to react. It may hit either."""

    name = "car"
    seconds, window_s, settled_s, tail_s, slack_s = 56.0, 15.0, 14.0, 4.0, 0.5
    decisions = {
        "/perception/objects": ARRAY,  # range and bearing of the nearest object; empty when it sees none
        "/tracker/lead": "geometry_msgs/msg/Point",  # range, its rate, and confidence
        "/planner/behaviour": "std_msgs/msg/String",
        "/planner/headway": NUMBER,
        "/acc/request": NUMBER,
        "/aeb/active": "std_msgs/msg/Bool",
        "/chassis/pedals": ARRAY,  # throttle and brake
        "/chassis/gear": "std_msgs/msg/Int8",
        "/lane/steering": NUMBER,
    }
    signals = {
        "/radar/front": NUMBER,
        "/radar/rear": NUMBER,
        "/vehicle/motion": "geometry_msgs/msg/Vector3",  # speed, acceleration, offset in the lane
    }
    outcome = ("/impact", "collision")
    inputs = {
        "/tracker/lead": ["/perception/objects"],
        "/acc/request": ["/tracker/lead", "/planner/headway", "/planner/behaviour", "/vehicle/motion"],
        "/chassis/pedals": ["/acc/request", "/aeb/active"],
        "/chassis/gear": ["/vehicle/motion"],
        "/vehicle/motion": ["/chassis/pedals", "/lane/steering"],
    }
    upsets = {
        "lead_missed": ("/perception/objects", 1.0, 8.0, 1, 1, False),
        "ghost": ("/perception/objects", 0.4, 3.0, 4.0, 11.0, False),  # m/s at which it closes
        "tracker_silent": ("/tracker/lead", 1.5, 9.0, 1, 1, False),
        "rare_behaviour": ("/planner/behaviour", 2.5, 13.0, 1, 1, False),
        "headway_short": ("/planner/headway", 5.0, 14.0, 0.8, 1.35, False),
        "request_frozen": ("/acc/request", 3.0, 13.0, 1, 1, False),
        "phantom_brake": ("/aeb/active", 0.3, 2.8, 1, 1, False),
        "brake_weak": ("/chassis/pedals", 4.0, 13.0, 0.75, 1.0, False),
        "ice": (None, 4.0, 13.0, 0.85, 0.98, False),
        "lead_crashes": (None, 1.0, 3.0, 7.0, 22.0, False),  # m/s2
        "follower_distracted": (None, 2.0, 9.0, 1, 1, False),
    }
    harmless = {
        "gear_hunts": ("/chassis/gear", 0.5, 3.0, 1, 1, False),
        "steering_jerks": ("/lane/steering", 0.3, 1.2, 0.01, 0.04, True),
    }

    def simulate(self, run: Run) -> None:
        drive = Drive(run)
        for step, t in run.ticks(self.seconds, DT):
            if step % 2 == 0:
                drive.perceive(t)
                drive.track(t + 0.03)
            else:
                drive.plan(t + 0.001)
            drive.actuate(t + 0.035)
            drive.move(t + 0.04)


class Drive:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.v = self.lead_v = self.lead_wish = self.rear_v = run.rng("start").uniform(14, 24)
        self.headway_s = run.rng("start").choice((1.1, 1.3, 1.5))
        self.gap, self.rear_gap = 3 + self.headway_s * self.v, 4 + 0.5 * self.v
        self.a = self.offset = self.request = self.rate = self.lead_changes = self.lead_limit = 0.0
        self.throttle = self.brake = self.steering = self.aeb_ends = self.aeb_s = 0.0
        self.objects: list[float] = []
        self.ghost = math.inf
        self.range, self.confidence, self.lead, self.aeb = self.gap, 1.0, (self.gap, 0.0, 1.0), False
        self.seen_from_behind = [(self.rear_gap, 0.0, 0.0)] * 14  # 0.7 s to react
        self.said: dict[str, str | int | float] = {}

    def on_change(self, t: float, topic: str, value: str | int | float) -> None:
        if self.said.get(topic) != value:
            self.said[topic] = value
            self.run.say(t, topic, value)

    def perceive(self, t: float) -> None:
        """The camera's error grows with range, and it misses one frame in thirty."""
        run = self.run
        closing = run.upset("ghost", t)
        self.ghost = max(1.0, min(self.ghost, 0.9 * self.gap) - 0.1 * closing) if closing else math.inf
        seen = [min(self.gap, self.ghost) * (1 + run.noise("camera", 0.006)), run.noise("bearing", 0.01)]
        self.objects = [] if run.rng("miss").random() < 0.033 or run.upset("lead_missed", t) else seen
        run.say(t + 0.02 * run.rng("inference").random(), "/perception/objects", self.objects)
        run.say(t, "/radar/front", self.gap + run.noise("front", 0.25))
        run.say(t + 0.003, "/radar/rear", self.rear_gap + run.noise("rear", 0.25))

    def track(self, t: float) -> None:
        self.range += 0.1 * self.rate
        if self.objects:
            error = self.objects[0] - self.range
            self.range += 0.5 * error
            self.rate += 1.4 * clip(error, 2.5)
        self.confidence += 0.2 * (bool(self.objects) - self.confidence)
        if not self.run.upset("tracker_silent", t):
            self.lead = (self.range, self.rate, self.confidence)
            self.run.say(t, "/tracker/lead", self.lead)

    def plan(self, t: float) -> None:
        run, (gap, rate, confidence) = self.run, self.lead
        behaviour = "cruise" if confidence < 0.3 or gap > 55 else "queue" if self.v < 9 else "follow"
        behaviour = "overtake" if run.upset("rare_behaviour", t) else behaviour
        if run.rng("driver").random() < 0.003:
            self.headway_s = run.rng("driver").choice((1.1, 1.3, 1.5))
        headway_s = round(max(0.05, self.headway_s - run.upset("headway_short", t)), 2)
        self.on_change(t, "/planner/behaviour", behaviour)
        self.on_change(t, "/planner/headway", headway_s)
        wish = min(1.6, 0.4 * (28 - self.v))
        if behaviour in ("follow", "queue"):
            wish = min(wish, 0.25 * (gap - 3 - headway_s * self.v) + 0.6 * rate)
        if not run.upset("request_frozen", t):
            self.request += clip(max(-3.5, wish) - self.request, 0.5)
        run.say(t + 0.004, "/acc/request", self.request)
        if confidence > 0.5 and rate < -2.5 and gap / -rate < 2.2:
            self.aeb_ends = t + 0.15
        self.aeb = t < self.aeb_ends or bool(run.upset("phantom_brake", t))
        run.say(t + 0.006, "/aeb/active", self.aeb)
        self.on_change(t + 0.008, "/chassis/gear", min(6, 1 + int(self.v / 4.5)) - bool(run.upset("gear_hunts", t)))
        self.steering = -0.02 * self.offset + run.noise("steering", 0.001) + run.upset("steering_jerks", t)
        run.say(t + 0.01, "/lane/steering", self.steering)

    def actuate(self, t: float) -> None:
        self.aeb_s = min(0.7, self.aeb_s + DT) if self.aeb else 0.0  # it builds up to 8 m/s2
        wish = (min(self.request, -3 - 7 * self.aeb_s) if self.aeb else self.request) + 0.001 * self.v**2
        self.throttle = max(0.0, wish / 3)
        self.brake = max(0.0, -wish / 9) * max(0.0, 1 - self.run.upset("brake_weak", t))
        self.run.say(t, "/chassis/pedals", (self.throttle, self.brake))

    def move(self, t: float) -> None:
        run, traffic = self.run, self.run.rng("traffic")
        if t >= self.lead_changes:
            hard = traffic.random() < 0.2
            self.lead_wish = max(2.0, self.lead_v - traffic.uniform(8, 14)) if hard else traffic.uniform(7, 26)
            self.lead_limit = traffic.uniform(3.5, 5.5) if hard else traffic.uniform(0.8, 2.2)
            self.lead_changes = t + traffic.uniform(4, 9)
        lead_a = min(1.4, clip(self.lead_wish - self.lead_v, self.lead_limit)) - run.upset("lead_crashes", t)
        grip = 8.5 * max(0.02, 1 - run.upset("ice", t))
        self.a += (clip(3 * self.throttle - 9 * self.brake, grip) - 0.001 * self.v**2 - self.a) * DT / 0.25
        self.seen_from_behind.append((self.rear_gap, self.v - self.rear_v, self.a))
        gap, opening, ahead_a = self.seen_from_behind.pop(0)
        rear_a = 0.15 * (gap - 4 - 0.5 * self.rear_v) + 0.55 * opening + 0.65 * ahead_a
        rear_a = 0.3 if run.upset("follower_distracted", t) else max(-5.6, min(2.0, rear_a))
        self.lead_v, self.rear_v = max(0.0, self.lead_v + lead_a * DT), max(0.0, self.rear_v + rear_a * DT)
        self.v = max(0.0, self.v + self.a * DT)
        self.gap += (self.lead_v - self.v) * DT
        self.rear_gap += (self.v - self.rear_v) * DT
        self.offset += self.v * math.sin(self.steering) * DT + run.noise("camber", 0.004)
        motion = (self.v + run.noise("speed", 0.03), self.a + run.noise("accel", 0.05), self.offset)
        run.say(t, "/vehicle/motion", motion)
        if min(self.gap, self.rear_gap) < 0:
            run.fail(t + 0.005, "/impact")
