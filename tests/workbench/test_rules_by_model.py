"""Random rules on random messages, against a small evaluator written from docs/config.md."""

import math
import operator
import random

import pytest

from scenes import NAN, ros, rule, run, seconds

COMPARE = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
CALCULATE = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else NAN,
    "%": lambda a, b: math.fmod(a, b) if b else NAN,
}


def number(chance, depth):
    """Its text, and a function of the known values. NaN is unknown."""
    form = chance.choice(["field", "field", "value", *["abs", "sum", "sum"][: 3 * depth]])
    if form == "field":
        name = chance.choice(["x", "y", "prev(x)", "/b.x"])
        return name, lambda known: known.get(name, NAN)
    if form == "value":
        value = chance.choice([0, 1, 2, -1, 0.5])
        return str(value), lambda _: value
    (text, left), (other, right) = number(chance, depth - 1), number(chance, depth - 1)
    if form == "abs":
        return f"abs({text})", lambda known: abs(left(known))
    sign = chance.choice(list(CALCULATE))
    return f"({text} {sign} {other})", lambda known: CALCULATE[sign](left(known), right(known))


def condition(chance, depth):
    """In Kleene's logic: false is 0, unknown 0.5 and true 1."""
    form = chance.choice(["compare", *["not", "and", "or"][: 3 * depth]])
    if form == "compare":
        (text, left), (other, right), sign = number(chance, 2), number(chance, 1), chance.choice(list(COMPARE))

        def compare(known):
            pair = left(known), right(known)
            return 0.5 if any(map(math.isnan, pair)) else getattr(operator, COMPARE[sign])(*pair)

        return f"{text} {sign} {other}", compare
    (text, left), (other, right) = condition(chance, depth - 1), condition(chance, depth - 1)
    if form == "not":
        return f"not ({text})", lambda known: 1 - left(known)
    return f"({text} {form} {other})", lambda known: (min if form == "and" else max)(left(known), right(known))


def firings(rows, truth, each, hold):
    known, since, fired = {}, None, False
    # `rows` has one message a second, so a `for` that ends on a half second falls between two.
    for time, topic, x, y in rows:
        if since is not None and not fired and time - 1 < since + hold < time:
            since, fired = since if truth(known) else None, truth(known) == 1
            yield from [since] if fired else []
        known |= {"prev(x)": known.get("x", NAN), "x": x, "y": y} if topic == "/a" else {"/b.x": x}
        if topic == "/a" and truth(known) == 0:
            since, fired = None, False
        elif topic == "/a" and truth(known) == 1:
            since = time if since is None else since
            if (each and fired) or (not fired and time - since >= hold):
                yield time if fired else since
                fired = True


def incidents(fired, cooldown):
    found = []
    for time in fired:
        if found and time - found[-1][0] < cooldown:
            found[-1][1] += 1
        else:
            found.append([time, 0])
    return found


@pytest.mark.parametrize("seed", range(10))
def test_random_rules_fire_as_the_manual_says(seed):
    chance, values = random.Random(seed), [0, 0, 1, 1, 2, -1, 0.5, NAN]
    rows = [(time, chance.choice(["/a", "/a", "/b"]), *chance.choices(values, k=2)) for time in range(80)]
    text, expected = "", {}
    for name in map(str, range(60)):
        when, truth = condition(chance, chance.randrange(3))
        each, hold, cooldown = chance.random() < 0.3, chance.choice([0, 0, 1.5, 3.5]), chance.choice([0, 2, 7])
        fire = "each" if each else "edge"
        text += rule(when, name=f"{name}: {when}", fire=fire, for_=f"{hold}s", cooldown=f"{cooldown}s")
        expected[f"{name}: {when}"] = incidents(firings(rows, truth, each, hold), cooldown)
    scene = [(time, topic, ros("geometry_msgs/Point", x=x, y=y)) for time, topic, x, y in rows]
    found = {name: [] for name in expected}
    for incident in run(scene, text).incidents:
        found[incident.outcome.rule].append([seconds(incident.outcome.time_ns), incident.repeats])
    assert found == expected
    assert sum(map(bool, expected.values())) > 20
