"""A multirotor: loops at five rates with jitter, saturation, and a brake that is louder than any cause."""

from __future__ import annotations

import math

from causes.world import Joints, Run, World, clip

G, DT = 9.81, 0.025
ROTORS = ("front_left", "front_right", "rear_right", "rear_left")
POINT, VECTOR, TEXT = "geometry_msgs/msg/Point", "geometry_msgs/msg/Vector3", "std_msgs/msg/String"
NEXT_MODE = {"transit": "approach", "approach": "inspect", "inspect": "retreat", "retreat": "transit"}


class Drone(World):
    """It inspects a wall, the plane y = 0, from a metre away. Touching the wall or the ground is a crash."""

    name = "drone"
    seconds, window_s, settled_s, tail_s = 42.0, 10.0, 12.0, 2.0
    decisions = {
        "/estimator/state": "std_msgs/msg/Float32MultiArray",
        "/mission/mode": TEXT,
        "/mission/setpoint": POINT,
        "/safety/mode": TEXT,
        "/position/accel": VECTOR,
        "/attitude/target": "std_msgs/msg/Float32MultiArray",
    }
    signals = {
        "/gnss/position": POINT,
        "/imu/accel": VECTOR,
        "/range/wall": "std_msgs/msg/Float32",
        "/esc/state": "sensor_msgs/msg/JointState",
    }
    outcome = ("/crash", "collision")
    upsets = {
        "estimate_drifts": ("/estimator/state", 3.0, 8.0, 0.15, 0.7, False),  # m/s
        "estimate_lags": ("/estimator/state", 2.0, 8.0, 0.2, 0.8, False),  # s
        "rare_mode": ("/mission/mode", 0.6, 5.0, 1, 1, False),
        "setpoint_off": ("/mission/setpoint", 1.0, 4.0, 0.5, 3.0, False),
        "gain_raised": ("/position/accel", 2.5, 8.0, 3.0, 14.0, False),
        "thrust_sags": ("/attitude/target", 1.0, 4.0, 0.15, 0.5, False),
        "attitude_lags": ("/attitude/target", 2.0, 8.0, 0.2, 0.8, False),
        "gust": (None, 0.8, 2.5, 6.0, 17.0, False),  # m/s, toward the wall
        "downdraught": (None, 1.0, 3.0, 7.0, 18.0, False),
        "gnss_multipath": (None, 1.0, 4.0, 0.3, 2.0, False),
    }

    def simulate(self, run: Run) -> None:
        flight = Flight(run)
        loops = [
            (0.2, flight.fix),
            (0.05, flight.estimate),
            (0.25, flight.plan),
            (0.1, flight.guard),
            (1 / 15, flight.control),
            (DT, flight.steer),
            (0.2, flight.report_rotors),
        ]
        due = [run.rng("phase").uniform(0, period - DT) for period, _ in loops]
        jitter = run.rng("jitter")
        for _, t in run.ticks(self.seconds, DT):
            for index, (period, loop) in enumerate(loops):
                if t >= due[index] - 1e-6:
                    due[index] += period
                    loop(t + 0.002 * index + min(0.012, jitter.expovariate(400)))
            flight.move(t)


