"""The flags of `replay`."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from backtrail.cli import jobs


def add(command: Callable[..., ArgumentParser], remote: str) -> ArgumentParser:
    replay = command(
        "replay",
        "run an incident again with one thing changed, or prove its cause",
        f"id --json {remote}",
        "3fa9 --leads",
        "3fa9 --set gain=0.8 --before 2s",
        "3fa9 --add /estimate.pitch=-0.1 --for 500ms",
        "3fa9 --policy walk-2 --out what-if --view",
        "clip.mcap --program smoother",
    )
    replay.add_argument("--leads", action="store_true", help="repair each lead in turn, and keep the proof")
    replay.add_argument("--out", metavar="DIR", help="also put unchanged.mcap and changed.mcap here")
    replay.add_argument("--view", action="store_true", help="then open both runs side by side in Rerun")
    replay.add_argument("--save", metavar="F.rrd", help="write that view to a file")
    changes = replay.add_argument_group("changes (NAME is a parameter, a topic, a field as in /topic.field, or push.x)")
    several: dict[str, Any] = {"action": "append", "default": []}
    changes.add_argument("--set", metavar="NAME=N", help="give it this value", **several)
    changes.add_argument("--add", metavar="NAME=N", help="add this to it", **several)
    changes.add_argument("--scale", metavar="NAME=N", help="multiply it by this", **several)
    changes.add_argument("--hold", metavar="NAME", help="keep the value that it had", **several)
    changes.add_argument("--delay", metavar="[NAME=]DURATION", help="make it late (default: every action)", **several)
    changes.add_argument("--policy", metavar="NAME", help="go on with another of the adapter's policies")
    changes.add_argument(
        "--before", metavar="DURATION", help="begin this long before the outcome (default: at the first lead)"
    )
    changes.add_argument("--for", dest="lasting", metavar="DURATION", help="end after this long (default: never)")
    programs = replay.add_argument_group("program re-run (ID may be a file; exits 1 if an output differs)")
    programs.add_argument("--program", metavar="NAME", help="one in backtrail.toml; several run as a graph", **several)
    programs.add_argument("--config", metavar="F", help="a robot.toml, for a recording's clock and message definitions")
    jobs.add_flags(replay)
    return replay
