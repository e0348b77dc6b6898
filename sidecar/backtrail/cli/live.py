"""The commands `save` and `status`, which ask a running sidecar."""

from __future__ import annotations

from argparse import Namespace

from backtrail.cli import text
from backtrail.cli.exit_codes import DONE
from backtrail.cli.remote import client_of, same_place
from backtrail.cli.terminal import print_lines
from backtrail.memory.account import duration
from backtrail.workbench.printing import json_line


def save(options: Namespace) -> int:
    with client_of(options) as client:
        incident = client.save(options.label)
    short_id = incident.id[: text.SHORT_ID]
    after = duration(incident.clip.end_ns - incident.outcome.time_ns)
    saved = f"Saved {short_id}. Its clip will be whole in {after}: backtrail clip {short_id} --out clip.mcap"
    print(json_line(incident) if options.json else saved + same_place(options))
    return DONE


def status(options: Namespace) -> int:
    from backtrail.cli import status_text

    with client_of(options) as client:
        found = client.status()
    print_lines([json_line(found)] if options.json else status_text.lines(found))
    return DONE
