"""`backtrail ask`, on a workspace or through a sidecar's client."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from backtrail.cli import text
from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE
from backtrail.cli.terminal import tell
from backtrail.memory import resolutions
from backtrail.model.v1 import ask_pb2 as contract
from backtrail.model.v1.memory_pb2 import Match
from backtrail.model.wording import is_date, printable, wall_time
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.api.client import Client


def ask(options: Namespace, client: Client | None) -> int:
    question = " ".join(options.question)
    if client:
        response = client.ask(question, no_model=options.no_model)
    else:
        from backtrail.workbench.history import asking

        response = asking.ask(question, workspace=options.workspace, no_model=options.no_model)
    is_sound = response.grounding in (contract.GROUNDING_CITED, contract.GROUNDING_NO_MODEL)
    for note in response.notes:
        tell("note" if response.grounding == contract.GROUNDING_NO_MODEL else "warning", note)
    print(*([json_line(response)] if options.json else _lines(response)), sep="\n")
    return DONE if is_sound else CHECK_SAID_NO


def _lines(response: contract.AskResponse) -> Iterator[str]:
    if response.grounding != contract.GROUNDING_CITED:
        yield (
            "The best matches:" if response.matches else "No incident has those words. `backtrail list` shows them all."
        )
        yield from _matches(response.matches)
        return
    yield from map(printable, response.answer.splitlines())
    yield ""
    yield printable(f"Written by {response.model}. What it cites exists and was retrieved; its wording is not checked.")
    yield from _matches([match for match in response.matches if match.incident.id in response.cited])
    if "[stats]" in response.answer.lower():
        yield f"  {'stats':{text.SHORT_ID}}  backtrail stats"


def _matches(matches: Sequence[Match]) -> Iterator[str]:
    for match in matches:
        incident, time_ns = match.incident, match.incident.outcome.time_ns
        day = str(wall_time(time_ns, incident.utc_offset_s).date()) if is_date(time_ns) else ""
        said = " ".join(filter(None, (incident.identity.robot_id, day, incident.summary)))
        yield printable(f"  {incident.id[: text.SHORT_ID]}  {said}")
        if match.resolution.state:
            yield printable(f"  {'':{text.SHORT_ID}}  {resolutions.sentence(match.resolution)}")
