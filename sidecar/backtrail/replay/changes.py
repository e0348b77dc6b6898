"""What a `Change` points at in an adapter, and when. Nothing here runs the owner's code."""

from __future__ import annotations

import math
from typing import NamedTuple

from backtrail.model.errors import UsageError
from backtrail.model.v1.replay_pb2 import Change
from backtrail.replay.adapter import Adapter

__all__ = ["Change", "Edit", "described", "edits_of"]

MOST_CHANGES = 256
_AXES = ("push.x", "push.y", "push.z")
_MOST_S = 1e6


class Edit(NamedTuple):
    part: str
    """An array of a tape, `push` or `policy`."""
    columns: list[int]
    how: str
    amount: float
    """In steps for a delay."""
    first: int
    end: int


def edits_of(adapter: Adapter, change: Change, steps: int) -> list[Edit]:
    """One for each array that the change touches."""
    how, target = change.WhichOneof("how") or "", change.target.strip()
    amount = 0.0 if how in ("", "hold", "policy") else float(getattr(change, how))
    if not how or (how == "policy") != (target == "policy"):
        raise UsageError(f"The change of {target[:100]!r} does not say what to. Give a number, or a name for `policy`.")
    if not (abs(amount) < 1e100 and 0 <= change.after_s < _MOST_S and 0 <= change.for_s < _MOST_S):
        raise UsageError(f"The change of {target[:100]!r} needs finite numbers, and times that are not negative.")
    first = round(change.after_s / adapter.period_s)
    end = min(steps, first + max(1, round(change.for_s / adapter.period_s)) if change.for_s else steps)
    if target == "delay":
        if how not in ("set", "add", "delay_s"):
            raise UsageError("A delay can only be set, as in --delay 60ms.")
        how, found = "delay_s", {"action": list(range(len(adapter.places["action"])))}
    elif target in _AXES:
        if how not in ("set", "add"):
            raise UsageError(f"A push can only be added, as in --add {target}=20.")
        found = {"push": [_AXES.index(target)]}
    else:
        found = {"policy": []} if target == "policy" else columns_of(adapter, target)
    if how == "delay_s":
        if amount < 0 or 0 < amount < adapter.period_s / 2:
            raise UsageError(f"A delay is counted in periods of {adapter.period_s:g} s. Give at least one.")
        amount = math.floor(amount / adapter.period_s + 0.5)
    return [Edit(part, columns, how, amount, first, end) for part, columns in found.items()]


def columns_of(adapter: Adapter, target: str) -> dict[str, list[int]]:
    """By array. A topic, or a field that holds others, stands for all that is under it."""
    names = [each.name for each in adapter.parameters]
    if target in names:
        return {"parameters": [names.index(target)]}
    wanted, found = "/" + target.removeprefix("/").removesuffix("[:]"), {}
    for part, places in adapter.places.items():
        spelled = enumerate(map(str, places))
        if columns := [at for at, text in spelled if text == wanted or text.startswith((f"{wanted}.", f"{wanted}["))]:
            found[part] = columns
    if not found:
        from backtrail.model.toml_file import nearest

        fields = [str(place).split("[")[0] for places in adapter.places.values() for place in places if place.topic]
        known = [*dict.fromkeys(fields), *names, "delay", "policy", *_AXES]
        raise UsageError(f"{adapter.path} has nothing called {target[:100]!r} to change; {nearest(target, known)}")
    return found


def described(change: Change) -> str:
    how, target = change.WhichOneof("how"), change.target
    if how == "policy":
        said = f"the policy {change.policy}"
    elif target == "delay" and how:
        said = f"every action {getattr(change, how):g} s late"
    else:
        said = {
            "set": f"{target} set to {change.set:g}",
            "add": f"{target} {'raised' if change.add >= 0 else 'lowered'} by {abs(change.add):g}",
            "scale": f"{target} times {change.scale:g}",
            "delay_s": f"{target} {change.delay_s:g} s late",
        }.get(how or "", f"{target} held")
    return f"{said} for {change.for_s:g} s" if change.for_s else said
