"""Repairs each lead in turn, and reruns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Binding, Excerpt, Incident, Repair
from backtrail.replay.adapter import Place
from backtrail.replay.policies import Act
from backtrail.replay.repairs import Mend, Mender
from backtrail.replay.robot import Robot
from backtrail.replay.rolling import roll
from backtrail.replay.scripts import Script, outlasting
from backtrail.replay.tape import Run
from backtrail.replay.validation import Rerun

# Besides those that a lead points at.
_MOST_UNLED = 12
_PLACEBOS, _PLACEBO_SHARE = 3, 0.01
# A repair shows nothing when a placebo keeps this share of its margin.
_AS_WELL = 0.8
# Of the margin that the robot kept before. A rerun that survives on less may have been lucky.
_CLEAR = 0.5
# An outcome may be noticed this long after the failure, or before it.
_NEAR_NS = 2 * 10**9


class Proved(NamedTuple):
    repairs: list[Repair]
    """With no tier yet."""
    finding: str
    best: Run | None = None


def prove(robot: Robot, policy: Act, made: Rerun, incident: Incident, excerpt: Excerpt) -> Proved:
    failed_at = made.run.failed_at
    if failed_at is None:
        cause = (
            "margin() sees no failure in the recording"
            if made.recorded_failure is None
            else "it differs from the recording"
        )
        return Proved([], f"The unchanged rerun does not fail, since {cause}. So no repair can show anything.")
    if abs(apart_ns := int(made.tape.time_ns[failed_at]) - incident.outcome.time_ns) > _NEAR_NS:
        where = f"{abs(apart_ns) / 1e9:.2g} s {'after' if apart_ns > 0 else 'before'}"
        return Proved(
            [], f"The unchanged rerun fails {where} the outcome, so it may be another failure. No lead was tried."
        )
    return _Trial(robot, policy, made, failed_at, incident, excerpt).proved()


class _Trial:
    def __init__(self, robot: Robot, policy: Act, made: Rerun, last: int, incident: Incident, excerpt: Excerpt) -> None:
        self._robot, self._policy, self._made, self._last = robot, policy, made, last
        self._leads, self._script = incident.bindings, outlasting(robot, made.script, last)
        ended = made.script.lasting(last + 1)
        self._mender = Mender(robot.adapter, made.tape.between(0, last + 1), ended, excerpt, incident.outcome.time_ns)

    def proved(self) -> Proved:
        mends, untried = self._mends()
        runs = [self._run([mend]) for mend in mends]
        placebos = list(self._placebos()) if any(run.failed_at is None for run in runs) else []
        repairs = [self._repair(mend, run, placebos) for mend, run in zip(mends, runs, strict=True)]
        order = sorted(
            range(len(mends)), key=lambda at: (not _removes(repairs[at]), repairs[at].narrow, -repairs[at].margin)
        )
        best = runs[order[0]] if order else None
        finding = _finding([repairs[at] for at in order])
        if not any(map(_removes, repairs)) and (together := self._together(mends)):
            for at in together:
                repairs[at].effect = contract.REPAIR_EFFECT_UNSPECIFIED
                repairs[at].text += " It does not when this is repaired together with others."
            gists = "; ".join(mends[at].gist for at in together)
            finding = f"No one repair removes the failure, and these together do: {gists}."
            best = self._run([mends[at] for at in together])
        # Beside a fault on its topic, a habit that is not to blame would only hide what became of that.
        faulty = {mend.topic for mend in mends if mend.gist and not mend.is_habit}
        order = [at for at in order if not (mends[at].is_habit and mends[at].topic in faulty) or _removes(repairs[at])]
        return Proved([*(repairs[at] for at in order), *untried], finding, best)

    def _mends(self) -> tuple[list[Mend], list[Repair]]:
        mends: dict[tuple[object, ...], Mend] = {}
        untried = []
        for lead in self._leads:
            found = self._mender.of_lead(lead)
            if isinstance(found, str):
                untried.append(_untried(lead, found, self._robot.places["command"]))
            else:
                mends |= {_key(mend): mend for mend in found}
        unled = sorted((m for m in self._mender.found if _key(m) not in mends), key=lambda mend: -mend.size)
        return [*mends.values(), *unled[:_MOST_UNLED]], untried

    def _run(self, mends: Sequence[Mend], script: Script | None = None) -> Run:
        script = script or self._script
        for mend in mends:
            script = mend.applied(script, self._last)
        return roll(self._robot, self._policy, script, rewards=False)

    def _placebos(self) -> Iterator[Run]:
        """Reruns that repair nothing, with the actions shaken a little."""
        action = self._script.action
        assert action is not None
        for seed in range(_PLACEBOS):
            shake = np.random.default_rng(seed).normal(size=action.recorded.shape)
            shaken = action.recorded + _PLACEBO_SHARE * action.recorded[: self._last // 2 + 1].std(axis=0) * shake
            yield self._run([], replace(self._script, action=action._replace(recorded=shaken)))

    def _is_clear(self, run: Run, first: int = 0) -> bool:
        recorded = self._made.surveyed.margin[: self._last + 1]
        usual = min(np.median(recorded), np.quantile(recorded[: max(first, self._last // 2, 1)], 0.1))
        return run.failed_at is None and _least(run, first) >= _CLEAR * float(usual)

    def _together(self, mends: Sequence[Mend]) -> list[int]:
        """The fewest that remove the failure when no one of them does."""
        kept = [at for at, mend in enumerate(mends) if mend.gist and mend.is_sure]
        if len(kept) < 2 or not self._is_clear(self._run([mends[at] for at in kept])):
            return []
        for at in sorted(kept, key=lambda at: mends[at].size):
            if self._run([mends[other] for other in kept if other != at]).failed_at is None:
                kept.remove(at)
        return kept

    def _repair(self, mend: Mend, run: Run, placebos: Sequence[Run]) -> Repair:
        times, places = self._made.tape.time_ns, self._robot.places[mend.part]
        removes, margin = run.failed_at is None, _least(run, mend.first)
        is_fragile = any(_least(each, mend.first) >= _AS_WELL * margin for each in placebos)
        is_doubted = is_fragile or not (mend.gist and mend.is_sure)
        narrow = removes and (is_doubted or not self._is_clear(run, mend.first))
        if removes and is_doubted:
            result = "the robot does not fail, but " + (
                "nor does it after any small change" if is_fragile else "little says that this was wrong"
            )
        elif run.failed_at is None:
            result = f"the robot {'only just gets through' if narrow else 'does not fail'} (least margin {margin:.2f})"
        else:
            moved_s = (run.failed_at - self._last) * self._robot.adapter.period_s
            result = "the robot still fails" + f", {abs(moved_s):.2g} s {'later' if moved_s > 0 else 'sooner'}" * (
                abs(moved_s) > 0.1
            )
        wrong = mend.gist or f"{mend.topic} was no further from its due value than usual"
        return Repair(
            topic=mend.topic,
            time_ns=int(times[mend.first]),
            end_ns=int(times[mend.end - 1]),
            fields=[places[at].field for at in mend.columns[:3]],
            effect=contract.REPAIR_EFFECT_REMOVES_FAILURE if removes else contract.REPAIR_EFFECT_STILL_FAILS,
            narrow=narrow,
            text=f"{wrong}. With it {mend.how}, {result}.",
            margin=margin,
            gist=mend.gist,
        )


def _least(run: Run, first: int) -> float:
    return float(run.margin[min(first, len(run) - 1) :].min())


def _key(mend: Mend) -> tuple[object, ...]:
    return mend.part, mend.is_habit, *mend.columns, mend.first, mend.end


def _removes(repair: Repair) -> bool:
    return repair.effect == contract.REPAIR_EFFECT_REMOVES_FAILURE


def _untried(lead: Binding, why: str, commands: Sequence[Place]) -> Repair:
    """It has fields only for a command that the rerun was given."""
    fields = [place.field for place in commands if place.topic == "/" + lead.topic.removeprefix("/")]
    return Repair(topic=lead.topic, time_ns=lead.time_ns, end_ns=lead.end_ns, text=why, fields=fields[:3])


def _finding(repairs: Sequence[Repair]) -> str:
    clear = [repair.gist for repair in repairs if _removes(repair) and not repair.narrow]
    if len(clear) == 1:
        return f"The failure goes when this is repaired: {clear[0]}."
    if clear:
        return f"The failure needed each of these, and goes when any one is repaired: {'; '.join(clear)}."
    if any(map(_removes, repairs)):
        return "With some repairs the robot gets through, but none shows a cause clearly."
    return (
        "No repair removes the failure. Its cause may lie outside the software, in the policy itself, "
        "or in a topic that the adapter does not read."
    )
