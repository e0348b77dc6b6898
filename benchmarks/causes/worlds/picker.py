"""An arm, in which a fault lies hidden for seconds."""

from __future__ import annotations

import math

from causes.world import Run, World, clip


class Picker(World):
    """An arm picks a part every eight seconds; a poor grasp lets it slip out during the carry."""

    name = "picker"
    decisions = {
        "/perception/part": "geometry_msgs/msg/Point",
        "/gripper/force": "std_msgs/msg/Float32",
        "/policy/action": "std_msgs/msg/Float32MultiArray",
    }
    signals = {"/tool/position": "geometry_msgs/msg/Point", "/wrist/force": "geometry_msgs/msg/Vector3"}
    outcome = ("/part_dropped", "downstream_failure")
    upsets = {
        "part_misseen": ("/perception/part", 0.8, 1.4, 0.006, 0.028, True),
        "weak_grip": ("/gripper/force", 0.5, 0.5, 2.0, 7.5, False),
        "shaky_policy": ("/policy/action", 0.4, 1.0, 0.2, 1.2, False),
        "knock": (None, 0.2, 0.4, 4.0, 14.0, True),
        "oily_part": (None, 3.0, 5.0, 0.3, 0.55, False),
    }

    def simulate(self, run: Run) -> None:
        dt, cycle, grasp, release = 0.04, 200, 60, 170
        tool, velocity = [0.0, 0.0], [0.0, 0.0]
        part = seen = (0.4, 0.0)
        grip = off_centre = slip = 0.0
        mass = 0.5
        for step, t in run.ticks(self.seconds, dt):
            phase = step % cycle
            if phase == 0:
                part = (run.rng("part").uniform(0.3, 0.5), run.rng("part").uniform(-0.1, 0.1))
                mass = run.rng("part").uniform(0.45, 0.55)
            if phase % 5 == 0:
                seen = (part[0] + run.noise("x", 0.002) + run.upset("part_misseen", t), part[1] + run.noise("y", 0.002))
                run.say(t, "/perception/part", (*seen, 0.0))
            if phase == grasp:
                grip = 20 + run.noise("grip", 0.8) - run.upset("weak_grip", t)
                off_centre, slip = math.dist(tool, part), 0.0
                run.say(t + 0.003, "/gripper/force", (grip,))
            if phase == release:
                grip = 0.0
                run.say(t + 0.003, "/gripper/force", (0.0,))
            carried = min(1.0, max(0.0, (phase - grasp - 15) / 80))
            eased = carried**3 * (10 - 15 * carried + 6 * carried**2)
            goal = seen if phase < grasp + 15 else (seen[0] - 0.9 * eased, seen[1] + 0.5 * eased)
            shake = run.upset("shaky_policy", t) * math.sin(18 * t)
            action = [
                clip(4 * (g - p), 0.7) + shake + run.noise("action", 0.006) for g, p in zip(goal, tool, strict=True)
            ]
            run.say(t + 0.006, "/policy/action", action)
            accel = [(a - v) / 0.1 for a, v in zip(action, velocity, strict=True)]
            velocity = [v + a * dt for v, a in zip(velocity, accel, strict=True)]
            tool = [p + v * dt for p, v in zip(tool, velocity, strict=True)]
            held = mass if grip and not run.failed_at else 0.0
            lift = 2.4 if grasp + 55 <= phase < release - 5 else 0.0  # the part is raised late in the carry
            force = (held * accel[0] + run.upset("knock", t), held * accel[1], held * (9.81 + lift))
            run.say(t + 0.02, "/tool/position", (tool[0] + run.noise("p", 2e-4), tool[1] + run.noise("p", 2e-4), 0.0))
            run.say(t + 0.022, "/wrist/force", [f + run.noise("f", 0.1) for f in force])
            if held:
                capacity = 0.37 * grip * (1 - run.upset("oily_part", t)) / (1 + (off_centre / 0.028) ** 2)
                slip += max(0.0, math.hypot(*force) / capacity - 1) * dt
                if slip > 0.15:
                    run.fail(t + 0.03, "/part_dropped")
