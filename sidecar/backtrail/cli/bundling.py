"""The command `bundle`: its flags, and what it prints."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from backtrail.model.errors import UsageError

if TYPE_CHECKING:
    from backtrail.api.client import Client


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    job = "write incidents to one file for a colleague, or import such a file"
    examples = ("3fa9", "3fa9 77b0 --out dock.zip", "--all --server amr-07:50051", "--import dock.zip")
    parser = command("bundle", job, f"--json {remote}", *examples)
    parser.add_argument("ids", nargs="*", metavar="ID", help="an incident's id, or a unique start of it")
    parser.add_argument("--all", action="store_true", help="the whole workspace")
    parser.add_argument("--out", metavar="F.zip", help="where to write (default: backtrail-ID.zip)")
    parser.add_argument("--import", dest="file", metavar="F.zip", help="add a bundle's incidents to this workspace")


def bundle(options: Namespace, client: Client | None) -> None:
    if [bool(options.ids), options.all, options.file is not None].count(True) != 1:
        raise UsageError("Give one of these: an incident's id, --all, or --import with a file.")
    if options.file is None:
        _write(options, client)
    elif options.out is not None:
        raise UsageError("--import writes to the workspace. Drop --out.")
    else:
        _import(options, client)


def _write(options: Namespace, client: Client | None) -> None:
    import shlex

    from backtrail.cli.terminal import tell
    from backtrail.cli.text import SHORT_ID, count
    from backtrail.model.wording import printable, size
    from backtrail.workbench.printing import json_line

    ids = None if options.all else options.ids
    if ids and ids[0].lower().endswith(".zip"):
        raise UsageError(f"{ids[0]} is no id. To import it, run: backtrail bundle --import {shlex.quote(ids[0])}")
    name = re.sub("[^0-9a-f]", "", ids[0].lower())[:SHORT_ID] if ids else "all"
    out = f"backtrail-{name}.zip" if options.out is None else options.out
    if client:
        contents = client.bundle(ids, out)
    else:
        from backtrail.workbench.clips import bundling

        contents = bundling.bundle(ids, out, workspace=options.workspace)
    for note in contents.notes:
        tell("note", note)
    held = f"{count(contents.incidents, 'incident')} and {count(contents.clips, 'clip')}, {size(contents.size_bytes)}"
    said = f"Wrote {out}: {held}. Unzip it for report.html, or run: backtrail bundle --import {shlex.quote(out)}"
    print(json_line(contents) if options.json else printable(said))


def _import(options: Namespace, client: Client | None) -> None:
    from backtrail.cli.terminal import tell
    from backtrail.cli.text import SHORT_ID, count
    from backtrail.workbench.printing import json_line

    if client:
        taken = client.import_bundle(options.file)
    else:
        from backtrail.workbench.clips.unbundling import import_bundle

        taken = import_bundle(options.file, workspace=options.workspace)
    for remark in taken.remarks:
        tell("note", remark)
    counts = {"incident": taken.added, "clip": taken.clips, "review": taken.reviews, "note": taken.notes}
    new = [count(number, noun) for noun, number in (counts | {"resolution": taken.resolutions}).items() if number]
    said = [f"Added {', '.join(new)}." if new else "No incident, clip or review in it was new here."]
    said += [f"{count(taken.known, 'incident')} had been here before."] if new and taken.known else []
    if taken.incident_ids:
        only = len(taken.incident_ids) == 1
        said.append(f"Next: backtrail {f'show {taken.incident_ids[0][:SHORT_ID]}' if only else 'list'}")
    print(json_line(taken) if options.json else " ".join(said))
