"""The cell's variables, and what each follows from."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from causes.plc import Scalar, Variable

STEP, GAUGE, MODE, TYPE, ALARM = "/cell/step", "/gauge/step", "/cell/mode", "/infeed/part_type", "/cell/alarm"
AIR, OIL = "/air/pressure_ok", "/hydraulics/pressure_ok"
ROUGH, FINISH = 130, 170
DECISIONS: list[Variable] = []
SIGNALS: list[Variable] = []
Rule = Callable[..., Scalar]


def decision(topic: str, initial: Scalar, inputs: Sequence[str] = (), rule: Rule | None = None, *delays: float) -> None:
    DECISIONS.append(Variable(topic, initial, inputs, rule, *delays))


def signal(topic: str, initial: Scalar, inputs: Sequence[str] = (), rule: Rule | None = None, *delays: float) -> None:
    SIGNALS.append(Variable(topic, initial, inputs, rule, *delays))


def cylinder(command: str, ends: tuple[str, str], travel_s: float, supply: str, inputs: list[str], rule: Rule) -> None:
    """A valve and its two end switches. Without pressure, a spring takes the cylinder home."""
    decision(command, False, inputs, rule)
    signal(ends[0], False, [command, supply], lambda on, fed: on and fed, travel_s, 0.12)
    signal(ends[1], True, [command, supply], lambda on, fed: not (on and fed), travel_s * 0.9, 0.12)


def motor(name: str, inputs: list[str], rule: Rule, *delays: float) -> None:
    decision(f"{name}_on", False, inputs, rule, *delays)
    signal(f"{name}_running", False, [f"{name}_on"], bool, 0.3, 0.5)


def during(*ranges: tuple[int, int]) -> Rule:
    return lambda step: any(first <= step <= last for first, last in ranges)


def loading() -> None:
    signal("/infeed/part_waiting", False)
    signal(TYPE, 1)
    motor("/infeed/belt", [STEP], during((10, 10)))
    signal("/infeed/part_at_pick", False, ["/infeed/belt_running"], bool, 2.0, 2.2)
    cylinder("/loader/lower", ("/loader/is_down", "/loader/is_up"), 0.7, AIR, [STEP], during((20, 30)))
    cylinder("/loader/grip", ("/loader/gripped", "/loader/released"), 0.4, AIR, [STEP], during((30, 65), (230, 250)))
    cylinder("/loader/enter", ("/loader/inside", "/loader/clear"), 1.3, AIR, [STEP], during((50, 70), (220, 240)))
    cylinder("/door/open", ("/door/is_open", "/door/is_closed"), 1.5, AIR, [STEP], during((40, 80), (210, 250)))
    cylinder("/chuck/clamp", ("/chuck/clamped", "/chuck/unclamped"), 0.8, OIL, [STEP], during((60, 230)))
    decision("/chuck/pressure_set", 0, [STEP, TYPE], lambda step, kind: 22 + 4 * kind if 50 <= step <= 230 else 0)
    signal("/chuck/pressure", 0.0, ["/chuck/pressure_set", "/chuck/clamp", "/hydraulics/pressure"])
    cylinder(
        "/tailstock/advance",
        ("/tailstock/advanced", "/tailstock/home"),
        *(1.1, OIL, [STEP, TYPE], lambda step, kind: kind == 3 and 65 <= step <= 180),
    )


def machining() -> None:
    decision("/cell/program", "shaft_1", [TYPE], lambda kind: f"shaft_{kind}")
    cylinder("/turret/unlock", ("/turret/unlocked", "/turret/locked"), 0.4, OIL, [STEP], during((100, 105), (140, 145)))
    decision("/turret/tool_set", 1, [STEP, TYPE], lambda step, kind: 4 + kind if 140 <= step <= 200 else 1)
    signal("/turret/tool", 1, ["/turret/tool_set", "/turret/unlocked"])
    signal("/turret/in_position", True, ["/turret/tool_set", "/turret/tool"], lambda a, b: a == b, 0.1, 0.05)
    decision("/turret/wear_offset", 0, ["/gauge/deviation"])
    decision("/spindle/drive_ready", True)
    decision(
        "/spindle/permit", True, ["/door/is_closed", "/spindle/drive_ready", "/safety/chain_ok"], lambda *a: all(a)
    )
    motor("/spindle/motor", [STEP, "/spindle/permit"], lambda step, permit: permit and 120 <= step <= FINISH)
    decision(
        "/spindle/rpm_set",
        *(0, [STEP, TYPE], lambda step, kind: (2000 - 200 * kind + 800 * (step >= 140)) * (120 <= step <= FINISH)),
    )
    signal("/spindle/at_speed", False, ["/spindle/motor_running"], bool, 1.6, 0.2)
    signal("/spindle/stopped", True, ["/spindle/motor_running"], lambda running: not running, 1.8, 0.1)
    signal("/spindle/load", 0.0, ["/axes/cutting", "/spindle/rpm_set", "/axes/feed_percent"])
    signal("/spindle/load_high", False, ["/spindle/load"], lambda load: load > 85, 0.5, 0.5)
    decision("/axes/drive_ready", True)
    decision("/axes/enable", True, ["/axes/drive_ready", "/safety/chain_ok"], lambda *a: all(a))
    decision("/axes/feed_percent", 100, [MODE], lambda mode: {"auto": 100, "gentle": 80}.get(mode, 160))
    decision("/axes/feed_hold", False, ["/spindle/load_high", OIL], lambda high, oil: high or not oil, 2.0, 1.0)
    decision(
        "/axes/feed_on",
        False,
        [STEP, "/axes/enable", "/axes/feed_hold", "/spindle/at_speed"],
        lambda step, enable, hold, turning: step in (ROUGH, FINISH) and enable and turning and not hold,
    )
    signal("/axes/cutting", False, ["/axes/feed_on"], bool, 0.4, 0.2)
    signal("/axes/pass_done", False, ["/axes/cutting", "/axes/feed_percent"])
    signal("/tool/temperature", 24.0, ["/spindle/load", "/coolant/flow_ok", "/coolant/temperature"])
    signal("/tool/hot", False, ["/tool/temperature"], lambda degrees: degrees > 105, 0.5, 12.0)
    cylinder("/probe/extend", ("/probe/extended", "/probe/parked"), 1.0, AIR, [STEP], during((190, 190)))
    decision("/chuck/air_blast", False, [STEP], during((200, 200)))


def services() -> None:
    decision("/safety/chain_ok", True)
    signal("/air/pressure", 6.2, ["/chuck/air_blast"])
    signal(AIR, True, ["/air/pressure"], lambda bar: bar > 4.5, 0.5, 0.5)
    decision("/hydraulics/healthy", True)
    signal("/hydraulics/pressure", 66.0, ["/hydraulics/pump_running"])
    signal("/hydraulics/needs_charge", False, ["/hydraulics/pressure"], lambda bar: bar < 60, 0.1, 4.0)
    motor("/hydraulics/pump", ["/hydraulics/needs_charge", "/hydraulics/healthy"], lambda *a: all(a))
    signal(OIL, True, ["/hydraulics/pressure"], lambda bar: bar > 45, 0.5, 0.5)
    decision("/coolant/healthy", True)
    motor("/coolant/pump", [STEP, "/coolant/healthy"], lambda step, healthy: healthy and 90 <= step <= 180)
    decision("/coolant/valve_open", False, [STEP], during((120, ROUGH), (160, FINISH)))
    signal("/coolant/flow_ok", False, ["/coolant/pump_running", "/coolant/valve_open"], lambda *a: all(a), 0.7, 0.5)
    signal("/coolant/temperature", 22.0, ["/coolant/flow_ok", "/chiller/fan_running"])
    signal("/coolant/warm", False, ["/coolant/temperature"], lambda degrees: degrees > 24, 1.0, 15.0)
    motor("/chiller/fan", ["/coolant/warm"], bool)
    motor("/mist/extractor", ["/coolant/flow_ok"], bool, 1.0, 9.0)
    motor("/chips/conveyor", ["/axes/cutting"], bool, 3.0, 10.0)
    signal("/chips/bed_full", False, ["/axes/cutting", "/chips/conveyor_running"])
    decision("/lube/due", False)
    motor("/lube/pump", ["/lube/due"], bool)
    signal("/lube/pressure_ok", False, ["/lube/pump_running"], bool, 1.5, 3.0)


def gauging() -> None:
    signal("/outfeed/part_on_belt", False, ["/loader/released"])
    decision(GAUGE, 0, ["/outfeed/part_on_belt", "/gauge/part_present", "/gauge/closed", "/gauge/opened"])
    motor("/outfeed/belt", [GAUGE], during((1, 1), (5, 5)))
    signal("/gauge/part_present", False, ["/outfeed/belt_running"])
    cylinder("/gauge/close", ("/gauge/closed", "/gauge/opened"), 0.9, AIR, [GAUGE], during((2, 3)))
    shaping = ["/turret/wear_offset", "/turret/tool", "/spindle/rpm_set", "/chuck/pressure", "/chuck/clamped"]
    signal("/gauge/deviation", 0.0, ["/gauge/closed", *shaping, "/tool/temperature", "/spindle/load"])
    signal("/gauge/scrap", False, ["/gauge/deviation"], lambda microns: abs(microns) > 25, 0.3, 0.3)
    cylinder("/outfeed/divert", ("/outfeed/diverted", "/outfeed/straight"), 0.6, AIR, ["/gauge/scrap"], bool)


def supervision() -> None:
    awaited = ["/infeed/part_waiting", "/infeed/part_at_pick", "/loader/is_down", "/loader/is_up", "/loader/gripped"]
    awaited += ["/loader/released", "/loader/inside", "/loader/clear", "/door/is_open", "/door/is_closed"]
    awaited += ["/chuck/clamped", "/chuck/unclamped", "/tailstock/advanced", "/turret/unlocked", "/turret/locked"]
    awaited += ["/turret/in_position", "/spindle/at_speed", "/spindle/stopped", "/axes/pass_done", "/probe/extended"]
    decision(STEP, 0, awaited)
    decision(MODE, "auto")
    signal("/monitor/step_overdue", False, [STEP, GAUGE])
    troubles = ["/monitor/step_overdue", "/tool/hot", "/gauge/scrap", "/chips/bed_full"]
    decision("/cell/warning", False, [*troubles, OIL], lambda *a: any(a[:-1]) or not a[-1])
    decision("/lamp/green", False, [STEP, "/cell/warning"], lambda step, warning: step > 0 and not warning)
    decision("/lamp/amber", False, ["/cell/warning"], bool)
    decision("/lamp/work_light", False, ["/door/is_closed"], lambda closed: not closed, 0.02, 4.0)
    decision("/hmi/parts_made", 0, [GAUGE])
    # Each trouble must stand for a while before it stops the cell.
    for name, trouble, seconds in zip(
        ("timeout", "overheat", "quality", "chips"), troubles, (16, 9, 7, 12), strict=True
    ):
        signal(f"/fault/{name}", False, [trouble], bool, seconds)
    signal("/fault/hydraulics", False, [OIL], lambda ok: not ok, 12)


for section in (loading, machining, services, gauging, supervision):
    section()
STOP = Variable(ALARM, False, [v.topic for v in SIGNALS if v.topic.startswith("/fault/")], lambda *a: any(a), 0.1)
