"""The commands `sync` and `robots`: their flags, and what they print."""

from __future__ import annotations

import shlex
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from backtrail.cli.exit_codes import DONE, PART_LOST

if TYPE_CHECKING:
    from backtrail.api.client import Client
    from backtrail.model.v1.hub_pb2 import Robot

_MOST_PROBLEMS = 3
_RETIRED_DAYS = 30
_WHO_IS_LISTED = (
    "A robot is listed once `backtrail serve` runs on it with [hub] in its backtrail.toml. "
    "What `sync` or a guest sends is in `backtrail list` and `stats`."
)


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    sync = command("sync", "send the workspace to its hub once, as `serve` does by itself", "", "", "--again")
    sync.add_argument("--again", action="store_true", help="send everything, also what the hub has taken or refused")
    robots = command("robots", "list a hub's robots and their health", f"--json {remote}", "--server hub", "amr-07")
    robots.add_argument("robot", nargs="?", default="", metavar="ID", help="show all that is known of this one")


def sync(options: Namespace) -> int:
    from backtrail.api.hub_client import HubLine
    from backtrail.cli.terminal import tell
    from backtrail.model.wording import count, size
    from backtrail.workbench.fleet import shipping, syncing

    sent = syncing.sync(HubLine, again=options.again, workspace=options.workspace)
    if sent.started_over:
        tell("note", "The hub did not know this workspace's last receipt, so everything was sent again.")
    both = f"Sent {count(sent.incidents, 'incident')} and {count(sent.recordings, 'recording')}."
    print(both if sent.incidents or sent.recordings or sent.refused else "Nothing new to send.")
    for line in syncing.refusal_lines(sent.refused):
        tell("warning", line)
    shipped = shipping.ship(HubLine, workspace=options.workspace)
    if shipped.clips:
        print(f"Uploaded {count(shipped.clips, 'clip')}, {size(shipped.size_bytes)} in all.")
    for line in shipped.problems:
        tell("warning", line)
    return PART_LOST if sent.refused else DONE


def robots(options: Namespace, client: Client | None) -> None:
    from backtrail.cli.remote import same_place
    from backtrail.cli.terminal import tell
    from backtrail.model.errors import NotFoundError
    from backtrail.model.wording import count, printable
    from backtrail.workbench.printing import json_line

    if client:
        found = client.robots(options.robot)
    else:
        from backtrail.workbench.fleet import hub

        found = hub.robots(options.robot, workspace=options.workspace)
    if options.robot and not found:
        raise NotFoundError(f"No sidecar has reported here as {options.robot!r}. {_WHO_IS_LISTED}")
    if not found:
        tell("note", f"No sidecar has reported here. {_WHO_IS_LISTED}")
        return
    since_ns = time.time_ns() - _RETIRED_DAYS * 86_400 * 10**9
    shown = [each for each in found if options.json or options.robot or each.online or each.last_seen_ns >= since_ns]
    flags = same_place(options)
    for line in map(json_line, shown) if options.json else map(printable, _lines(shown, bool(options.robot), flags)):
        print(line)
    if retired := len(found) - len(shown):
        silent = f"{count(retired, 'robot')} silent for over {_RETIRED_DAYS} days"
        tell("note", f"Left out: {silent}. `backtrail robots --json{flags}` has every robot, and `robots ID` any one.")


def _lines(found: Sequence[Robot], is_whole: bool, flags: str) -> Iterator[str]:
    from backtrail.cli.text import columns
    from backtrail.memory.detectors import told

    has_tenants = len({robot.tenant_id for robot in found}) > 1
    names = [f"{robot.tenant_id}/{robot.robot_id}" if has_tenants else robot.robot_id for robot in found]
    head = ("ROBOT", "STATE", "LAST SEEN", "VERSION", "HOURS", "TOPICS", "WAITING", "PROBLEMS")
    yield from columns([head, *((name, *_cells(robot)) for name, robot in zip(names, found, strict=True))])
    lines = []
    for name, robot in zip(names, found, strict=True):
        problems = _problems(robot)
        if is_whole:
            problems += [f"{label} {line}" for label, line in told([robot.health.blind])]
        elif (more := len(problems) - _MOST_PROBLEMS) > 0:
            command = f"backtrail robots {shlex.quote(robot.robot_id)}{flags}"
            problems[_MOST_PROBLEMS:] = [f"and {more:,} more, which `{command}` shows"]
        lines += [f"{name}: {problem}" for problem in problems]
    yield from ["", *lines] if lines else []


def _cells(robot: Robot) -> tuple[str, ...]:
    from backtrail.memory.account import duration

    health, ago_s = robot.health, max(time.time_ns() - robot.last_seen_ns, 0) // 10**9
    state = "online" if robot.online else "stopped" if health.stopped else "offline"
    ago = f"{ago_s // 86_400:,} days" if ago_s >= 2 * 86_400 else duration(ago_s * 10**9)
    counts = (f"{number:,}" for number in (health.topics, health.waiting, len(_problems(robot))))
    return state, f"{ago} ago" if ago_s else "now", health.version or "-", f"{robot.hours:,.1f}", *counts


def _problems(robot: Robot) -> list[str]:
    of_topics = (
        text if topic.topic in text else f"{topic.topic}: {text}"
        for topic in robot.health.topic_problems
        for text in topic.problems
    )
    return [*robot.problems, *robot.health.problems, *of_topics]
