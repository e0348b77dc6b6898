"""What can be put right in a recording, from the recording, the baseline and the policy alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backtrail.model.proofs import SLACK_NS
from backtrail.model.v1.incident_pb2 import METHOD_EVIDENCE, PART_ORIGIN, Binding, Excerpt
from backtrail.replay import faults
from backtrail.replay.adapter import Adapter, Place, by_topic
from backtrail.replay.scripts import Script
from backtrail.replay.tape import Numbers, Tape
from backtrail.replay.validation import is_other_policy

# Steps on each side in which a fault may hide in the noise.
_PAD = 3
# A command that jumps by this many of its own usual steps is out of character.
_JUMP = 12
# The score from which the engine's word alone makes a command abnormal.
_SURE = 0.6
_SOURCES = {"observation": "observe() gives for the robot's state", "action": "the policy gives"}


class Mend(NamedTuple):
    """A span of one topic, and what to put there."""

    part: str
    topic: str
    columns: list[int]
    first: int
    end: int
    gist: str
    """Empty when nothing was found wrong in it."""
    how: str
    size: float = 0.0
    values: Numbers | None = None
    """For commands and parameters: one row a step of the span."""
    is_sure: bool = True
    """False where it is in doubt that anything was wrong."""
    is_habit: bool = False
    """The sensor was this slow or late from the start."""

    def applied(self, script: Script, last: int) -> Script:
        """A span that reaches the step `last` stays mended from there on."""
        pad = _PAD if self.values is None else 0
        end = len(script) if self.end + pad > last else self.end + pad
        held = getattr(script, self.part)
        if self.values is None:
            return replace(
                script, **{self.part: held.cleared(self.first - pad, end, self.columns, of_habits=self.is_habit)}
            )
        rows = held.copy()
        rows[self.first : end, self.columns] = self.values[
            np.minimum(np.arange(end - self.first), len(self.values) - 1)
        ]
        return replace(script, **{self.part: rows})


class Mender:
    """`tape` and `script` end at the failure."""

    def __init__(self, adapter: Adapter, tape: Tape, script: Script, excerpt: Excerpt, outcome_ns: int) -> None:
        self._adapter, self._places, self._tape, self._script = adapter, adapter.places, tape, script
        self._series = {Place("/" + each.topic.removeprefix("/"), each.field): each for each in excerpt.series}
        self._outcome_ns = outcome_ns
        self.found = [
            *self._faults("observation"),
            *self._faults("action"),
            *self._retunings(),
            *self._jumps(),
            *self._habits(),
        ]
        """What the recording shows to be wrong, whether or not a lead points at it."""

    def of_lead(self, lead: Binding) -> list[Mend] | str:
        """What repairs it, or else why nothing can."""
        topic, times = "/" + lead.topic.removeprefix("/"), self._tape.time_ns
        parts = {part: columns for part in self._places if (columns := self._columns(part, topic))}
        if not parts:
            return "The adapter does not read this topic, so it cannot be repaired."
        if lead.time_ns > times[-1] + self._adapter.period:
            return "It began after the robot had failed."
        start_ns, end_ns = lead.time_ns - SLACK_NS, max(lead.time_ns, lead.end_ns) + SLACK_NS
        mends = [
            m for m in self.found if m.topic == topic and times[m.first] <= end_ns and times[m.end - 1] >= start_ns
        ]
        if mends:
            return mends
        if end_ns < times[0] and "parameters" not in parts:
            return "It lies before the first saved state that can be used."
        first = self._tape.step_at(lead.time_ns)
        end = max(first, self._tape.step_at(lead.end_ns)) + 1
        for part, columns in parts.items():
            named = [at for at in columns if self._places[part][at].field in lead.fields] or columns
            if part in _SOURCES:
                mends.append(Mend(part, topic, columns, first, end, "", f"set to what {_SOURCES[part]}"))
            elif part == "parameters":
                mends += self._to_defaults(topic, named)
            elif lead.method == METHOD_EVIDENCE:
                mends += self._to_expected(lead, topic, named, first, end)
        # Asking for less avoids many failures, which does not make an ordinary command their cause.
        return mends or "Nothing says that it was abnormal, so there is nothing to repair."

    def _columns(self, part: str, topic: str) -> list[int]:
        return [at for at, place in enumerate(self._places[part]) if place.topic == topic]

    def _faults(self, part: str) -> Iterator[Mend]:
        places, period_s, offset = self._places[part], self._adapter.period_s, getattr(self._script, part)
        if not offset:
            return
        is_foreign = part == "action" and is_other_policy(offset, len(offset.recorded))
        for fault in faults.faults(places, offset.computed, offset.recorded, period_s, offset.usual):
            gist, how = faults.gist(fault, places, period_s), f"set to what {_SOURCES[part]}"
            # What is late or frozen is so in every field, also in those that hardly move.
            columns = list(dict.fromkeys([*fault.columns, *self._columns(part, fault.topic)]))
            is_whole = fault.form in ("late", "frozen")
            # An offset that was always there may be how the robot is, and the adapter's mistake.
            is_sure = fault.form != "shifted" or fault.end - fault.first < len(offset.recorded)
            is_sure = is_sure and not (is_foreign or faults.is_as_ever(fault, offset.residual, period_s))
            span = columns if is_whole else fault.columns, fault.first, fault.end
            yield Mend(part, fault.topic, *span, gist, how, fault.size, is_sure=is_sure)

    def _habits(self) -> Iterator[Mend]:
        """They may be faults that are older than the tape, so they are tried, and prove nothing."""
        if not (offset := self._script.observation):
            return
        steps, how = len(offset.recorded), f"set to what {_SOURCES['observation']}"
        for topic, columns in by_topic(self._places["observation"]).items():
            if age := float((np.arange(steps) - offset.habits[:, columns[0]]).mean()):
                gist = f"{topic} was about {age * self._adapter.period_s * 1000:.0f} ms old all along"
                yield Mend("observation", topic, columns, 0, steps, gist, how, is_sure=False, is_habit=True)

    def _retunings(self) -> Iterator[Mend]:
        for at, (place, values) in enumerate(zip(self._places["parameters"], self._tape.parameters.T, strict=True)):
            default = self._adapter.parameters[at].default
            normal = default if (values == default).any() else values[0]
            for first, end in faults.spans(values != normal, 0):
                worst = values[first + np.abs(values[first:end] - normal).argmax()]
                gist = f"{self._adapter.parameters[at].name} was {worst:.3g} in place of {normal:.3g}"
                size = float(np.abs(values[first:end] - normal).sum() / max(abs(normal), abs(worst)))
                how = f"kept at {normal:.3g}"
                yield Mend("parameters", place.topic, [at], first, end, gist, how, size, np.array([[normal]]))

    def _to_defaults(self, topic: str, columns: Sequence[int]) -> Iterator[Mend]:
        """For a parameter that was changed before the tape begins."""
        for at in columns:
            parameter, values = self._adapter.parameters[at], self._tape.parameters[:, at]
            if (values != parameter.default).all():
                gist = f"{parameter.name} was {values[-1]:.3g} in place of {parameter.default:.3g}"
                how = f"set to the adapter's default, {parameter.default:.3g}"
                yield Mend("parameters", topic, [at], 0, len(values), gist, how, 0, np.array([[parameter.default]]))

    def _jumps(self) -> Iterator[Mend]:
        """In commands that otherwise move smoothly. A jump and the jump back are one."""
        for at, values in enumerate(self._tape.command.T):
            steps = np.diff(values, prepend=values[0])
            if np.count_nonzero(steps) < max(10, len(steps) / 4):
                continue
            usual = np.quantile(np.abs(steps[steps != 0]), 0.8)
            jumps, place = np.flatnonzero(np.abs(steps) > _JUMP * usual).tolist(), self._places["command"][at]
            passed: list[float] = []
            while jumps:
                first = jumps.pop(0)
                end = next((each for each in jumps if -1.5 < steps[each] / steps[first] < -0.67), len(values))
                jumps = [each for each in jumps if each != end]
                wrong = np.linspace(steps[first], -steps[end] if end < len(values) else steps[first], end - first)
                gist = f"{place.topic} {place.field} jumped from {values[first - 1]:.2g} to {values[first]:.2g}"
                size, normal = float(np.abs(wrong).sum() / np.ptp(values)), (values[first:end] - wrong)[:, None]
                # A goal may move on in steps, as from one waypoint to the next.
                is_sure = sum(each >= 0.7 * abs(steps[first]) for each in passed) < 2
                passed.append(abs(steps[first]))
                how = "carried on without the jump"
                yield Mend("command", place.topic, [at], first, end, gist, how, size, normal, is_sure)

    def _to_expected(self, lead: Binding, topic: str, columns: list[int], first: int, end: int) -> Iterator[Mend]:
        """The baseline's value where it gives one, and else the last before the lead."""
        values = self._tape.command[:, columns]
        before = values[max(first - 1, 0)]
        apart = np.abs(values - before).max(axis=1)
        # A command holds until the next, which a lead that is one message does not show.
        limit = min((m.first for m in self.found if m.topic == topic and m.first >= end), default=len(values))
        while end < limit and apart[end] > apart[first:end].max() / 2:
            end += 1
        normal, how = np.tile(before, (end - first, 1)), "held at its earlier value"
        for column, at in enumerate(columns):
            expected = self._expected(self._places["command"][at], values[:, column], first, end)
            if expected is not None:
                normal[:, column], how = expected, "set to what the baseline expects"
        if (wrong := np.abs(values[first:end] - normal)).any():
            step, column = divmod(int(wrong.argmax()), len(columns))
            name = f"{topic} {self._places['command'][columns[column]].field}"
            gist = f"{name} was {values[first + step, column]:.2g} in place of {normal[step, column]:.2g}"
            is_sure = lead.part == PART_ORIGIN and lead.score >= _SURE
            yield Mend("command", topic, columns, first, end, gist, how, 0, normal, is_sure)

    def _expected(self, place: Place, values: Numbers, first: int, end: int) -> Numbers | None:
        series = self._series.get(place)
        if not series or not (len(series.expected) == len(series.offsets_s) > 0 and series.tolerance > 0):
            return None
        offsets_s = (self._tape.time_ns[first:end] - self._outcome_ns) / 1e9
        expected = np.array(series.expected)[np.maximum(np.searchsorted(series.offsets_s, offsets_s, "right") - 1, 0)]
        # An expectation is worked out from other values, which go astray too as the robot fails.
        is_apart = np.abs(values[first:end] - expected) > series.tolerance
        is_plausible = np.abs(expected - values[max(first - 1, 0)]) <= np.ptp(values)
        return expected if is_apart.all() and is_plausible.all() else None
