"""`backtrail alerts`, and the pass over the outbox that follows a command which changes incidents."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from backtrail.cli import text
from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE
from backtrail.cli.terminal import tell
from backtrail.memory.account import duration
from backtrail.model.errors import BacktrailError
from backtrail.workbench.paths import workspace_folder
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.api.client import Client
    from backtrail.model.v1.alert_pb2 import AlertTarget


def alerts(options: Namespace, client: Client | None) -> int:
    flags = {name: getattr(options, name) for name in ("target", "send", "test", "retry")}
    if client:
        targets = client.alerts(**flags)
    else:
        from backtrail.workbench.alerts import alerting

        targets = alerting.alerts(workspace=options.workspace, **flags)
    if options.json:
        print(*map(json_line, targets), sep="\n")
    elif options.test:
        for target in targets:
            if target.problem:
                tell("error", f"{target.name} did not take the test alert: {target.problem}")
            else:
                print(f"{target.name} took the test alert.")
    else:
        print(*table(targets), sep="\n", flush=True)
        _tell_problems(targets)
    return CHECK_SAID_NO if any(target.problem for target in targets) else DONE


def table(targets: Sequence[AlertTarget]) -> Iterator[str]:
    now_ns, rows = time.time_ns(), [("ALERTS TO", "KIND", "SENT", "WAITING", "FAILED", "LAST SENT", "NEXT TRY")]
    for each in targets:
        last = f"{_seconds(now_ns - each.last_sent_ns)} ago" if each.last_sent_ns else "never"
        again = f"in {_seconds(each.next_try_ns - now_ns)}" if each.next_try_ns > now_ns else "now"
        counts = f"{each.sent:,}", f"{each.waiting:,}", f"{each.failed:,}"
        rows.append((each.name, each.to, *counts, last, again if each.next_try_ns else "-"))
    yield from text.columns(rows)


def send_due(options: Namespace) -> None:
    """The command's own work is done, so a problem here only warns."""
    folder = workspace_folder(options.workspace)
    is_local = getattr(options, "server", None) is None and getattr(options, "store", True)
    if not is_local or not os.path.lexists(folder / "backtrail.toml"):
        return
    from backtrail.model.settings import load_settings

    try:
        if load_settings(folder).alerts:
            from backtrail.workbench.alerts import alerting

            before = {target.name: target.sent for target in alerting.alerts(workspace=folder)}
            targets = alerting.alerts(workspace=folder, send=True)
            for target in targets:
                if sent := target.sent - before.get(target.name, 0):
                    tell("alerted", f"{target.name}, of {text.count(sent, 'incident')}.")
                if target.waiting:
                    count = text.count(target.waiting, "incident")
                    tell("note", f"{count} still to go to {target.name}, by `backtrail serve` or `alerts --send`.")
            _tell_problems(targets)
    except BacktrailError as error:
        tell("warning", f"no alert was sent. {error}")


def _tell_problems(targets: Sequence[AlertTarget]) -> None:
    for target in targets:
        if target.problem:
            tell("warning", f"alerts to {target.name}: {target.problem}")


def _seconds(length_ns: int) -> str:
    return duration(max(1, round(length_ns / 1e9)) * 10**9)
