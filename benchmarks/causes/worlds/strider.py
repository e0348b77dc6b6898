"""A biped: periodic, unstable at every step, with many joints in one message of which one may be wrong."""

from __future__ import annotations

import math

from causes.world import Joints, Run, World, clip

DT, STEP_S, OMEGA, LEG_M, WIDTH_M = 0.04, 0.44, 3.2, 0.9, 0.2
JOINTS = [f"{side}_{joint}" for side in ("left", "right") for joint in ("hip_pitch", "hip_roll", "knee", "shoulder")]
JOINTS.append("neck")
ARRAY, JOINT_STATE = "std_msgs/msg/Float32MultiArray", "sensor_msgs/msg/JointState"


class Strider(World):
    """A linear inverted pendulum that steps to its capture point, over cables that it must lift its feet for."""

    name = "strider"
    seconds, window_s, settled_s, tail_s = 30.0, 6.0, 10.0, 2.0
    decisions = {
        "/walk/speed": "std_msgs/msg/Float32",
        "/terrain/heights": ARRAY,  # of the next 1.6 m
        "/balance/state": ARRAY,  # position over the stance foot, and velocity
        "/gait/stance": "std_msgs/msg/UInt8",
        "/footstep/next": "geometry_msgs/msg/Point",  # from the stance foot; z is how high to lift
        "/joint_targets": JOINT_STATE,
        "/head/gaze": "std_msgs/msg/String",
    }
    signals = {
        "/joint_states": JOINT_STATE,
        "/imu/accel": "geometry_msgs/msg/Vector3",
        "/feet/load": ARRAY,
        "/shin/range": "std_msgs/msg/Float32",
    }
    outcome = ("/fell", "fall")
    upsets = {
        "speed_too_high": ("/walk/speed", 1.0, 4.0, 0.4, 1.8, False),
        "map_flattened": ("/terrain/heights", 1.5, 4.5, 0.4, 1.0, False),
        "velocity_scaled": ("/balance/state", 0.5, 3.0, 0.2, 0.9, False),
        "velocity_mirrored": ("/balance/state", 0.2, 1.5, 1, 1, False),
        "stance_overstays": ("/gait/stance", 0.1, 0.7, 1, 1, False),
        "footstep_skipped": ("/footstep/next", 0.1, 0.9, 1, 1, False),
        "footstep_off": ("/footstep/next", 0.45, 1.0, 0.05, 0.4, True),
        "one_joint_off": ("/joint_targets", 0.9, 3.0, 0.05, 0.42, True),
        "push": (None, 0.1, 0.4, 1.0, 6.0, True),
        "servo_overheats": (None, 0.9, 4.0, 0.2, 3.0, False),
        "foot_slides": (None, 0.2, 0.6, 0.3, 1.8, True),
    }
    harmless = {
        "arm_twitches": ("/joint_targets", 0.3, 1.5, 0.2, 0.7, True),
        "gaze_lost": ("/head/gaze", 0.5, 3.0, 1, 1, False),
    }

    def simulate(self, run: Run) -> None:
        walk = Walk(run)
        for step, t in run.ticks(self.seconds, DT):
            if step % 5 == 0:
                walk.look(t)
            walk.decide(t + 0.003)
            walk.move(t + 0.02)


