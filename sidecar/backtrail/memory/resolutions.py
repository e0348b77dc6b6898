"""Resolutions in words, and a guess at the failure's class."""

from __future__ import annotations

import re

from backtrail.memory import patterns
from backtrail.memory.account import is_date, minute
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import FailureClass, Incident, Resolution, ResolutionState

_BY_KIND = {
    "collision": contract.FAILURE_CLASS_PERCEPTION,
    "e_stop": contract.FAILURE_CLASS_OPERATOR,
    "teleop_takeover": contract.FAILURE_CLASS_PLANNING,
    "downstream_failure": contract.FAILURE_CLASS_MANIPULATION,
    "failsafe": contract.FAILURE_CLASS_HARDWARE,
    "low_battery": contract.FAILURE_CLASS_HARDWARE,
    "stall": contract.FAILURE_CLASS_HARDWARE,
    "dropout": contract.FAILURE_CLASS_NETWORK,
    "path_deviation": contract.FAILURE_CLASS_CONTROL,
}
# By the usual words of a blamed topic's name. The first that fits wins.
_BY_TOPIC = {
    r"param": contract.FAILURE_CLASS_CONFIGURATION,
    r"teleop|joy|manual": contract.FAILURE_CLASS_OPERATOR,
    r"percep|detect|track(?!ing_err)|costmap|object": contract.FAILURE_CLASS_PERCEPTION,
    r"amcl|locali[sz]|ekf|estimat|slam|^/tf$|odom": contract.FAILURE_CLASS_LOCALISATION,
    r"grip|grasp": contract.FAILURE_CLASS_MANIPULATION,
    r"plan|path|goal|mission|behavio": contract.FAILURE_CLASS_PLANNING,
    r"cmd|command|control|setpoint": contract.FAILURE_CLASS_CONTROL,
}


def state_name(state: int) -> str:
    """As it is typed: `wont_fix`. No resolution at all is `open`."""
    known = state and state in ResolutionState.values()
    return ResolutionState.Name(state).removeprefix("RESOLUTION_STATE_").lower() if known else "open"


def state_word(state: int) -> str:
    return state_name(state).replace("wont_fix", "won't fix")


def class_word(failure_class: int) -> str:
    known = failure_class and failure_class in FailureClass.values()
    return FailureClass.Name(failure_class).removeprefix("FAILURE_CLASS_").lower() if known else ""


def class_hint(incident: Incident) -> FailureClass:
    cause = patterns.cause_of(incident)
    if cause.is_outside:
        is_broken = cause.evidence in (patterns.LATE, patterns.FROZEN)
        return contract.FAILURE_CLASS_HARDWARE if is_broken else contract.FAILURE_CLASS_ENVIRONMENT
    by_topic = (hint for words, hint in _BY_TOPIC.items() if re.search(words, cause.topic.lower()))
    return next(by_topic, _BY_KIND.get(patterns.outcome_of(incident).kind, contract.FAILURE_CLASS_UNSPECIFIED))


def heading(resolution: Resolution) -> str:
    """`resolved in nav-2.4 (planning)`."""
    said = state_word(resolution.state)
    if resolution.duplicate_of:
        said += f" of {resolution.duplicate_of[:10]}"
    if resolution.fixed_in:
        said += f" in {resolution.fixed_in}"
    return f"{said} ({word})" if (word := class_word(resolution.failure_class)) else said


def details(resolution: Resolution) -> list[tuple[str, str]]:
    is_dated = is_date(resolution.fixed_ns) and resolution.fixed_ns != resolution.written_ns
    facts = (
        ("cause", resolution.cause),
        ("fix", resolution.fix),
        ("ticket", resolution.ticket),
        ("fixed at", minute(resolution.fixed_ns) if is_dated else ""),
    )
    return [fact for fact in facts if fact[1]]


def sentence(resolution: Resolution) -> str:
    """On one line: `Resolved (planning). Cause: ... Fix: ...`."""
    said = heading(resolution)
    parts = [said, *(f"{name}: {' '.join(text.split())}" for name, text in details(resolution))]
    return "; ".join([parts[0][0].upper() + parts[0][1:], *parts[1:]])
