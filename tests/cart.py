"""A small simulated robot with faults at known times, for the tests of baselines and evidence.

/plan ► /cmd ► /speed ► /estimate      /range ► /brake ► /cmd      /request ► /gate      /mode      /fan
"""

import math
import random

import backtrail
from backtrail.workbench.inputs.baselines import export
from scenes import START_NS, config, decision, rule, seconds, table, write

DECISIONS = ("/plan", "/cmd", "/estimate", "/brake", "/request", "/gate", "/mode", "/fan")
INPUTS = {"/cmd": ["/plan", "/brake"], "/speed": ["/cmd"], "/estimate": ["/speed"], "/brake": ["/range"]}
INPUTS |= {"/gate": ["/request"]}
GATE_TAKES_S = 0.5


def settings(inputs=None, window="5s", embodiment="cart", **outcome):
    inputs = inputs or {}
    return (
        (f'embodiment = "{embodiment}"\n' if embodiment else "")
        + "".join(decision(topic, inputs=inputs.get(topic)) for topic in DECISIONS)
        + "".join(table("signals", topic=topic, inputs=inputs.get(topic)) for topic in ("/speed", "/range"))
        + rule("hit", "/bumper", "collision", window=window, **outcome)
    )


def scene(seed, length=40, crashes=(), faults=()):
    """At 10 Hz. A fault is (topic, from, until, change), and `change` turns a value into another, or into None for
    no message. Whatever follows from the topic sees the changed value."""
    chance, messages, held = random.Random(seed), [], {}
    phases = [chance.uniform(0, math.tau) for _ in range(4)]
    speed, is_requested, requested_at, toggle_at, gate = 1.0, False, 0.0, chance.uniform(2, 4), False

    def send(topic, field, value):
        for faulty, start, end, change in faults:
            if faulty == topic and start <= now < end:
                value = change(value) if change != "freeze" else held[topic]
        if value is not None:
            # In the order in which they follow from each other.
            messages.append((round(now + 0.002 * next(order), 3), topic, {field: value}))
            held[topic] = value
        return held[topic]

    def noisy(value):
        return round(value + chance.gauss(0, 0.01), 5)

    for step in range(length * 10):
        now, order = step / 10, iter(range(20))
        distance = send("/range", "metres", noisy(3 + math.sin(0.4 * now + phases[0])))
        is_braking = send("/brake", "on", distance < 1)
        wanted = 1 + 0.4 * math.sin(0.5 * now + phases[1]) + 0.2 * math.sin(0.83 * now + phases[2])
        plan = send("/plan", "speed", noisy(wanted))
        command = send("/cmd", "drive", noisy(0 if is_braking else 2 * plan))
        send("/estimate", "speed", noisy(send("/speed", "value", noisy(speed))))
        speed += 0.3 * (command / 2 - speed)
        if now >= toggle_at:
            is_requested, requested_at, toggle_at = not is_requested, now, now + chance.uniform(3, 6)
        send("/request", "open", is_requested)
        gate = send("/gate", "open", is_requested if now >= requested_at + GATE_TAKES_S - 0.01 else gate)
        send("/mode", "name", "cruise")
        send("/fan", "rpm", noisy(5 + math.sin(0.3 * now + phases[3])))
        messages.append((now, "/bumper", {"hit": now in crashes}))
    return messages


def record(path, seed, length=40, crashes=(), faults=()):
    """Each seed has an hour of its own, so that no two recordings share an incident's id."""
    return write(scene(seed, length, crashes, faults), path, start_ns=start_ns(seed))


def start_ns(seed):
    return START_NS + seed * 3600 * 10**9


def second(time_ns):
    """Of the recording that holds it."""
    return seconds(START_NS + (time_ns - START_NS) % (3600 * 10**9))


def plus(amount):
    return lambda value: value + amount


def always(value):
    return lambda _: value


def learned(folder, text=None):
    """Ten minutes of normal running, as a file for `--baseline`."""
    runs = [record(folder / f"normal/{seed}.mcap", seed, 100) for seed in range(6)]
    backtrail.attribute(runs, config=config(text or settings(), folder / "robot.toml"), workspace=folder / "workspace")
    export(None, folder / "cart.baseline", workspace=folder / "workspace")
    return folder / "cart.baseline"
