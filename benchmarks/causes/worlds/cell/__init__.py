"""A turning cell under a PLC: about a hundred variables, each published only when it changes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from causes.plc import Force, Plc, Scalar
from causes.world import Run, Spec, Upset, World
from causes.worlds.cell.programs import Shift
from causes.worlds.cell.wiring import ALARM, DECISIONS, FINISH, MODE, ROUGH, SIGNALS, STEP, STOP

TYPES = {
    bool: "std_msgs/msg/Bool",
    int: "std_msgs/msg/Int32",
    float: "std_msgs/msg/Float32",
    str: "std_msgs/msg/String",
}
Fault = tuple[Force, float, float, float, float]  # shortest and longest seconds, smallest and largest size


def stuck(topic: str, value: bool, shortest: float, longest: float) -> Fault:
    """Its next change away from `value` comes late, or not before the alarm."""
    return Force(topic, (topic, not value), lambda *_: value), shortest, longest, 1, 1


def held(topic: str, value: Scalar, step: int, within_s: float, shortest: float, longest: float) -> Fault:
    return Force(topic, (STEP, step), lambda *_: value, within_s), shortest, longest, 1, 1


def wrong(topic: str, step: int, value: Callable[[Any, float], Scalar], seconds: float, *sizes: float) -> Fault:
    return Force(topic, (STEP, step), value), seconds, seconds * 1.2, sizes[0], sizes[1]


def scaled(right: int, size: float) -> int:
    return round(right * size)


FAULTS = {
    "door_never_opens": stuck("/door/open", False, 3, 60),
    "grip_never_releases": stuck("/loader/grip", True, 3, 60),
    "turret_never_locks": stuck("/turret/unlock", True, 3, 60),
    "gauge_never_closes": stuck("/gauge/close", False, 3, 60),
    "oil_pump_never_starts": stuck("/hydraulics/pump_on", False, 5, 80),
    "chips_never_cleared": stuck("/chips/conveyor_on", False, 8, 90),
    "coolant_valve_late": stuck("/coolant/valve_open", False, 2, 16),
    "clamp_glitch": held("/chuck/clamp", False, ROUGH, 8, 0.1, 1.6),
    "clamp_pressure_low": wrong("/chuck/pressure_set", 50, scaled, 35, 0.4, 0.9),
    "speed_wrong": wrong("/spindle/rpm_set", 140, scaled, 14, 0.55, 0.9),
    "tool_wrong": wrong("/turret/tool_set", 140, lambda tool, _: 5 + (tool - 4) % 3 if tool > 1 else 1, 15, 1, 1),
    "offset_wrong": wrong("/turret/wear_offset", 90, lambda microns, size: round(microns + size), 35, 8, 50),
    "rare_mode": held(MODE, "dry_run", 90, 12, 3, 40),
    "coolant_unhealthy": held("/coolant/healthy", False, 40, 12, 2, 45),
    "hydraulics_unhealthy": held("/hydraulics/healthy", False, 10, 30, 4, 90),
    "drive_not_ready": held("/axes/drive_ready", False, 60, 20, 2, 70),
    # These hold a signal: the software is right, and the plant or a sensor is not.
    "door_switch_fails": stuck("/door/is_closed", False, 3, 60),
    "part_jams": stuck("/infeed/part_at_pick", False, 3, 60),
    "nozzle_clogs": held("/coolant/flow_ok", False, 120, 4, 2, 30),
    "air_supply_drops": held("/air/pressure", 3.6, FINISH, 8, 3, 70),
    "belt_motor_trips": stuck("/outfeed/belt_running", False, 3, 60),
}
ODDITIES = {
    "lamp_flickers": held("/lamp/green", False, 40, 25, 0.2, 3),
    "light_stays_on": stuck("/lamp/work_light", True, 5, 40),
    "extractor_late": stuck("/mist/extractor_on", False, 3, 25),
    "chiller_runs": held("/chiller/fan_on", True, 10, 20, 5, 20),
    "lube_skipped": stuck("/lube/pump_on", False, 6, 8),
    "extra_air_blast": held("/chuck/air_blast", True, 60, 20, 0.5, 3),
    "safety_blip": held("/safety/chain_ok", False, 10, 8, 0.1, 1),
    "program_renamed": held("/cell/program", "shaft_test", 10, 3, 20, 40),
}
FORCES = {kind: fault[0] for kind, fault in (FAULTS | ODDITIES).items()}


def specs(faults: dict[str, Fault]) -> dict[str, Spec]:
    decisions = {variable.topic for variable in DECISIONS}
    return {
        kind: (force.topic if force.topic in decisions else None, shortest, longest, low, high, False)
        for kind, (force, shortest, longest, low, high) in faults.items()
    }


class Cell(World):
    """A loader feeds a lathe, and a gauge checks each shaft while the next is cut. Any standing trouble stops it."""

    name = "cell"
    seconds, window_s, settled_s, tail_s, slack_s = 480.0, 120.0, 110.0, 80.0, 15.0
    decisions = {variable.topic: TYPES[type(variable.initial)] for variable in DECISIONS}
    signals = {variable.topic: TYPES[type(variable.initial)] for variable in SIGNALS}
    outcome = (ALARM, "machine_alarm")
    inputs = {variable.topic: list(variable.inputs) for variable in (*DECISIONS, *SIGNALS, STOP)}
    upsets = specs(FAULTS)
    harmless = specs(ODDITIES)

    def simulate(self, run: Run) -> None:
        plc = Plc(run, (*DECISIONS, *SIGNALS, STOP), FORCES)
        plc.play(Shift(plc).programs(), self.seconds, ALARM)

    def acted(self, run: Run, upset: Upset) -> Upset | None:
        start, end = run.struck.get(upset, (0.0, 0.0))
        if not end or (run.failed_at and not run.failed_at - self.window_s + 1 < start < run.failed_at):
            return None
        return replace(upset, start=start, end=end)
