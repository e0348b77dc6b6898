"""The command `replay`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from backtrail.cli import jobs, text, valuing, viewing
from backtrail.cli.exit_codes import DONE
from backtrail.memory import account
from backtrail.model import tiers
from backtrail.model.errors import UsageError
from backtrail.model.toml_values import duration_ns
from backtrail.model.v1.replay_pb2 import Change, Replay, ReplayRequest
from backtrail.workbench import paths
from backtrail.workbench.printing import json_line

_DIFFERENCES = 5


def replay(options: Namespace) -> int:
    if options.program:
        from backtrail.cli import programs

        return programs.replay(options)
    request, is_drawn = request_of(options), options.view or options.save is not None
    if options.config is not None:
        raise UsageError("--config goes with --program. An incident is replayed with its own. Drop it.")
    if is_drawn:
        viewing.check_replay(options)
    out = options.out and paths.absolute(options.out)
    if out and out.exists() and not out.is_dir():
        raise UsageError(f"{out} is no folder. Give --out a folder.")
    job = jobs.run(options, request)
    result = job.result.replay
    for run in (result.unchanged, result.changed) if out else ():
        if run.path:
            out.mkdir(parents=True, exist_ok=True)
            jobs.save_file(options, job, Path(run.path).name, copy := out / Path(run.path).name)
            run.path = paths.storable(copy)
    print(
        json_line(result) if options.json else "\n".join([*lines(result), *valuing.beside(options, result.incident_id)])
    )
    if is_drawn:
        viewing.view_replay(job, options)
    return DONE


def request_of(options: Namespace) -> ReplayRequest:
    changes = [Change(target=target, hold=True) for target in options.hold]
    for how in ("set", "add", "scale"):
        for given in getattr(options, how):
            target, _, number = given.rpartition("=")
            try:
                changes.append(change := Change(target=target.strip()))
                setattr(change, how, float(number.replace("\u2212", "-")))
            except ValueError:
                target = ""
            if not target:
                raise UsageError(f"--{how} is {given[:100]!r}. Give a name and a number, as in --{how} gain=0.8.")
    for given in options.delay:
        target, _, length = given.rpartition("=")
        changes.append(Change(target=target or "delay", delay_s=_seconds("--delay", length)))
    if options.policy is not None:
        changes.append(Change(target="policy", policy=options.policy))
    if not changes and not options.leads and (options.lasting or options.before):
        raise UsageError("--before and --for say when a change applies, and there is none. Add one, such as --set.")
    for change in changes if options.lasting else ():
        change.for_s = _seconds("--for", options.lasting)
        if not change.for_s:
            raise UsageError("--for is zero, which would change nothing. Give at least one period.")
    before_s = _seconds("--before", options.before) if options.before else None
    return ReplayRequest(incident_id=options.id, changes=changes, before_s=before_s, leads=options.leads)


def _seconds(flag: str, given: str) -> float:
    try:
        return 0.0 if given.strip() == "0" else duration_ns(given) / 1e9
    except ValueError:
        raise UsageError(f"{flag} is {given[:100]!r}. Give a duration with its unit, such as 60ms or 1.5s.") from None


def lines(result: Replay) -> Iterator[str]:
    is_proof = result.HasField("incident")
    yield from [text.headline(result.incident), ""] if is_proof else []
    yield from text.wrapped(result.finding, 0)
    if is_proof and result.incident.proof.tier != result.tier:
        yield f"The incident keeps its earlier proof, which is {tiers.name(result.incident.proof.tier)}."
    elif is_proof:
        yield from ["", *text.leads(result.incident, len(result.incident.bindings), reasons=1)]
    elif result.differences:
        rows = [("DIFFERS MOST", "FROM", "AT", "UNCHANGED", "CHANGED")]
        for each in result.differences[:_DIFFERENCES]:
            times = (
                f"{round((time_ns - result.time_ns) / 1e9, 2) + 0:+.2f} s" for time_ns in (each.first_ns, each.time_ns)
            )
            rows.append((f"{each.topic} {each.field}".strip(), *times, f"{each.unchanged:.4g}", f"{each.changed:.4g}"))  # type: ignore[arg-type]
        yield from ["", *text.columns(rows)]
    said = dict.fromkeys(filter(None, (result.validation.text, result.why_not_higher)))
    facts = [
        ("tier", tiers.explained(result.tier)),
        *(("", sentence) for sentence in said),
        ("status", account.status_word(result.incident.status) if is_proof else ""),
        *((name, text.near(run.path)) for name in ("unchanged", "changed") if (run := getattr(result, name)).path),
    ]
    yield ""
    for name, value in filter(lambda fact: fact[1], facts):
        first, *rest = text.wrapped(value, 11)
        yield from (f"{name:<11}{first.lstrip()}", *rest)
