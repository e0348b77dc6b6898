"""The cell's two sequences, its timers, and the slow physics of cutting."""

from __future__ import annotations

from causes.plc import Plc, Program
from causes.worlds.cell.wiring import FINISH, GAUGE, MODE, ROUGH, STEP, TYPE


class Shift:
    """What the programs of one run share, beside the variables."""

    def __init__(self, plc: Plc) -> None:
        self.plc, self.rng, self.noise = plc, plc.run.rng, plc.run.noise
        self.due: dict[str, float] = {}  # sequence -> when its step is overdue
        self.to_cut_s = self.error_um = self.finished_um = 0.0
        self.wear_um = self.rng("wear").uniform(-3, 3)

    def programs(self) -> list[Program]:
        return [self.machine(), self.gauge(), self.turret(), self.lubricate(), self.physics()]

    def step(self, number: int, *waits: str | float, sequence: str = STEP, allow_s: float = 8.0) -> Program:
        self.plc.write(sequence, number)
        self.due[sequence] = self.plc.now + allow_s
        yield 0.2
        yield from waits
        del self.due[sequence]

    def machine(self) -> Program:
        plc, step, rng = self.plc, self.step, self.rng("orders")
        while True:
            plc.write(STEP, 0)
            yield rng.uniform(8, 35) if rng.random() < 0.25 else rng.uniform(0.5, 3)
            if rng.random() < 0.5:
                plc.write(TYPE, rng.choice((1, 2, 3)))
            plc.write(MODE, "gentle" if rng.random() < 0.12 else "auto")
            yield 0.3
            plc.write("/infeed/part_waiting", True)
            yield 0.02
            kind, self.error_um = plc.values[TYPE], 0.0
            yield from step(10, "/infeed/part_at_pick")
            plc.write("/infeed/part_waiting", False)
            yield from step(20, "/loader/is_down")
            yield from step(30, "/loader/gripped")
            yield from step(40, "/loader/is_up", "/door/is_open")
            yield from step(50, "/loader/inside")
            yield from step(60, "/chuck/clamped")
            if kind == 3:
                yield from step(65, "/tailstock/advanced")
            yield from step(70, "/loader/released")
            yield from step(80, "/loader/clear")
            yield from step(90, "/door/is_closed")
            for first, cut, seconds in ((100, ROUGH, 8 + 2 * kind), (140, FINISH, 5 + kind)):
                yield from step(first, "/turret/unlocked")
                yield from step(first + 5, "/turret/in_position")
                yield from step(first + 10, "/turret/locked")
                yield from step(first + 20, "/spindle/at_speed")
                self.to_cut_s = seconds * rng.uniform(0.92, 1.08)
                yield from step(cut, "/axes/pass_done", allow_s=seconds * 1.4 + 5)
                plc.write("/axes/pass_done", False)
            yield from step(180, "/spindle/stopped")
            if rng.random() < 0.3:
                yield from step(190, "/probe/extended", 2.5)
            if rng.random() < 0.5:
                yield from step(200, 1.5)
            yield from step(210, "/door/is_open")
            yield from step(220, "/loader/inside")
            yield from step(230, "/loader/gripped")
            yield from step(240, "/chuck/unclamped")
            yield from step(250, "/loader/clear")
            yield from step(260, "/loader/released")
            self.finished_um = self.error_um
            plc.write("/outfeed/part_on_belt", True)

    def gauge(self) -> Program:
        plc = self.plc
        while True:
            yield "/outfeed/part_on_belt"
            yield from self.step(1, "/outfeed/belt_running", 5 + self.noise("belt", 0.2), sequence=GAUGE, allow_s=12)
            plc.write("/outfeed/part_on_belt", False)
            plc.write("/gauge/part_present", True)
            yield 0.02
            yield from self.step(2, "/gauge/closed", sequence=GAUGE)
            yield from self.step(3, 2.0, sequence=GAUGE)
            plc.write("/gauge/deviation", round(self.finished_um + self.noise("gauge", 1.5), 1))
            yield from self.step(4, "/gauge/opened", sequence=GAUGE)
            if 4 < abs(plc.values["/gauge/deviation"]) <= 25:
                plc.write("/turret/wear_offset", -round(self.wear_um))
            yield from self.step(5, "/outfeed/belt_running", 2.0, sequence=GAUGE)
            plc.write("/gauge/part_present", False)
            plc.write("/hmi/parts_made", plc.values["/hmi/parts_made"] + 1)
            plc.write(GAUGE, 0)

    def turret(self) -> Program:
        while True:
            yield "/turret/unlocked"
            yield 0.7 + self.noise("index", 0.04)
            if self.plc.values["/turret/unlocked"]:
                self.plc.write("/turret/tool", self.plc.values["/turret/tool_set"])

    def lubricate(self) -> Program:
        yield self.rng("lube").uniform(1, 75)
        while True:
            self.plc.write("/lube/due", True)
            yield 5.0
            self.plc.write("/lube/due", False)
            yield 70.0

    def report(self, topic: str, value: float, deadband: float) -> None:
        if abs(value - self.plc.values[topic]) >= deadband:
            self.plc.write(topic, round(value + self.noise(topic, deadband / 6), 2))

    def physics(self) -> Program:
        plc, now, dt = self.plc, self.plc.values, 0.5
        tool, coolant, oil, air, chips = 24.0, 22.0, 66.0, 6.2, 0.0
        while True:
            yield dt
            oil += dt * (2.6 * now["/hydraulics/pump_running"] - 0.45 - 1.2 * now["/turret/unlock"])
            oil = min(75.0, max(0.0, oil))
            air += (6.2 - 0.7 * now["/chuck/air_blast"] - air) * dt / 1.5
            grip = min(oil, now["/chuck/pressure_set"]) * now["/chuck/clamp"]
            load = self.cut(dt, grip, tool) if now["/axes/cutting"] else 0.0
            cooling = 0.3 if now["/coolant/flow_ok"] else 0.04
            tool += dt * (0.24 * load - cooling * (tool - coolant))
            coolant += dt * (0.09 * now["/coolant/flow_ok"] - 0.08 * now["/chiller/fan_running"])
            chips = max(0.0, chips + dt * (now["/axes/cutting"] - 1.3 * now["/chips/conveyor_running"]))
            self.report("/hydraulics/pressure", oil, 1.5)
            self.report("/air/pressure", air, 0.2)
            self.report("/chuck/pressure", grip, 1.0)
            self.report("/spindle/load", load, 3.0)
            self.report("/tool/temperature", tool, 4.0)
            self.report("/coolant/temperature", coolant, 0.4)
            plc.write("/chips/bed_full", chips > 14)
            plc.write("/monitor/step_overdue", any(plc.now > due for due in self.due.values()))

    def cut(self, dt: float, grip_bar: float, tool_degrees: float) -> float:
        """Advances the pass, adds to the part's error, and gives the spindle's load in percent."""
        now = self.plc.values
        kind, finishing, feed = now[TYPE], now[STEP] >= 140, now["/axes/feed_percent"] / 100
        speed = max(0.2, now["/spindle/rpm_set"] / (2000 - 200 * kind + 800 * finishing))
        load = (30 if finishing else 46 + 2 * kind) * feed / speed**0.5
        slipping = max(0.0, 0.4 * load - grip_bar * now["/chuck/clamped"])
        chatter = max(0.0, abs(speed - 1) - 0.12) * 28 + max(0.0, feed - 1.1) * 9
        self.error_um += dt * (0.9 * slipping + chatter * finishing + 0.05 * max(0.0, tool_degrees - 85))
        self.wear_um += 0.06 * dt
        if self.to_cut_s > 0:
            self.to_cut_s -= dt * feed
            if self.to_cut_s <= 0:
                self.plc.write("/axes/pass_done", True)
                if finishing:
                    self.error_um += self.wear_um + now["/turret/wear_offset"] + 60 * (now["/turret/tool"] != 4 + kind)
        return float(load)
