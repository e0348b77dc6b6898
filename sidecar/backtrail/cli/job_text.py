"""Jobs as text."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from backtrail.cli.text import SHORT_ID, columns, count
from backtrail.memory.account import duration, printable
from backtrail.model.job_states import UNENDED, state_name
from backtrail.model.v1 import job_pb2 as pb
from backtrail.model.wording import size


def table(jobs: Sequence[pb.Job]) -> Iterator[str]:
    rows = [
        (job.id, job.kind, state_name(job), _began(job), job.incident_id[:SHORT_ID], _progress(job)) for job in jobs
    ]
    return columns([("ID", "KIND", "STATE", "STARTED", "INCIDENT", "PROGRESS"), *rows])


def full(job: pb.Job, flags: str) -> Iterator[str]:
    """`flags` end each command that it suggests."""
    rows = [
        ("job", job.id),
        ("kind", job.kind),
        ("incident", job.incident_id),
        ("state", state_name(job)),
        ("progress", _progress(job)),
        ("started", _began(job)),
        ("ended", f"{duration(job.ended_ns - job.created_ns)} later" if job.ended_ns else ""),
        ("attempts", str(job.attempts) if job.attempts > 1 else ""),
        *(("file", f"jobs/{job.id}/{printable(file.name)} ({size(file.size_bytes)})") for file in job.files),
    ]
    yield from columns([row for row in rows if row[1]])
    yield from map(printable, job.error.splitlines())
    if job.result.HasField("backfill"):
        found = job.result.backfill
        unread = f", and {len(found.unread):,} more could not be read" if found.unread else ""
        yield f"It found {count(found.incidents, 'incident')} in {count(found.recordings, 'recording')}{unread}."
    if job.state == pb.JOB_STATE_DONE:
        yield f"`backtrail jobs show {job.id} --json{flags}` has its result."
    elif job.state not in UNENDED:
        yield f"`backtrail jobs resume {job.id}{flags}` goes on from there."


def _began(job: pb.Job) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(job.created_ns // 10**9))


def _progress(job: pb.Job) -> str:
    is_told = job.stage and job.state != pb.JOB_STATE_DONE
    return f"{printable(job.stage)}: {job.units_done:,} of {job.units:,}" if is_told else ""
