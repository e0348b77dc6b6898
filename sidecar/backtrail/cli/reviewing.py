"""The commands `review` and `note`, on a workspace or through a sidecar's client."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from backtrail.cli import text
from backtrail.cli.exit_codes import DONE, PART_LOST
from backtrail.cli.terminal import tell
from backtrail.memory import account, evidence, remarks
from backtrail.model.errors import UsageError
from backtrail.workbench.history import verdicts
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.api.client import Client

_VERDICT = ("confirm", "topic", "at", "until", "outside", "exclude", "note")


def review(options: Namespace, client: Client | None) -> int:
    flags: dict[str, Any] = {name: getattr(options, name) for name in (*_VERDICT, "reviewer", "tz")}
    given = next((name for name in _VERDICT if flags[name]), None)
    if options.file is not None:
        if client:
            raise UsageError("--import writes to a workspace. Run it on the sidecar's machine, without --server.")
        if given or options.id is not None:
            raise UsageError("With --import, the file names the incidents and their verdicts. Drop the id and flags.")
        return _import(options)
    if options.id is None:
        if given:
            raise UsageError(f"--{given} needs an incident. Put its id first: backtrail review ID --{given}")
        return _queue(options, client)
    if client:
        incident = client.review(options.id, **flags)
    else:
        from backtrail.workbench.history import reviewing

        incident = reviewing.review(options.id, workspace=options.workspace, **flags)
    said = f"{incident.id[: text.SHORT_ID]}  {remarks.review_entry(incident, incident.reviews[-1]).what}"
    print(json_line(incident) if options.json else account.printable(said))
    return DONE


def note(options: Namespace, client: Client | None) -> int:
    flags = {name: getattr(options, name) for name in ("at", "author", "tz")}
    if client:
        incident = client.note(options.id, options.text, **flags)
    else:
        from backtrail.workbench.history import reviewing

        incident = reviewing.note(options.id, options.text, workspace=options.workspace, **flags)
    said = f"{incident.id[: text.SHORT_ID]}  {remarks.note_entry(incident, incident.notes[-1]).what}"
    print(json_line(incident) if options.json else said)
    return DONE


def _queue(options: Namespace, client: Client | None) -> int:
    if client:
        waiting = verdicts.queue(client.list_incidents())
    else:
        from backtrail.workbench.history.reviewing import review_queue

        waiting = review_queue(workspace=options.workspace)
    if not waiting:
        tell("note", "no incident waits for a review.")
        return DONE
    for line in map(json_line, waiting) if options.json else text.queue(waiting):
        print(line)
    if not options.json:
        spot_checks = sum(map(verdicts.is_spot_check, waiting))
        newest = waiting[-1].id[: text.SHORT_ID]
        doubtful = len(waiting) - spot_checks
        print(f"\n{doubtful:,} in doubt, and {text.count(spot_checks, 'spot check')} of trusted ones.")
        verdict = "--confirm" if evidence.blamed(waiting[-1])[0] else "--outside"
        print(f"Next: backtrail show {newest}, then backtrail review {newest} {verdict} (or see --help)")
    return DONE


def _import(options: Namespace) -> int:
    from backtrail.workbench.history.importing import import_reviews

    result = import_reviews(options.file, reviewer=options.reviewer or "", tz=options.tz, workspace=options.workspace)
    for remark in result.notes:
        tell("note", remark)
    repeated = f" {result.repeated:,} had been added before." if result.repeated else ""
    said = f"Added {text.count(result.added, 'review')}.{repeated} `backtrail calibrate` puts them to use."
    print(json.dumps(asdict(result)) if options.json else said)
    return PART_LOST if result.unmatched_lines else DONE
