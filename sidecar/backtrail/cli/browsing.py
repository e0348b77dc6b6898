"""The commands `list`, `show` and `clip`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import nullcontext

from backtrail.cli import text
from backtrail.cli.exit_codes import DONE, PART_LOST
from backtrail.cli.remote import client_of, is_remote, same_place
from backtrail.cli.terminal import print_lines, progress_bar, tell
from backtrail.memory.account import duration, printable
from backtrail.model.errors import UsageError
from backtrail.model.kinds import meant_kind
from backtrail.workbench.printing import json_line

_LISTED = 200


def list_incidents(options: Namespace) -> int:
    names = ("kind", "status", "robot", "recording", "limit", "site", "resolution", "failure_class", "pattern")
    filters = {name: getattr(options, name) for name in names}
    filters["with_linked"] = options.json
    if is_capped := options.limit is None and not options.json:
        filters["limit"] = _LISTED + 1
    if is_remote(options):
        with client_of(options) as client:
            incidents = client.list_incidents(**filters)
    else:
        from backtrail.workbench.history import browsing

        incidents = browsing.list_incidents(workspace=options.workspace, **filters)
    if not incidents:
        meant = meant_kind(options.kind or "")
        tell("note", "no incident to list." + (f" Did you mean --kind {meant}?" if meant else ""))
    elif options.json:
        print_lines(map(json_line, incidents))
    elif is_capped and len(incidents) > _LISTED:
        print_lines(text.table(incidents[1:]))
        tell("note", f"these are the newest {_LISTED}. --limit N lists more, and --json all.")
    else:
        print_lines(text.table(incidents))
    return DONE


def show(options: Namespace) -> int:
    from backtrail.cli import group_text
    from backtrail.cli.incident_text import full
    from backtrail.cli.valuing import beside

    if is_remote(options):
        with client_of(options) as client:
            incident = client.get(options.id)
            excerpt, seen = client.excerpt(incident.id), client.recurrence(incident.id)
            group = client.group(incident.id)
    else:
        from backtrail.workbench.clips.grouping import members
        from backtrail.workbench.history.browsing import recurrence, with_excerpt

        incident, excerpt = with_excerpt(options.id, options.workspace)
        seen, group = recurrence(incident, options.workspace), members(incident.id, workspace=options.workspace)
    if options.json:
        print_lines([json_line(incident)])
    else:
        told = full(incident, excerpt, seen, same_place(options))
        print_lines([*told, *group_text.linked(group), *beside(options, incident.id)])
    return DONE


def clip(options: Namespace) -> int:
    from backtrail.workbench.clips import clipping

    if options.group:
        from backtrail.cli import group_text

        with client_of(options) if is_remote(options) else nullcontext() as client:
            return DONE if group_text.clip(options, client) else PART_LOST
    if is_remote(options):
        if options.recording:
            raise UsageError("A sidecar cuts from the recording that it knows. Drop --recording, or --server.")
        with client_of(options) as client:
            cut = client.download_clip(options.id, options.out).clip
    else:
        with progress_bar("Cutting") as progress:
            cut = clipping.clip(
                options.id, options.out, workspace=options.workspace, recording=options.recording, progress=progress
            ).clip
    for missing in cut.missing:
        tell("note", missing)
    print(
        printable(
            f"Wrote {options.out}: {duration(cut.end_ns - cut.start_ns)}. It opens in Foxglove and any MCAP reader."
        )
    )
    return PART_LOST if any(missing.startswith(clipping.DAMAGED) for missing in cut.missing) else DONE
