"""A group's event in a terminal: `clip --group`, and the part of `show`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from backtrail.cli.terminal import tell
from backtrail.cli.text import SHORT_ID, columns
from backtrail.fleet import timeline
from backtrail.model.errors import UsageError
from backtrail.model.v1.group_pb2 import GroupMember
from backtrail.model.wording import count, printable

if TYPE_CHECKING:
    from backtrail.api.client import Client


def check(options: Namespace) -> None:
    if options.recording:
        raise UsageError("A group's clips were saved live, and have no recording. Drop --recording, or --group.")


def clip(options: Namespace, client: Client | None) -> bool:
    """Returns whether every robot's clip is in the file."""
    from backtrail.workbench.clips import grouping

    check(options)
    sides, notes = grouping.clip(options.id, options.out, client, options.workspace)
    for note in notes:
        tell("note", note)
    present = sum(bool(side.clip) for side in sides)
    print(printable(f"Wrote {options.out}: {present} of {count(len(sides), 'robot')}, on one timeline."))
    print(*table(sides), sep="\n")
    return present == len(sides)


def linked(members: Sequence[GroupMember]) -> Iterator[str]:
    """A robot knows only its own part, which says nothing without the others."""
    if len(members) > 1:
        yield from ["", f"Its group: backtrail view {members[0].fired_id[:SHORT_ID]} --group"]
        yield from table(timeline.sides(members))


def table(sides: Sequence[timeline.Side]) -> Iterator[str]:
    rows = [
        (*(("", "") if index else (side.part.robot_id, side.part.incident_id[:SHORT_ID])), remark)
        for side in sides
        for index, remark in enumerate(timeline.remarks(side, sides[0]))
    ]
    yield from map(printable, columns(rows, "  "))
