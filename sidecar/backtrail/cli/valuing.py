"""The command `value`, and its lines in `show` and `replay`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from backtrail.cli import text
from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE
from backtrail.cli.remote import client_of, is_remote
from backtrail.model.errors import BacktrailError, PolicyMismatchError, UsageError
from backtrail.model.wording import printable
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.model.v1.value_pb2 import Ensemble, ValueEstimate

_POINTS = 7


def value(options: Namespace) -> int:
    if options.distill == (options.id is not None):
        raise UsageError("Give an incident's id, or --distill to make the ensemble.")
    if options.distill:
        return DONE if _distill(options) else CHECK_SAID_NO
    names = ("policy", "rollouts", "seed", "embodiment", "workers", "scheduler")
    if given := [name for name in names if getattr(options, name) not in (None, "")]:
        raise UsageError(f"--{given[0]} goes with --distill. Drop it.")
    found = _asked(options, options.id)
    print(json_line(found) if options.json else "\n".join(lines(found)))
    return DONE


def beside(options: Namespace, incident_id: str) -> list[str]:
    """Nothing where there is no ensemble. The command that it is beside never fails by it."""
    try:
        found = _asked(options, incident_id)
    except PolicyMismatchError as error:
        return ["", *text.wrapped(f"q_proxy_return is not shown. {error}", 0)]
    except BacktrailError:
        return []
    return ["", *lines(found)] if found.HasField("ensemble") else []


def lines(found: ValueEstimate) -> Iterator[str]:
    if found.q_proxy_return:
        last = len(found.offsets_s) - 1
        picked = sorted({round(last * at / (_POINTS - 1)) for at in range(_POINTS)})
        rows = [
            ("before the outcome", *(f"{abs(found.offsets_s[at]):.2f} s" for at in picked)),
            ("q_proxy_return", *(f"{found.q_proxy_return[at]:.3g}" for at in picked)),
            ("disagreement", *(f"{found.disagreement[at]:.2g}" for at in picked)),
        ]
        yield from text.columns(rows)
        yield from text.wrapped(f"It is an ensemble's estimate, and has no tier. {found.ensemble.verdict.text}", 0)
    else:
        yield from text.wrapped(f"q_proxy_return is not shown. {found.why_not_shown}", 0)
    if found.HasField("ensemble"):
        yield from _distribution(found.ensemble)


def _distribution(ensemble: Ensemble) -> list[str]:
    low, _, median, _, high = ensemble.distribution
    return text.wrapped(
        f"In perturbed rollouts of {ensemble.request.policy}, the return over {ensemble.horizon_s:g} s has a median of "
        f"{median:.3g}, and 90% lie from {low:.3g} to {high:.3g}.",
        0,
    )


def _asked(options: Namespace, incident_id: str) -> ValueEstimate:
    if is_remote(options):
        with client_of(options) as client:
            return client.value(incident_id)
    from backtrail.workbench.replays import valuing

    return valuing.value(incident_id, workspace=options.workspace)


def _distill(options: Namespace) -> bool:
    from backtrail.cli import jobs
    from backtrail.cli.trials import names
    from backtrail.model.v1.value_pb2 import DistillRequest
    from backtrail.workbench.replays import distilling, trials

    numbers = trials.checked(distilling.RANGES, rollouts=options.rollouts, seed=options.seed)
    ensemble = jobs.run(options, DistillRequest(**names(options, "embodiment", "policy"), **numbers)).result.distill
    ensemble.ClearField("weights")
    if options.json:
        print(json_line(ensemble))
    else:
        state = "on" if ensemble.verdict.passed else "off"
        print(printable(f"q_proxy_return is switched {state} for {ensemble.request.policy} ({ensemble.policy_hash})."))
        print(*text.wrapped(ensemble.verdict.text, 0), *_distribution(ensemble), sep="\n")
    return ensemble.verdict.passed
