"""Where recorded values leave those that the adapter computes, and in what way. It reads nothing but the two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backtrail.replay.adapter import Place, by_topic
from backtrail.replay.habits import LEAD_IN_S, Steps
from backtrail.replay.tape import Numbers

# A step is odd at this many spreads of the noise, alone or in the mean of _SMOOTHED steps.
_ODD, _SMOOTHED = 5.5, 9
# Of a field's range. Less is rounding.
_LEAST_SHARE = 2e-4
_GAP_S, _LONGEST_LAG_S = 0.25, 1.0
# A form must leave no more than this share of the difference unexplained.
_FIT = 0.35
# A fault must be this many times what its field was off by at the start.
_AS_EVER = 3


class Fault(NamedTuple):
    topic: str
    columns: list[int]
    """The worst first."""
    first: int
    end: int
    form: str
    """frozen, stuck, late, scaled, shifted or off."""
    amount: float
    """Steps when late, a factor when scaled, and else in the worst field's unit."""
    size: float
    """Against each field's range, summed over the steps."""


def faults(
    places: Sequence[Place], computed: Numbers, recorded: Numbers, period_s: float, usual: Steps | None = None
) -> list[Fault]:
    """`usual` says which step's computed value each recorded one shows when all is well."""
    if len(recorded) < 3:
        return []
    lingers = np.zeros(len(places), bool)
    if usual is not None:
        computed, lingers = np.take_along_axis(computed, usual, 0), (np.arange(len(usual)) != usual.T).any(axis=1)
    residual = recorded - computed
    extent = np.maximum(np.ptp(computed, axis=0), 1e-3 * np.abs(recorded).max(axis=0)) + 1e-12
    noise = _noise(residual, extent)
    # A slow or filtered sensor's noise lasts for steps: it hardly shows between two, and a mean does not lessen it.
    noise = np.maximum(noise, lingers * np.median(np.abs(residual[: len(residual) // 3]), axis=0) / 0.67)
    is_sharp = np.abs(residual) > _ODD * noise
    is_faint = np.abs(_smoothed(np.where(is_sharp, 0, residual))) > _ODD * noise / _SMOOTHED**0.5
    is_odd = is_sharp | (is_faint & ~lingers)

    def formed(topic: str, own: list[int], first: int, end: int) -> Fault:
        sizes = np.abs(residual[first:end, own]).sum(axis=0) / extent[own]
        columns = [own[at] for at in np.argsort(-sizes) if is_odd[first:end, own[at]].any()]
        fault = Fault(topic, columns, first, end, "", 0, float(sizes.sum()))
        return _formed(fault, computed[:, columns], recorded[:, columns], noise[columns], period_s)

    found = list(_standing(places, residual, extent, noise))
    for topic, own in by_topic(places).items():
        last = None
        for first, end in spans(is_odd[:, own].any(axis=1), round(_GAP_S / period_s)):
            fault = formed(topic, own, first, end)
            if last and _goes_on(last, fault, computed, recorded, noise):
                fault = formed(topic, own, found.pop().first, end)
            found.append(last := fault)
    return found


def _goes_on(last: Fault, fault: Fault, computed: Numbers, recorded: Numbers, noise: Numbers) -> bool:
    """A wrong factor does not show while the value is near zero, nor a delay while it is still."""
    if last.form != fault.form or fault.form not in ("scaled", "late") or abs(last.amount - fault.amount) > 0.1:
        return False
    between, at = np.arange(last.end, fault.first)[:, None], fault.columns
    due = computed[between, at] * fault.amount
    if fault.form == "late":
        due = computed[np.maximum(between - int(fault.amount), 0), at]
    is_same_field = fault.form == "late" or last.columns[0] == at[0]
    return is_same_field and _spread((recorded[between, at] - due) / noise[at]) <= 2


def is_as_ever(fault: Fault, residual: Numbers, period_s: float) -> bool:
    """The field was about as far off at the tape's start, so nothing shows that it was ever right."""
    apart = np.abs(_smoothed(residual[:, fault.columns[:1]]))
    lead_in = max(round(LEAD_IN_S / period_s), _SMOOTHED)
    early = apart[: min(lead_in, fault.first) if fault.first >= _SMOOTHED else lead_in]
    return bool(apart[fault.first : fault.end].max() < _AS_EVER * np.median(early))


def _noise(residual: Numbers, extent: Numbers) -> Numbers:
    """By low quantiles, since a fault may own most of the steps."""
    rough = np.quantile(np.abs(np.diff(residual, axis=0)), 0.35, axis=0) / 0.64
    slow = np.quantile(np.abs(residual), 0.1, axis=0) / 0.25
    return np.asarray(np.maximum(np.maximum(rough, slow), _LEAST_SHARE * extent))


def _standing(places: Sequence[Place], residual: Numbers, extent: Numbers, noise: Numbers) -> Iterator[Fault]:
    """Offsets that own nearly every step, and so would pass for noise."""
    shift = np.median(residual, axis=0)
    scatter = np.maximum(_noise(residual - shift, extent), np.median(np.abs(residual - shift), axis=0) / 0.67)
    for at in np.flatnonzero((np.abs(shift) > _ODD * scatter) & (np.abs(shift) <= _ODD * noise)).tolist():
        steps = np.flatnonzero(np.abs(residual[:, at]) > abs(shift[at]) / 2)
        size = abs(shift[at]) * len(steps) / extent[at]
        yield Fault(places[at].topic, [at], int(steps[0]), int(steps[-1]) + 1, "shifted", float(shift[at]), float(size))


def spans(is_set: NDArray[np.bool_], gap: int) -> Iterator[tuple[int, int]]:
    """The first step and the end of each run, with gaps of up to `gap` steps closed."""
    steps = np.flatnonzero(is_set)
    for run in np.split(steps, np.flatnonzero(np.diff(steps) > gap + 1) + 1) if len(steps) else ():
        yield int(run[0]), int(run[-1]) + 1


def _smoothed(rows: Numbers) -> Numbers:
    half = _SMOOTHED // 2
    sums = np.cumsum(np.pad(rows, ((half + 1, half), (0, 0))), axis=0)
    return (sums[_SMOOTHED:] - sums[:-_SMOOTHED]) / _SMOOTHED


def _formed(fault: Fault, computed: Numbers, recorded: Numbers, noise: Numbers, period_s: float) -> Fault:
    first, end = fault.first, fault.end
    for start, stop in spans((recorded[1:] == recorded[:-1]).all(axis=1), 0):
        if stop - start >= 2 and min(end, stop + 1) - max(first, start) >= 0.6 * (end - first):
            is_held = (np.abs(recorded[start] - computed[start]) <= _ODD * noise).all()
            form = "frozen" if is_held else "stuck"
            bounds = {"first": min(first, start + int(is_held)), "end": max(end, stop + 1)}
            return fault._replace(form=form, amount=float(recorded[start, 0]), **bounds)  # type: ignore[arg-type]
    ours, theirs, steps = computed[first:end] / noise, recorded[first:end] / noise, np.arange(first, end)
    residual = theirs - ours
    factor = float((ours * theirs).sum() / max((ours * ours).sum(), 1e-300))
    lags = range(1, min(round(_LONGEST_LAG_S / period_s), 200) + 1)
    shift = np.median(residual, axis=0)
    fits = [
        (_spread(residual - shift), "shifted", float(shift[0] * noise[0])),
        (_spread(theirs - factor * ours), "scaled", factor),
        *((_spread(theirs - computed[np.maximum(steps - lag, 0)] / noise), "late", float(lag)) for lag in lags),
    ]
    left, form, amount = min(fits if end - first >= 4 else fits[:1], key=lambda fit: fit[0])
    # The loop answers a drift by moving the robot in step with it, which then looks like a factor.
    is_drift = (
        form == "scaled" and _spread(residual - np.polyval(np.polyfit(steps, residual, 1), steps[:, None])) < left / 2
    )
    if left <= max(_FIT * _spread(residual), 1.5) and not is_drift:
        return fault._replace(form=form, amount=amount)
    return fault._replace(form="off", amount=float(np.abs(residual[:, 0]).max() * noise[0]))


def _spread(rows: Numbers) -> float:
    return float(np.abs(rows).mean() * 1.25)


def gist(fault: Fault, places: Sequence[Place], period_s: float) -> str:
    """`/attitude pitch was 0.3 too high`."""
    is_one = len(fault.columns) == 1 or fault.form in ("shifted", "off")
    name = f"{fault.topic} {places[fault.columns[0]].field}" if is_one else fault.topic
    said = {
        "frozen": "froze",
        "stuck": f"stuck at {fault.amount:.3g}" if is_one else "stuck",
        "late": f"ran {fault.amount * period_s * 1000:.0f} ms late",
        "scaled": f"was {fault.amount:.2g} times what it should be",
        "shifted": f"was {abs(fault.amount):.2g} too {'high' if fault.amount > 0 else 'low'}",
    }
    return f"{name} {said.get(fault.form, f'was off by up to {fault.amount:.2g}')}"
