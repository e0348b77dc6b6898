"""Finds thresholds that seem to be in other units than the values that they are held against."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.recording_pb2 import Finding, Recording
from backtrail.profiles.expanding import spelled
from backtrail.recordings.pieces import Source
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.progress import Progress
from backtrail.workbench.setup.detectors import Rule, rules_of
from backtrail.workbench.setup.vetting import Question, answered

_PATH = r"(?:[A-Za-z_/.]|`[^`]*`)(?:[\w/.]|`[^`]*`|\[(?::|-?\d+)\]|\{[^{}]*\})*"
_OPERAND = rf'(?:{_PATH})(?:\((?:[^()"]|"[^"]*")*\))?'
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
# A whole comparison of a value with a number: one with arithmetic may well convert its units.
_COMPARISON = re.compile(
    rf"(?:^|\b(?:and|or|not)\b)[\s(]*({_OPERAND})\s*([<>])=?\s*({_NUMBER})\s*(?=$|\)|\b(?:and|or)\b)", re.ASCII
)
_CHARGE = re.compile(r"percent|remaining|(?<![a-z])soc(?![a-z])|charge|batter.*level", re.IGNORECASE)
_ANGLE = re.compile(r"roll|pitch|yaw|angle|angular|heading|tilt|steering|turn_", re.IGNORECASE)
_LENGTH = re.compile(r"linear|position|range|speed|velocity|distance|off_path|cross_track|obstacle|jump", re.IGNORECASE)
_PRESETS = {
    "low_battery": ("{field}", "<", 0.2),
    "stall": ("speed({topic})", ">", 0.01),
    "path_deviation": ("off_path({topic}, {plan})", ">", 0.5),
}
_SHARE, _TURN = 1.5, 6.3
_MOST_COMPARISONS = 200


@dataclass(frozen=True)
class _Doubt:
    """It stands if some value's size was in `seen`, and none in `unseen`. A range starts at 0, or has no end."""

    text: str
    seen: tuple[float, float]
    unseen: tuple[float, float] | None = None


def misfits(robot: Robot, source: Source, recording: Recording, progress: Progress) -> list[Finding]:
    """It reads the recording again, if a rule has a threshold."""
    active = {detector.name for detector in recording.detectors if detector.active}
    found = [(rule, each) for rule in rules_of(robot) if rule.title in active for each in _comparisons(rule)]
    cases = [(rule, each, doubt) for rule, each in found[:_MOST_COMPARISONS] for doubt in _doubts(*each)]
    asked = {_question(rule, each[0], ends) for rule, each, d in cases for ends in (d.seen, d.unseen) if ends}
    true = answered(asked, source, robot, progress)
    texts: dict[tuple[str, str], tuple[str, str]] = {}
    for rule, (operand, _, threshold), doubt in cases:
        is_refuted = doubt.unseen is not None and _question(rule, operand, doubt.unseen) in true
        if _question(rule, operand, doubt.seen) in true and not is_refuted:
            text = f"The rule `{rule.title}` compares {operand} with {threshold:g}, but {doubt.text}."
            texts.setdefault((rule.name, operand), (rule.topics[0], text))
    kind, severity = recording_pb2.FINDING_KIND_RULE, recording_pb2.SEVERITY_WARNING
    return [Finding(kind=kind, severity=severity, topic=topic, text=text) for topic, text in texts.values()]


def _question(rule: Rule, operand: str, ends: tuple[float, float]) -> Question:
    """One comparison, so that both ends are asked of the same element of a list."""
    (low, high), size = ends, f"abs({operand})"
    return rule.topics[0], f"{size} > {low:g}" if math.isinf(high) else f"abs({size} - {high / 2:g}) < {high / 2:g}"


def _comparisons(rule: Rule) -> Iterator[tuple[str, str, float]]:
    """The operand, `<` or `>`, and the threshold."""
    settings = rule.settings
    if settings.get("preset") in _PRESETS:
        operand, sign, default = _PRESETS[settings["preset"]]
        field, plan = settings.get("field", "percentage"), spelled(settings.get("plan", "/plan"))
        field = field if re.fullmatch(_PATH, field) else f"`{field}`"
        yield (
            operand.format(field=field, topic=spelled(rule.topics[0]), plan=plan),
            sign,
            settings.get("threshold", default),
        )
    when = re.sub(r'(contains\([^"]*|[=!]=\s*)"(?:\\.|[^"\\])*"', _blanked, settings.get("when", "").strip())
    for operand, sign, number in _COMPARISON.findall(when):
        if not operand.startswith(("silent(", "not(", "and(", "or(")) and "?" not in operand:
            yield operand, sign, float(number)


def _blanked(text: re.Match[str]) -> str:
    """Text that could be taken for a comparison is put out of the way. A filter's own stays."""
    return text[0] if not re.search("[<>]", text[0]) else f'{text[1]}"?"'


def _doubts(operand: str, sign: str, threshold: float) -> Iterator[_Doubt]:
    size, anything = abs(threshold), (0.0, math.inf)
    if not 1e-9 < size < 1e12:
        return
    if _CHARGE.search(operand):
        if size <= 1:
            advice = f"it runs from 0 to 100 here. Use {threshold * 100:g}"
            yield _Doubt(advice, (_SHARE, math.inf))
        elif size <= 100:
            yield _Doubt(f"it runs from 0 to 1 here. Use {threshold / 100:g}", anything, (_SHARE, math.inf))
    if _ANGLE.search(operand) and "deg" not in operand.lower():
        if _TURN < size <= 360:
            advice = f"it stays under 2π here, as radians do. If you mean degrees, use {threshold / 57.29578:.3g}"
            yield _Doubt(advice, anything, (_TURN, math.inf))
        elif size <= _TURN / 2 and "angular" not in operand:
            advice = f"it goes far past 2π here, as degrees do. If you mean radians, use {threshold * 57.29578:.3g}"
            yield _Doubt(advice, (3 * _TURN, math.inf))
    # A threshold may rightly lie far above the noise of a quiet run, but a length of ten metres or more seldom does.
    times = 100 if _LENGTH.search(operand) and size >= 10 else 1000
    yield _Doubt(
        f"every value here is over {times:,} times smaller. Check its units", anything, (size / times, math.inf)
    )
    if sign == "<":
        if _LENGTH.search(operand) and size >= 10:
            advice = "every value here is over 5 times smaller, so that always holds. Check its units"
            yield _Doubt(advice, anything, (size / 5, math.inf))
        yield _Doubt("every value here is over 300 times larger. Check its units", anything, (0.0, size * 300))
