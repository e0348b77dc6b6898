"""The commands `scan` and `gate`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from backtrail.cli import jobs, trial_text
from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE
from backtrail.cli.remote import client_of, is_remote
from backtrail.cli.terminal import tell
from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.toml_values import duration_ns
from backtrail.model.v1.gate_pb2 import GateRequest
from backtrail.model.v1.job_pb2 import JOB_STATE_DONE, Job
from backtrail.model.v1.scan_pb2 import ScanRequest
from backtrail.workbench import paths
from backtrail.workbench.background.job_requests import MAX_LISTED
from backtrail.workbench.printing import json_line
from backtrail.workbench.replays import trials


def scan(options: Namespace) -> int:
    from backtrail.workbench.replays.scanning import RANGES

    if options.show is not None:
        job = _stored(options, "scan", ("policy", "budget", "size", "lasting", "horizon", "history"))
    else:
        numbers = trials.checked(
            RANGES,
            budget=options.budget,
            size=options.size,
            for_s=_seconds("--for", options.lasting),
            horizon_s=_seconds("--horizon", options.horizon),
            history_s=_seconds("--history", options.history),
        )
        job = jobs.run(options, ScanRequest(**names(options, "embodiment", "policy"), **numbers))
    result = job.result.scan
    for sentence in result.left_out:
        tell("left out", sentence)
    print(json_line(result) if options.json else "\n".join(trial_text.scanned(result, options.all)))
    return DONE


def gate(options: Namespace) -> int:
    from backtrail.replay.gating.suites import FILE_NAME
    from backtrail.workbench.replays.gating import RANGES

    if out := options.export and paths.absolute(options.export):
        paths.check_zip_output(out, [], "suite")
    if options.show is not None:
        job = _stored(options, "gate", ("candidate", "baseline", "suite", *RANGES))
    elif not options.candidate and not out:
        raise UsageError("Name the candidate policy, or give --export for the suite alone.")
    else:
        numbers = trials.checked(RANGES, **{name: getattr(options, name) for name in RANGES})
        given = names(options, "embodiment", "baseline", "candidate")
        job = jobs.run(options, GateRequest(**given, suite_id=paths.storable(options.suite), **numbers))
    result = job.result.gate
    for sentence in result.suite.left_out:
        tell("left out", sentence)
    print(json_line(result) if options.json else "\n".join(trial_text.gated(result, options.all)))
    if out:
        jobs.save_file(options, job, FILE_NAME, out)
        tell("wrote", options.export)
    # A script whose candidate came out empty, or that shows a mere suite, must not see a pass.
    return DONE if result.passed or (out and not result.request.candidate) else CHECK_SAID_NO


def names(options: Namespace, *flags: str) -> dict[str, Any]:
    return {name: paths.storable(getattr(options, name)) for name in flags}


def _seconds(flag: str, given: str | None) -> float | None:
    try:
        return None if given is None else duration_ns(given) / 1e9
    except ValueError:
        raise UsageError(f"{flag} is {given!r:.100}. Give a duration with its unit, such as 300ms or 2s.") from None


def _stored(options: Namespace, kind: str, flags: Iterable[str]) -> Job:
    if any(getattr(options, name) not in (None, "") for name in flags):
        raise UsageError(f"--show prints a stored {kind}, and runs none. Drop it, or drop what shapes a new one.")
    if not is_remote(options):
        from backtrail.workbench.kept.recovering import open_store

        with open_store(paths.workspace_folder(options.workspace)) as store:
            return trials.stored(store, kind, options.show, options.embodiment)
    with client_of(options) as client:
        if not (job_id := options.show):
            done = (row for row in client.list_jobs(kind=kind, limit=MAX_LISTED) if row.state == JOB_STATE_DONE)
            ours = (row.id for row in done if options.embodiment in ("", getattr(row.request, kind).embodiment))
            if not (job_id := next(ours, "")):
                raise NotFoundError(f"The sidecar has no finished {kind}. Run `backtrail {kind}`.")
        return trials.of_kind(client.get_job(job_id), kind)
