"""`view`, and the end of `attribute --view`, `demo --view` and `replay --view`."""

from __future__ import annotations

import shlex
import signal
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.cli import jobs
from backtrail.cli.remote import client_of, is_remote, same_place
from backtrail.cli.terminal import WAKE_EVERY_S, progress_bar, tell
from backtrail.cli.text import SHORT_ID
from backtrail.memory.account import printable, title
from backtrail.model.errors import InputError, NotFoundError, UsageError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import FILE_NAME
from backtrail.viewers import rerun
from backtrail.workbench import paths
from backtrail.workbench.clips import viewing

if TYPE_CHECKING:
    from backtrail.api.client import Client
    from backtrail.model.v1.job_pb2 import Job
    from backtrail.viewers.rerun.contents import Contents

_MOST_TOLD, _WAIT_FOR_CLIP_S = 10, 30


def view_first(incidents: Sequence[Incident], workspace: str | None) -> None:
    """Standard output has been given to the results, which may be JSON."""
    sys.stdout.flush()
    if not incidents:
        tell("note", "there is no incident to open in Rerun.")
        return
    with redirect_stdout(sys.stderr):
        first_id = incidents[0].id[:SHORT_ID]
        _view(Namespace(id=first_id, workspace=workspace, save=None, recording=None, group=False), None)


def view(options: Namespace) -> None:
    _view(options, (lambda: client_of(options)) if is_remote(options) else None)


def _view(options: Namespace, connect: Callable[[], Client] | None) -> None:
    """`connect` reaches the sidecar of --server."""
    rerun.require()
    from backtrail.viewers.rerun import window

    if connect and options.recording:
        raise UsageError("A sidecar cuts from the recording that it knows. Drop --recording, or --server.")
    if options.save is not None:
        _check_file(options)
    elif not window.has_display():
        again = ["backtrail", "view", options.id, *["--group"] * options.group, "--save", "incident.rrd"]
        again += ["--recording", options.recording] if options.recording else []
        raise UsageError(
            "There is no display to open Rerun on. Write a file, and open it where there is one: "
            f"{shlex.join(again)}{same_place(options)}"
        )
    with tempfile.TemporaryDirectory(prefix="backtrail-") as folder:
        scratch = Path(folder)
        out = scratch / "incident.rrd" if options.save is None else paths.absolute(options.save)
        contents, name = (_draw_group if options.group else _draw)(options, connect, scratch, out)
        for file in scratch.glob("*.mcap"):
            file.unlink()
        told = [*(f"{topic} is not drawn: {why}." for topic, why in contents.skipped.items()), *contents.notes]
        for note in told[:_MOST_TOLD]:
            tell("note", note)
        if len(told) > _MOST_TOLD:
            tell("note", f"{len(told) - _MOST_TOLD:,} more are on the Details page.")
        if options.save is not None:
            print(printable(f"Wrote {options.save}: {name}. Open it with: rerun {shlex.quote(options.save)}"))
            return
        _show(out, printable(name))


def _draw(options: Namespace, connect: Callable[[], Client] | None, scratch: Path, out: Path) -> tuple[Contents, str]:
    from backtrail.viewers.rerun import incident

    if connect:
        with connect() as client:
            showing = _fetched(client, options.id, scratch / "clip.mcap")
    else:
        with progress_bar("Cutting") as progress:
            place = {"workspace": options.workspace, "recording": options.recording}
            showing = viewing.from_workspace(options.id, scratch, **place, progress=progress)
    with progress_bar("Drawing") as progress:
        return incident.save(showing, out, progress), title(showing.incident)


def _draw_group(
    options: Namespace, connect: Callable[[], Client] | None, scratch: Path, out: Path
) -> tuple[Contents, str]:
    from backtrail.cli import group_text
    from backtrail.viewers.rerun import group
    from backtrail.workbench.clips import grouping

    group_text.check(options)
    with connect() if connect else nullcontext() as client:
        sides = grouping.gather(options.id, scratch, client, options.workspace)
    print(*group_text.table(sides), sep="\n", file=sys.stderr)
    return group.save(sides, out), group.name_of(sides)


def check_replay(options: Namespace) -> None:
    """Before the replay is run."""
    rerun.require()
    from backtrail.viewers.rerun import window

    if options.save is not None:
        _check_file(options)
    if options.view and not window.has_display():
        raise UsageError("There is no display to open Rerun on. Use --save replay.rrd, and open it where there is one.")


def view_replay(job: Job, options: Namespace) -> None:
    """Standard output has been given to the result, which may be JSON."""
    from backtrail.viewers.rerun import replay
    from backtrail.workbench.history.browsing import show

    sys.stdout.flush()
    result = job.result.replay
    with client_of(options) if is_remote(options) else nullcontext() as client:
        incident = client.get(result.incident_id) if client else show(result.incident_id, workspace=options.workspace)
    with tempfile.TemporaryDirectory(prefix="backtrail-") as folder, redirect_stdout(sys.stderr):
        out = Path(folder, "replay.rrd") if options.save is None else paths.absolute(options.save)
        files = {name: Path(folder, f"{name}.mcap") for name in replay.RUNS if getattr(result, name).path}
        for file in files.values():
            jobs.save_file(options, job, file.name, file)
        replay.save(result, incident, files, out)
        if options.save is not None:
            print(printable(f"Wrote {options.save}. Open it with: rerun {shlex.quote(options.save)}"))
        if options.view:
            _show(out, "the replay")


def _check_file(options: Namespace) -> None:
    out = paths.absolute(options.save)
    paths.check_output(out, [paths.workspace_folder(options.workspace) / FILE_NAME])
    if out.suffix != ".rrd":
        raise UsageError(f"Rerun opens only a file whose name ends in .rrd, and {out} does not. Rename it.")


def _show(file: Path, what: str) -> None:
    from backtrail.viewers.rerun import window

    print(f"Showing {what} in Rerun. Close its window, or press Ctrl-C, to end.", flush=True)
    # However this ends, the window closes and the scratch file goes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), window.opened(file) as (process, _):
        while process.poll() is None:
            time.sleep(WAKE_EVERY_S)


def _fetched(client: Client, incident_id: str, file: Path) -> viewing.Showing:
    incident = client.get(incident_id)
    try:
        return viewing.from_clip(client.download_clip(incident.id, file, wait_s=_WAIT_FOR_CLIP_S), file)
    except (InputError, NotFoundError) as error:
        # The incident outlives its clip.
        return viewing.Showing(incident, client.excerpt(incident.id), "", None, str(error))
