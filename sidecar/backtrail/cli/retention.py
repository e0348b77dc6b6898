"""The command `disk`: its flags, and what it prints."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from backtrail.model.errors import UsageError

if TYPE_CHECKING:
    from backtrail.api.client import Client
    from backtrail.model.v1.incident_pb2 import Incident
    from backtrail.model.v1.retention_pb2 import DiskUse, SweepResponse

_MOST_SHOWN, _DAY_NS = 20, 86_400 * 10**9


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    job = "show what the workspace takes, sweep it, or pin an incident"
    disk = command("disk", job, f"--json {remote}", "", "--sweep --dry-run", "--pin 3fa9 --server amr-07:50051")
    one = disk.add_mutually_exclusive_group()
    one.add_argument("--sweep", action="store_true", help="remove what [retention] in backtrail.toml says must go")
    one.add_argument("--pin", metavar="ID", help="keep this incident and its clip from every sweep")
    one.add_argument("--unpin", metavar="ID", help="undo --pin")
    disk.add_argument("--dry-run", action="store_true", help="say what a sweep would remove, and remove nothing")


def disk(options: Namespace, client: Client | None) -> None:
    from backtrail.cli.terminal import tell
    from backtrail.workbench.printing import json_line

    if not client:
        from backtrail.workbench import retention
    place = {"workspace": options.workspace}
    if (incident_id := options.unpin if options.pin is None else options.pin) is not None:
        if options.dry_run:
            raise UsageError("--dry-run goes with --sweep. Drop it.")
        unpin = options.pin is None
        incident = client.pin(incident_id, unpin=unpin) if client else retention.pin(incident_id, unpin=unpin, **place)
        print(json_line(incident) if options.json else _pinned(incident))
    elif options.sweep or options.dry_run:
        dry_run = options.dry_run
        swept = client.sweep(dry_run=dry_run) if client else retention.sweep(dry_run=dry_run, **place)
        print(json_line(swept) if options.json else "\n".join(_swept(swept)))
        for problem in swept.problems:
            tell("warning", problem)
    else:
        use = client.disk_use() if client else retention.disk_use(**place)
        print(json_line(use) if options.json else "\n".join(_use(use)))


def _pinned(incident: Incident) -> str:
    from backtrail.cli.text import SHORT_ID

    if not incident.pinned:
        return f"Unpinned {incident.id[:SHORT_ID]}."
    is_uploaded = incident.sender and incident.upload.location and not incident.upload.problem
    has_clip = incident.clip.path or incident.clip.pending or is_uploaded
    kept = (
        "No sweep will remove it or its clip." if has_clip else "No sweep will delete it, but it has no clip to keep."
    )
    return f"Pinned {incident.id[:SHORT_ID]}. {kept}"


def _use(use: DiskUse) -> Iterator[str]:
    from backtrail.cli.text import columns, count
    from backtrail.model.wording import size

    cap = f"of {size(use.cap_bytes)}" if use.cap_bytes else "with no cap"
    pinned = f", {use.pinned_clips:,} of them pinned ({size(use.pinned_bytes)})" if use.pinned_clips else ""
    store = f"{size(use.store_bytes)}, with " if use.store_bytes else ""
    rows = [
        ("clips", f"{size(use.clip_bytes)} {cap}, in {count(use.clips, 'clip')}{pinned}"),
        *([("jobs", f"{size(use.job_bytes)}, under the same cap")] if use.job_bytes else []),
        ("store", store + count(use.incidents, "incident")),
        *([("your files", f"{size(use.other_bytes)}, which no sweep removes")] if use.other_bytes else []),
        ("free", size(use.free_bytes)),
        ("clips go cold", _age(use.cold_after_ns)),
        ("incidents are deleted", _age(use.delete_after_ns)),
    ]
    return columns(rows)


def _age(age_ns: int) -> str:
    from backtrail.memory.account import duration

    if age_ns >= 2 * _DAY_NS:
        return f"after {age_ns / _DAY_NS:,.0f} days"
    return f"after {duration(age_ns)}" if age_ns else "never"


def _swept(swept: SweepResponse) -> Iterator[str]:
    from backtrail.cli.text import SHORT_ID, columns, count
    from backtrail.model.v1 import retention_pb2 as contract
    from backtrail.model.wording import size

    why = {contract.SWEEP_REASON_OVER_CAP: "over the cap", contract.SWEEP_REASON_COLD: "cold"}
    rows = [
        (c.incident_id[:SHORT_ID], f"clip of {size(c.size_bytes)}", why.get(c.reason, "too old")) for c in swept.clips
    ]
    rows += [(incident_id[:SHORT_ID], "incident", "too old") for incident_id in swept.deleted_ids]
    if not rows and not swept.jobs_swept:
        yield "Nothing to remove."
        return
    yield from columns(rows[:_MOST_SHOWN])
    if (more := swept.clips_removed + swept.incidents_deleted - _MOST_SHOWN) > 0:
        yield f"and {more:,} more"
    verb = "A sweep would remove" if swept.dry_run else "Removed"
    deleted = f" and {count(swept.incidents_deleted, 'incident')}" if swept.incidents_deleted else ""
    jobs = f" and the files of {count(swept.jobs_swept, 'job')}" if swept.jobs_swept else ""
    yield f"{verb} {count(swept.clips_removed, 'clip')}{jobs} ({size(swept.freed_bytes)}){deleted}."