class Walk:
    def __init__(self, run: Run) -> None:
        self.run, rng = run, run.rng("floor")
        self.cables = [(2.2 * i + rng.uniform(2, 3.2), rng.uniform(0.07, 0.16)) for i in range(30)]
        self.foot, self.com, self.v = [0.0, 0.1], [0.0, 0.0], [0.0, 0.19]
        self.stance, self.phase_s, self.swing_from = 0, 0.0, 0.0
        self.speed = self.wish = self.wish_ends = self.map_from = 0.0
        self.heights, self.plan, self.gaze = [0.0] * 8, (0.0, -WIDTH_M, 0.05), ""
        self.targets, self.angles = [0.0] * len(JOINTS), [0.0] * len(JOINTS)
        run.say(0.0, "/gait/stance", self.stance)

    def highest(self, near: float, far: float) -> float:
        return max((height for x, height in self.cables if near <= x < far), default=0.0)

    def look(self, t: float) -> None:
        run, rng = self.run, self.run.rng("operator")
        if t >= self.wish_ends:
            self.wish, self.wish_ends = rng.uniform(0.35, 0.8), t + rng.uniform(3, 8)
        self.speed += clip(self.wish + run.upset("speed_too_high", t) - self.speed, 0.2)
        run.say(t, "/walk/speed", self.speed)
        self.map_from, scale = self.com[0] - 0.4, max(0.0, 1 - run.upset("map_flattened", t))
        edges = [self.map_from + 0.2 * i for i in range(8)]
        self.heights = [scale * self.highest(x, x + 0.2) + run.noise("map", 0.004) for x in edges]
        run.say(t + 0.001, "/terrain/heights", self.heights)
        ahead = min((x - self.com[0] for x, _ in self.cables if x > self.com[0]), default=2.0)
        run.say(t + 0.002, "/shin/range", min(2.0, ahead) + run.noise("shin", 0.01))
        gaze = "searching" if run.upset("gaze_lost", t) else "down" if max(self.heights[4:]) > 0.04 else "ahead"
        if gaze != self.gaze:
            self.gaze = gaze
            run.say(t + 0.002, "/head/gaze", gaze)

    def decide(self, t: float) -> None:
        run = self.run
        state = [c - f + run.noise("com", 0.001) for c, f in zip(self.com, self.foot, strict=True)]
        state += [v + run.noise("velocity", 0.008) for v in self.v]
        state[2] *= 1 - run.upset("velocity_scaled", t)
        state[3] *= -1 if run.upset("velocity_mirrored", t) else 1
        run.say(t, "/balance/state", state)
        if round(self.phase_s / DT) == 3 and not run.upset("footstep_skipped", t):
            self.plan_step(t + 0.002, state)
        swing, done = 4 * (1 - self.stance), min(1.0, self.phase_s / STEP_S)
        for axis in range(2):
            self.targets[swing + axis] = math.asin(clip(self.plan[axis] - state[axis], 0.42) / LEG_M)
            self.targets[4 * self.stance + axis] = math.asin(clip(-state[axis], 0.8) / LEG_M)
        self.targets[swing + 2], self.targets[4 * self.stance + 2] = 5 * self.plan[2] * math.sin(math.pi * done), 0.0
        self.targets[3], self.targets[7] = 0.5 * self.targets[4] + run.upset("arm_twitches", t), 0.5 * self.targets[0]
        self.targets[8] = {"ahead": 0.0, "down": 0.4, "searching": 0.2}[self.gaze]
        self.targets[1] += run.upset("one_joint_off", t)
        run.say(t + 0.004, "/joint_targets", Joints(JOINTS, list(self.targets)))

    def plan_step(self, t: float, state: list[float]) -> None:
        growth, whole = math.exp(OMEGA * (STEP_S - self.phase_s)), math.exp(OMEGA * STEP_S)
        x, y = ((state[axis] + state[axis + 2] / OMEGA) * growth for axis in range(2))
        x -= self.speed * STEP_S / (whole - 1)
        y += (2 * self.stance - 1) * WIDTH_M / (whole + 1) + self.run.upset("footstep_off", t)
        near, far = self.swing_from - 0.3 - self.map_from, self.foot[0] + x + 0.1 - self.map_from
        under = [height for i, height in enumerate(self.heights) if near <= 0.2 * i <= far]
        self.plan = (x, y, 0.04 + max(under, default=0.0))
        self.run.say(t, "/footstep/next", self.plan)

    def move(self, t: float) -> None:
        run, swing = self.run, 4 * (1 - self.stance)
        for joint, target in enumerate(self.targets):
            slowed_s = run.upset("servo_overheats", t) * (joint == 5)
            self.angles[joint] += (target - self.angles[joint]) * DT / (DT + slowed_s)
        reach = [self.com[axis] + LEG_M * math.sin(self.angles[swing + axis]) for axis in range(2)]
        self.foot[0] += run.upset("foot_slides", t) * DT
        accel = [0.0, 0.0]
        for axis, push in enumerate((0.0, run.upset("push", t))):
            lean = self.com[axis] - self.foot[axis]
            accel[axis] = OMEGA**2 * lean + push + run.noise("sway", 0.03)
            self.com[axis] += self.v[axis] * DT + accel[axis] * DT**2 / 2
            self.v[axis] += accel[axis] * DT + OMEGA**2 * self.v[axis] * DT**2 / 2
        self.phase_s += DT
        if self.phase_s > STEP_S - DT / 2 and not run.upset("stance_overstays", t):
            # A foot that is lifted too little is caught by a cable, and lands there.
            caught = [x for x, height in self.cables if self.swing_from < x < reach[0] and height > self.plan[2]]
            reach[0] = caught[0] - 0.05 if caught else reach[0]
            self.swing_from, self.foot, self.stance, self.phase_s = self.foot[0], reach, 1 - self.stance, 0.0
            run.say(t - 0.005, "/gait/stance", self.stance)
        run.say(t, "/joint_states", Joints(JOINTS, [angle + run.noise("encoder", 0.002) for angle in self.angles]))
        run.say(t + 0.001, "/imu/accel", [value + run.noise("imu", 0.06) for value in (*accel, 9.81)])
        run.say(t + 0.002, "/feet/load", [440 * (side == self.stance) + run.noise("load", 6) for side in range(2)])
        if math.dist(self.com, self.foot) > 0.85:
            run.fail(t + 0.01, "/fell")
