"""The command `jobs`, and how every other command runs its job.

jobs.add_flags(parser)
job = jobs.run(options, ScanRequest(...))     # done, here or by --server; else its error is raised
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.cli.exit_codes import DONE, PART_LOST
from backtrail.model.errors import BacktrailError, UsageError

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from backtrail.api.client import Client
    from backtrail.model.v1.job_pb2 import Job


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    examples = ("", "show 7c1e --json", "cancel 7c1e --server amr-07:50051", "resume 7c1e --workers 8")
    jobs = command("jobs", "list, show, cancel or resume long work", f"--json {remote}", *examples)
    jobs.add_argument("action", nargs="?", choices=("list", "show", "cancel", "resume"), default="list")
    jobs.add_argument("id", nargs="?", metavar="ID", help="a job's id, or a unique start of it")
    jobs.add_argument("--limit", metavar="N", type=int, help="list the newest N (default: 50)")
    add_flags(jobs)


def add_flags(parser: ArgumentParser, default: str = "[jobs] in backtrail.toml") -> None:
    where = parser.add_argument_group(f"where the work runs (default: {default})")
    where.add_argument("--workers", metavar="N", type=int, help="in N processes on this machine")
    where.add_argument("--scheduler", metavar="ADDRESS", help="on a Dask cluster, as in tcp://host:8786")


def run(options: Namespace, request: Message | str) -> Job:
    """Starts a job, or resumes the one with this id, and waits with a progress bar. Ctrl-C cancels it."""
    with _client(options) as client, _watching(options) as watcher:
        if client:
            job = client.resume_job(request) if isinstance(request, str) else client.start_job(request)
            try:
                watcher(job)
                return client.wait_for_job(job.id, watcher)
            except KeyboardInterrupt:
                with suppress(BacktrailError):
                    client.cancel_job(job.id)
                raise
        from backtrail.workbench.background import jobs

        where = {name: getattr(options, name, None) for name in ("workspace", "workers", "scheduler")}
        if isinstance(request, str):
            return jobs.resume(request, watcher=watcher, **where)
        return jobs.run(request, watcher=watcher, **where)


def save_file(options: Namespace, job: Job, name: str, out: Path) -> None:
    """Copies one of the job's `files` to `out`, from the workspace or from --server."""
    from backtrail.jobs import files
    from backtrail.workbench import paths

    with _client(options) as client:
        if client:
            client.download_job_file(job.id, name, out)
        else:
            folder = files.folder_of(paths.workspace_folder(options.workspace), job.id)
            paths.write_whole_bytes(out, files.pieces(files.named(folder, name)))


@contextmanager
def _watching(options: Namespace) -> Iterator[Callable[[Job], None]]:
    """A bar for each stage, and after Ctrl-C the way to go on."""
    from backtrail.cli.remote import same_place
    from backtrail.cli.terminal import progress_bar, tell

    job_id, stage, show = "", "", None
    try:
        with ExitStack() as bar:

            def watcher(job: Job) -> None:
                nonlocal job_id, stage, show
                job_id = job.id
                if job.stage != stage:
                    bar.close()
                    stage, show = job.stage, bar.enter_context(progress_bar(job.stage[:1].upper() + job.stage[1:]))
                if show:
                    show(job.units_done / max(job.units, 1))

            yield watcher
    except KeyboardInterrupt:
        if job_id:
            tell("note", f"`backtrail jobs resume {job_id}{same_place(options)}` goes on from here.")
        raise


def jobs(options: Namespace) -> int:
    from backtrail.cli import job_text
    from backtrail.cli.remote import same_place
    from backtrail.cli.terminal import tell
    from backtrail.workbench.printing import json_line

    _check(options)
    found = [run(options, options.id)] if options.action == "resume" else _asked(options)
    if not found:
        tell("note", "no job to list.")
    elif options.json:
        print(*map(json_line, found), sep="\n")
    elif options.action == "list":
        print(*job_text.table(found), sep="\n")
    else:
        print(*job_text.full(found[0], same_place(options)), sep="\n")
    has_lost = options.action == "resume" and found[0].kind == "backfill" and not found[0].result.backfill.complete
    return PART_LOST if has_lost else DONE


def _check(options: Namespace) -> None:
    if (options.id is None) != (options.action == "list"):
        raise UsageError("`jobs show`, `cancel` and `resume` each take a job's id, and `jobs list` takes none.")
    if options.action != "resume" and (options.workers, options.scheduler) != (None, None):
        raise UsageError("--workers and --scheduler go with `jobs resume`. Drop them.")
    if options.action != "list" and options.limit is not None:
        raise UsageError("--limit goes with `jobs list`. Drop it.")


def _asked(options: Namespace) -> list[Job]:
    with _client(options) as client:
        if client and options.action == "list":
            return client.list_jobs(limit=options.limit)
        if client:
            return [(client.get_job if options.action == "show" else client.cancel_job)(options.id)]
    from backtrail.workbench.background import job_requests, jobs

    if options.action == "list":
        return jobs.list_jobs(job_requests.listing(limit=options.limit), workspace=options.workspace)
    return [(jobs.get if options.action == "show" else jobs.cancel)(options.id, workspace=options.workspace)]


@contextmanager
def _client(options: Namespace) -> Iterator[Client | None]:
    from backtrail.cli.remote import client_of, is_remote

    if not is_remote(options):
        yield None
        return
    if (getattr(options, "workers", None), getattr(options, "scheduler", None)) != (None, None):
        raise UsageError("A sidecar runs jobs where its own backtrail.toml says. Drop --workers and --scheduler.")
    with client_of(options) as client:
        yield client
