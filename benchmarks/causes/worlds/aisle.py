"""A warehouse robot, in which a fault shows quickly."""

from __future__ import annotations

import math

from causes.world import Run, World, clip


class Aisle(World):
    """A differential-drive robot follows a winding aisle and must not touch the racks."""

    name = "aisle"
    decisions = {
        "/amcl_pose": "geometry_msgs/msg/Pose2D",
        "/plan_target": "geometry_msgs/msg/Point",
        "/cmd_vel": "geometry_msgs/msg/Twist",
    }
    signals = {"/wheel_twist": "geometry_msgs/msg/Twist", "/side_ranges": "std_msgs/msg/Float32MultiArray"}
    outcome = ("/bumper", "collision")
    upsets = {
        "pose_jump": ("/amcl_pose", 0.8, 2.0, 0.15, 1.0, True),
        "pose_frozen": ("/amcl_pose", 0.8, 2.5, 1, 1, False),
        "target_off": ("/plan_target", 0.8, 2.0, 0.15, 1.1, True),
        "steer_bias": ("/cmd_vel", 0.4, 1.2, 0.4, 2.2, True),
        "cmd_silent": ("/cmd_vel", 0.8, 2.5, 1, 1, False),
        "shove": (None, 0.3, 0.7, 0.3, 1.0, True),
        "wheel_slip": (None, 0.5, 1.2, 0.4, 1.6, True),
    }
    clearance = 0.36

    @staticmethod
    def centre(x: float) -> float:
        return 0.9 * math.sin(x / 2.1) + 0.25 * math.sin(x / 1.3)

    def simulate(self, run: Run) -> None:
        dt = 0.05
        x = run.rng("start").uniform(0, 30)
        y, heading = self.centre(x), math.atan((self.centre(x + 0.1) - self.centre(x)) / 0.1)
        cruise = run.rng("start").uniform(0.8, 1.1)
        v = w = wander = 0.0
        pose, target, command = (x, y, heading), (x + 1, self.centre(x + 1)), (0.0, 0.0)
        for step, t in run.ticks(self.seconds, dt):
            if step % 2 == 0:
                seen = (
                    x + run.noise("x", 0.015),
                    y + run.noise("y", 0.015) + run.upset("pose_jump", t),
                    heading + run.noise("heading", 0.01),
                )
                pose = pose if run.upset("pose_frozen", t) else seen
                run.say(t, "/amcl_pose", pose)
            if step % 4 == 0:
                wander = 0.9 * wander + run.noise("wander", 0.02)
                ahead = pose[0] + 1.0
                target = (ahead, self.centre(ahead) + wander + run.upset("target_off", t))
                run.say(t + 0.004, "/plan_target", (*target, 0.0))
            bearing = math.atan2(target[1] - pose[1], target[0] - pose[0]) - pose[2]
            turn = clip(1.8 * bearing + run.noise("turn", 0.03), 1.2) + run.upset("steer_bias", t)
            speed = cruise * (1 - 0.2 * min(1.0, abs(bearing))) + run.noise("speed", 0.01)
            if not run.upset("cmd_silent", t):
                command = (0.0, 0.0) if run.failed_at else (speed, turn)
                run.say(t + 0.008, "/cmd_vel", (command[0], 0, 0, 0, 0, command[1]))
            v += (command[0] - v) * dt / 0.4
            w += (command[1] - w) * dt / 0.3
            heading += (w + run.upset("wheel_slip", t)) * dt
            x += v * math.cos(heading) * dt
            y += (v * math.sin(heading) + run.upset("shove", t)) * dt
            off = y - self.centre(x)
            run.say(t + 0.02, "/wheel_twist", (v + run.noise("v", 0.01), 0, 0, 0, 0, w + run.noise("w", 0.01)))
            ranges = [self.clearance + side * off + run.noise("range", 0.01) for side in (-1, 1)]
            run.say(t + 0.025, "/side_ranges", ranges)
            if abs(off) > self.clearance:
                run.fail(t + 0.04, "/bumper")
