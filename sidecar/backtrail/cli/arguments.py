"""The commands, their flags and their help."""

from __future__ import annotations

import argparse
import textwrap
from collections.abc import Iterator
from typing import Any

from backtrail.cli import (
    bundling,
    fleet,
    jobs,
    memory_arguments,
    outbound_arguments,
    replay_arguments,
    retention,
    review_arguments,
    tokens,
    training_arguments,
    trial_arguments,
)
from backtrail.cli.commands import GROUPS

_OVERVIEW = """
    examples:
      backtrail demo                        see the whole loop on bundled data
      backtrail attribute run.mcap          find the failures, with an inferred config
      backtrail init run.mcap               write that config to robot.toml, to edit
      backtrail serve                       run beside a live robot, and clip each failure

    exit codes:
      0 done, incidents or not              2 wrong usage or unusable input
      1 a check found a problem             3 done, but part of the input was lost
"""
_RECORDINGS = "an MCAP, ROS 1 bag, ULog, CSV or JSON Lines file, a rosbag2 or LeRobot folder, or a folder of these"
_REMOTE = "--server --token-file --tls-ca"
_GRPC = "127.0.0.1:50051"
_FLAGS: dict[str, dict[str, Any]] = {
    "recordings": {"nargs": "+", "metavar": "RECORDING", "help": _RECORDINGS},
    "id": {"metavar": "ID", "help": "an incident's id, or a unique start of it"},
    "--config": {"metavar": "F", "help": "what the topics mean (default: robot.toml here, if there is one)"},
    "--baseline": {"metavar": "F", "help": "pin a baseline: a file, an id, or none (default: keep learning)"},
    "--calibration": {"metavar": "F", "help": "pin a calibration: a file, or none (default: the workspace's)"},
    "--server": {"metavar": "URL", "help": f"a sidecar or hub, as in {_GRPC}; grpcs://HOST:PORT for TLS"},
    "--token-file": {"metavar": "F", "help": "a file that holds the token (default: $BACKTRAIL_TOKEN)"},
    "--tls-ca": {"metavar": "F", "help": "the server's certificate, or its authority's"},
    "--json": {"action": "store_true", "help": "print one JSON object a line"},
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from backtrail import _core

        print(f"backtrail {_core.VERSION}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    about = "Finds the failures in robot recordings, and ranks the decisions that led to them."
    root = argparse.ArgumentParser("backtrail", description=about, **layout)
    root.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="print the version")
    workspace = "where incidents are kept (default: $BACKTRAIL_WORKSPACE, else .backtrail)"
    root.add_argument("--workspace", metavar="DIR", help=workspace)
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True, help="one of those below")
    jobs_of: dict[str, str] = {}

    def command(name: str, job: str, shared: str, *examples: str) -> argparse.ArgumentParser:
        epilog = "\n  backtrail ".join(["examples:", *(f"{name} {example}".strip() for example in examples)])
        jobs_of[name] = job
        added = commands.add_parser(name, description=f"{job[0].upper()}{job[1:]}.", epilog=epilog, **layout)
        for flag in shared.split():
            added.add_argument(flag, **_FLAGS[flag])
        # Accepted everywhere, before or after the command, so that a script can always pass it.
        shown = argparse.SUPPRESS if name in ("init", "doctor", "extension", "save", "status") else workspace
        added.add_argument("--workspace", metavar="DIR", default=argparse.SUPPRESS, help=shown)
        return added

    demo = command("demo", "run the whole loop on bundled recordings", "", "", "--view", "--live", "--workspace try-it")
    demo.add_argument("--view", action="store_true", help="then open today's collision in Rerun")
    demo.add_argument("--live", action="store_true", help="play it as a live robot, with the sidecar beside it")
    demo.add_argument("--replay", action="store_true", help="replay, scan and gate two simulated robots, in MuJoCo")
    demo.add_argument("--speed", metavar="N", type=float, help="with --live: 1 to 100 times real time (default: 4)")

    examples = ("run.mcap", "--bridge ws://127.0.0.1:8765", "--from missiondebug.yaml", "run.mcap --out -")
    init = command("init", "write a robot.toml", "", *examples)
    init.add_argument("recording", nargs="?", metavar="RECORDING", help="guess from its topics and types")
    init.add_argument("--from", dest="from_file", metavar="FILE", help="convert a MissionDebug YAML config")
    init.add_argument("--out", metavar="F", default="robot.toml", help="where to write; - prints (default: robot.toml)")
    init.add_argument("--force", action="store_true", help="replace the file if it exists")
    live = init.add_argument_group("from a live robot")
    live.add_argument(
        "--bridge", metavar="URL", help="measure the topics of this Foxglove bridge, and ask what to keep"
    )
    live.add_argument("--ros2", action="store_true", help="the same for ROS 2 itself, through rclpy")
    live.add_argument("--listen", metavar="DURATION", help="how long to measure (default: 5s)")
    live.add_argument("--yes", "-y", action="store_true", help="ask nothing, and leave heavy topics out")

    job = "check recordings, and that a config fits them"
    command("doctor", job, "recordings --config --json", "run.mcap", "logs/ --config amr.toml --json")

    attribute = command(
        "attribute",
        "find each failure and rank the decisions before it",
        "recordings --config --baseline --calibration --json",
        "run.mcap --report report.html",
        "logs/ --config new-rule.toml --no-store",
        "run.mcap --at 95s --kind collision",
        "run.mcap --at '2026-03-02 02:14:07' --tz Europe/Berlin",
        "bag/ --at 02:14 --tz Europe/Berlin --within 10m --view",
        "logs/ --outcomes tickets.csv --out incidents.jsonl",
        "s3://fleet-logs/2026/ --workers 8",
    )
    attribute.add_argument("--out", metavar="F", help="write the incidents to a JSON Lines file")
    attribute.add_argument("--report", metavar="F", help="write a report: .html or .md")
    attribute.add_argument("--no-store", dest="store", action="store_false", help="leave the workspace alone")
    attribute.add_argument("--view", action="store_true", help="then open the first incident in Rerun")
    jobs.add_flags(attribute, "in one process")
    outside = attribute.add_argument_group("outcomes from outside the recording")
    outside.add_argument("--outcomes", metavar="F", help="a CSV or JSON Lines file of times and kinds")
    outside.add_argument(
        "--at",
        metavar="TIME",
        action="append",
        default=[],
        help="an offset, or a clock time with its zone; may be repeated",
    )
    outside.add_argument(
        "--within", metavar="DURATION", help="--at is rough: suggest the moments this near it that look like a failure"
    )
    outside.add_argument("--kind", help="what happened at --at (default: failure)")
    outside.add_argument("--tz", metavar="ZONE", help="the zone to show times in, and of clock times that have none")
    outside.add_argument(
        "--window", metavar="DURATION", help="how far back to look (default: that kind's rule's, else 5s)"
    )
    outside.add_argument("--episode", metavar="N", help="which episode of a LeRobot data set")

    listing = command(
        "list",
        "list the stored incidents",
        f"--json {_REMOTE}",
        "",
        "--kind collision --status needs_review",
        "--limit 1 --json",
    )
    listing.add_argument("--kind", help="only this outcome kind")
    listing.add_argument("--status", help="only trusted, needs_review, unattributed, confirmed or excluded")
    listing.add_argument("--robot", metavar="ID", help="only this robot_id")
    listing.add_argument("--recording", metavar="TEXT", help="only recordings whose path has this text")
    listing.add_argument("--limit", metavar="N", type=int, help="only the newest N (default: 200; with --json, all)")

    command(
        "show",
        "show one incident with all its leads",
        f"id --json {_REMOTE}",
        "3fa9",
        "3fa9 --json --server amr-07:50051",
    )

    clip = command(
        "clip", "cut the window around an incident into an MCAP file", f"id {_REMOTE}", "3fa9 --out bump.mcap"
    )
    clip.add_argument("--out", metavar="F.mcap", required=True, help="where to write")
    clip.add_argument("--group", action="store_true", help="on a hub: with its group's clips, on one timeline")
    clip.add_argument("--recording", metavar="PATH", help="where the recording is now, if it has moved")

    bundling.add(command, _REMOTE)
    jobs.add(command, _REMOTE)
    retention.add(command, _REMOTE)
    review_arguments.add(command, _REMOTE)
    memory_arguments.add(command, _REMOTE, listing)
    outbound_arguments.add(command, _REMOTE)
    training_arguments.add(command, _REMOTE)
    tokens.add(command, _REMOTE)
    replay_arguments.add(command, _REMOTE)
    trial_arguments.add(command, _REMOTE)

    extension = command("extension", "install the panel for Foxglove and Lichtblick", "", "", "--out backtrail.foxe")
    extension.add_argument("--out", metavar="F.foxe", help="write it to this file instead, with its layout beside it")
    baseline = command(
        "baseline", "list the baselines, or write one to a file", "--json", "", "9c2e --out amr.baseline"
    )
    baseline.add_argument("id", nargs="?", metavar="ID", help="any version's id, or a unique start of it")
    baseline.add_argument("--out", metavar="F", help="write it, for --baseline")

    view = command("view", "open an incident in Rerun", f"id {_REMOTE}", "3fa9", "3fa9 --save bump.rrd")
    view.add_argument("--save", metavar="F.rrd", help="write it with its layout to a file, and open nothing")
    view.add_argument("--group", action="store_true", help="on a hub: with its group's clips, on one timeline")
    view.add_argument("--recording", metavar="PATH", help="where the recording is now, if it has moved")

    serve = command(
        "serve",
        "run the sidecar beside a live robot",
        "--config --baseline --calibration",
        "--bridge ws://127.0.0.1:8765",
        "--grpc 0.0.0.0:50051 --token-file token --tls-cert cert.pem --tls-key key.pem",
    )
    source = serve.add_mutually_exclusive_group()
    source.add_argument("--bridge", metavar="URL", help="the robot's Foxglove bridge (default: the config's)")
    source.add_argument("--ros2", action="store_true", help="subscribe to ROS 2 through rclpy, with no bridge")
    rerun: dict[str, Any] = {"metavar": "H:P", "nargs": "?", "const": "127.0.0.1:9876"}
    serve.add_argument("--rerun", help=f"also stream to Rerun, on loopback (default: {rerun['const']})", **rerun)
    hub = command(
        "hub",
        "run the same service over a fleet's incidents",
        "",
        "--grpc 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem",
    )
    hub.set_defaults(config=None, baseline=None, calibration=None, bridge=None, ros2=False, rerun=None)
    for listener in (serve, hub):
        _add_doors(listener)
    fleet.add(command, _REMOTE)

    save = command("save", "ask the running sidecar for a clip now", f"--json {_REMOTE}", "", "--label 'odd wobble'")
    save.add_argument("--label", metavar="TEXT", default="", help="what happened")
    status = command("status", "show the running sidecar's topics and problems", f"--json {_REMOTE}", "", "--json")
    for asking in (save, status):
        asking.set_defaults(server=_GRPC)
    root.epilog = "\n".join([*_listed(jobs_of), textwrap.dedent(_OVERVIEW).strip()])
    return root


def _listed(jobs_of: dict[str, str]) -> Iterator[str]:
    for title, names in GROUPS.items():
        yield f"{title}:"
        yield from (f"  {name:<11}{jobs_of[name]}" for name in names)
        yield ""


def _add_doors(command: argparse.ArgumentParser) -> None:
    for flag, default in (("--grpc", _GRPC), ("--foxglove", "127.0.0.1:8766"), ("--http", "127.0.0.1:8767")):
        command.add_argument(flag, metavar="H:P", default=default, help=f"port 0 takes any (default: {default})")
    access = command.add_argument_group("access (any address but loopback needs a token)")
    access.add_argument("--token-file", **_FLAGS["--token-file"])
    access.add_argument("--tls-cert", metavar="F", help="a PEM certificate, for all three ports")
    access.add_argument("--tls-key", metavar="F", help="its private key")
    several: dict[str, Any] = {"action": "append", "default": []}
    access.add_argument("--allow-origin", metavar="URL", help="also let this site's pages call", **several)
    access.add_argument("--allow-folder", metavar="DIR", help="also let callers read recordings here", **several)
    access.add_argument("--allow-export", metavar="DIR", help="also let callers write exports here", **several)