class Flight:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.p = [run.rng("start").uniform(0, 30), 2.4, run.rng("start").uniform(1.8, 2.8)]
        self.v, self.a, self.wind, self.accel = [0.0] * 3, [0.0] * 3, [0.0] * 3, [0.0] * 3
        self.gnss: list[float] | None = None
        self.filtered = self.state = [*self.p, *self.v]
        self.states, self.targets = [self.state], [[0.0, 0.0, 0.5]]
        self.target, self.attitude = self.targets[0], list(self.targets[0])
        self.path, self.goal, self.setpoint = list(self.p), list(self.p), list(self.p)
        self.leg, self.leg_ends, self.speed, self.mode, self.safety = "retreat", 0.0, 1.0, "", ""
        self.range_m, self.brake_ends, self.drift = 2.4, -9.0, 0.0

    def fix(self, t: float) -> None:
        self.gnss = [p + self.run.noise("gnss", 0.03) for p in self.p]
        self.gnss[1] += self.run.upset("gnss_multipath", t)
        self.run.say(t, "/gnss/position", self.gnss)

    def estimate(self, t: float) -> None:
        run, old = self.run, self.filtered
        felt = [a + run.noise("imu", 0.12) for a in self.a]
        run.say(t - 0.001, "/imu/accel", (felt[0], felt[1], felt[2] + G))
        error = [self.gnss[i] - old[i] for i in range(3)] if self.gnss else [0.0] * 3
        self.gnss = None
        self.filtered = [old[i] + 0.05 * old[i + 3] + 0.3 * error[i] for i in range(3)]
        self.filtered += [old[i + 3] + 0.05 * felt[i] + 0.2 * error[i] for i in range(3)]
        self.states.append(self.filtered)
        rate = run.upset("estimate_drifts", t)
        self.drift = self.drift + 0.05 * rate if rate else 0.0
        self.state = list(self.states[max(0, len(self.states) - 1 - round(run.upset("estimate_lags", t) / 0.05))])
        self.state[1] += self.drift
        run.say(t, "/estimator/state", self.state)

    def plan(self, t: float) -> None:
        run, rng = self.run, self.run.rng("mission")
        if t >= self.leg_ends:
            self.leg, (x, _, z) = NEXT_MODE[self.leg], self.goal
            self.goal, self.speed, stay_s = {
                "transit": ([x + rng.uniform(2, 5), 2.4, rng.uniform(1.8, 2.8)], 1.8, 0.5),
                "approach": ([x, rng.uniform(0.9, 1.1), z], rng.uniform(0.6, 1.5), 0.5),
                "inspect": ([x + rng.uniform(1.2, 2.6), self.goal[1], z], 0.4, 0.5),
                "retreat": ([x, 2.4, z], 1.2, 0.2),
            }[self.leg]
            self.leg_ends = t + math.dist(self.path, self.goal) / self.speed + stay_s
        mode = "land" if run.upset("rare_mode", t) else self.leg
        if mode != self.mode:
            self.mode = mode
            run.say(t, "/mission/mode", mode)
        goal, speed = ([*self.path[:2], -2.0], 1.2) if mode == "land" else (self.goal, self.speed)
        share = min(1.0, 0.25 * speed / max(1e-6, math.dist(self.path, goal)))
        self.path = [p + share * (g - p) for p, g in zip(self.path, goal, strict=True)]
        self.setpoint = [self.path[0], self.path[1] - run.upset("setpoint_off", t), self.path[2]]
        run.say(t + 0.001, "/mission/setpoint", self.setpoint)

    def guard(self, t: float) -> None:
        """Brakes when the wall nears fast. Ledges shorten the range too, so it also fires in normal flight."""
        ledge = 0.35 * (math.sin(1.7 * self.p[0]) > 0.93)
        before, self.range_m = self.range_m, max(0.05, self.p[1] - ledge + self.run.noise("range", 0.015))
        self.run.say(t - 0.001, "/range/wall", self.range_m)
        closing = min(1.5, (before - self.range_m) / 0.1)
        if self.range_m - 0.45 * closing < 0.55 and t > self.brake_ends + 0.7:
            self.brake_ends = t + 0.35
        safety = "brake" if t < self.brake_ends else "clear"
        if safety != self.safety:
            self.safety = safety
            self.run.say(t, "/safety/mode", safety)

    def control(self, t: float) -> None:
        stiffness = 4.0 * (1 + self.run.upset("gain_raised", t))
        self.accel = [
            clip(stiffness * clip(self.setpoint[i] - self.state[i], 1.2) - 3.2 * self.state[i + 3], limit)
            for i, limit in enumerate((7.0, 7.0, 5.0))
        ]
        if self.safety == "brake":
            self.accel[1] = 4.0
        self.run.say(t, "/position/accel", self.accel)

    def steer(self, t: float) -> None:
        x, y, up = self.accel[0], self.accel[1], G + self.accel[2]
        pitch, roll = clip(math.atan2(x, up), 0.6), clip(math.atan2(y, up), 0.6)
        self.targets.append([pitch, roll, min(0.8, math.sqrt(up / math.cos(pitch) / math.cos(roll) / G) / 2)])
        late = self.targets[max(0, len(self.targets) - 1 - round(self.run.upset("attitude_lags", t) / DT))]
        thrust = late[2] * math.sqrt(1 - self.run.upset("thrust_sags", t)) + self.run.noise("thrust", 0.002)
        self.target = [late[0] + self.run.noise("tilt", 0.003), late[1] + self.run.noise("tilt", 0.003), thrust]
        self.run.say(t, "/attitude/target", self.target)

    def report_rotors(self, t: float) -> None:
        pitch, roll = (self.target[i] - self.attitude[i] for i in range(2))
        mix = (roll - pitch, -roll - pitch, pitch - roll, pitch + roll)
        speeds = [1100 * self.attitude[2] + 150 * share + self.run.noise("esc", 3) for share in mix]
        self.run.say(t, "/esc/state", Joints(ROTORS, velocity=speeds, effort=[1.5e-5 * w * w for w in speeds]))

    def move(self, t: float) -> None:
        run = self.run
        for i, lag_s in enumerate((0.12, 0.12, 0.06)):
            self.attitude[i] += (self.target[i] - self.attitude[i]) * DT / lag_s
        pitch, roll, throttle = self.attitude
        lift = 4 * G * throttle**2
        push = (math.sin(pitch) * math.cos(roll), math.sin(roll), math.cos(pitch) * math.cos(roll))
        for i, blow in enumerate((0.0, run.upset("gust", t), run.upset("downdraught", t))):
            self.wind[i] += (-blow - self.wind[i]) * DT / 0.3 + run.noise("wind", 0.25)
            air = self.wind[i] - self.v[i]
            self.a[i] = lift * push[i] - G * (i == 2) + 0.12 * air + 0.035 * air * abs(air)
            self.v[i] += self.a[i] * DT
            self.p[i] += self.v[i] * DT
        if self.p[1] < 0.25 or self.p[2] < 0.1:
            run.fail(t + DT, "/crash")
