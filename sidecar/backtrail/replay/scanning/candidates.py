"""From the history's tapes to the decisions and perturbations that a scan chooses among."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backtrail.model.errors import ReplayError
from backtrail.model.v1.scan_pb2 import ScanFinding, ScanRequest
from backtrail.replay import perturbations
from backtrail.replay.adapter import Adapter
from backtrail.replay.changes import Change
from backtrail.replay.preflight import Facts
from backtrail.replay.scanning import ranking
from backtrail.replay.tape import Numbers, Tape
from backtrail.replay.units import Mapper, batches

# Decisions of one recording that are nearer than this are one finding.
APART_NS = 10**9
_EVERY_S, _LEAST_MOMENTS, _MOMENTS_A_RUN = 0.25, 200, 2
_CALLS_A_UNIT = 4000


class Source(NamedTuple):
    """A recording or a clip."""

    tape: Tape
    facts: Facts
    policy: str
    where: ScanFinding
    """What its findings share. Its `time_ns` is the start of the recording."""
    troubled: Sequence[tuple[int, int]] = ()
    """The windows of its incidents."""


@dataclass(frozen=True)
class Candidates:
    sources: Sequence[Source]
    moments: Sequence[tuple[int, int]]
    """A source's index, and a step."""
    changes: Sequence[Change]
    scores: Numbers
    """By moment and change."""
    states: Numbers
    spread: Numbers
    steps: int
    """How long a trial is."""
    healthy_s: float

    def neighbours(self) -> list[NDArray[np.intp]]:
        """Of each moment, itself included. Two clips of one recording may overlap."""
        keys = np.unique([self.sources[at].where.fingerprint for at, _ in self.moments], return_inverse=True)[1]
        times = np.array([self.sources[at].tape.time_ns[step] for at, step in self.moments])
        return [
            np.flatnonzero((keys == key) & (np.abs(times - time_ns) < APART_NS))
            for key, time_ns in zip(keys, times, strict=True)
        ]

    def finding(self, moment: int, kind: int) -> ScanFinding:
        at, step = self.moments[moment]
        source, found = self.sources[at], ScanFinding(change=self.changes[kind], score=self.scores[moment, kind])
        found.MergeFrom(source.where)
        found.time_ns, found.policy = int(source.tape.time_ns[step]), source.policy
        found.offset_s = (found.time_ns - source.where.time_ns) / 1e9
        return found


def ranked(adapter: Adapter, sources: Sequence[Source], request: ScanRequest, mapper: Mapper) -> Candidates:
    steps, lasting = (max(1, round(s / adapter.period_s)) for s in (request.horizon_s, request.for_s))
    rows, healthy = [perturbations.columns(each.tape) for each in sources], list(map(_healthy, sources))
    every = max(1, round(_EVERY_S / adapter.period_s))
    moments = [
        (at, step)
        for at, is_well in enumerate(healthy)
        for step in range(0, len(is_well) - steps, every)
        if is_well[step : step + steps + 1].all()
    ]
    if not moments:
        raise ReplayError(
            f"The history of {adapter.embodiment!r} has no {request.horizon_s:g} s without a failure. "
            "Attribute a recording of normal running, or shorten --horizon."
        )
    normal = np.vstack([each[is_well] for each, is_well in zip(rows, healthy, strict=True)])
    spread = perturbations.spread_of(normal)
    if not spread.any():
        raise ReplayError(f"No field of {adapter.path} moves in the history, so none has a spread to perturb it by.")
    scale = np.where(spread > 0, spread, np.inf)
    states = (np.array([rows[at][step : step + lasting].mean(axis=0) for at, step in moments]) - normal.mean(0)) / scale
    kept = _most_strained(states, max(_LEAST_MOMENTS, _MOMENTS_A_RUN * request.budget))
    moments, states = [moments[at] for at in kept], states[kept]

    names, changes, offsets = perturbations.targets(adapter), [], []
    for column in np.flatnonzero(spread):
        for sign in (1, -1):
            amount = perturbations.rounded(sign * request.size * spread[column])
            changes.append(Change(target=names[column], add=amount, for_s=request.for_s))
            offsets.append(amount * (np.arange(len(names)) == column))
    asked = [(sources[at].policy, rows[at][[step + lasting // 4, step + 3 * lasting // 4]]) for at, step in moments]
    size = max(1, _CALLS_A_UNIT // len(changes))
    units = [ranking.Asking(adapter.path, np.array(offsets), some) for some in batches(asked, size)]
    moved = np.concatenate(mapper("asking the policy", ranking.answers, units))
    actions = slice(-moved.shape[2], None)
    scores = ranking.scores(states[:, actions], moved / scale[actions])
    return Candidates(sources, moments, changes, scores, states, spread, steps + 1, len(normal) * adapter.period_s)


def _healthy(source: Source) -> NDArray[np.bool_]:
    tape = source.tape
    is_well = np.isfinite(np.hstack([perturbations.columns(tape), tape.state, tape.parameters])).all(axis=1)
    for start_ns, end_ns in source.troubled:
        is_well &= (tape.time_ns < start_ns) | (tape.time_ns > end_ns)
    return np.asarray(is_well)


def _most_strained(states: Numbers, most: int) -> list[int]:
    """Of each of `most` equal parts of the history, the moment that is least like normal running."""
    strain = (states**2).sum(axis=1)
    return [int(part[strain[part].argmax()]) for part in np.array_split(np.arange(len(states)), min(most, len(states)))]
