"""The flags of the commands that make training data."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable

_SLICE = "a slice's id, a unique start of it, or its manifest"


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    job = "build a slice of the confirmed and trusted (decision, outcome) pairs"
    curate = command(
        "curate", job, f"--json {remote}", "", "slice.toml --out slice.json", "--check 5be1", "--like 5be1"
    )
    given = curate.add_mutually_exclusive_group()
    given.add_argument("spec", nargs="?", metavar="SPEC", help="a TOML file (default: everything, a fifth held out)")
    given.add_argument("--like", metavar="SLICE", help=f"use the spec of an earlier slice: {_SLICE}")
    checking = "only say whether a slice (default: the latest) is outdated, and exit 1 if so"
    given.add_argument("--check", nargs="?", const="", metavar="SLICE", help=checking)
    curate.add_argument("--out", metavar="F", help="also write the manifest here")
    curate.add_argument("--all", action="store_true", help="list every pair, and everything that is left out")

    job = "write a slice as LeRobot v3 data sets, or as Parquet"
    export = command(
        "export", job, f"--json {remote}", "--out dataset", "5be1 --out frames --format parquet --no-video"
    )
    export.add_argument("slice", nargs="?", default="", metavar="SLICE", help=f"{_SLICE} (default: the latest)")
    export.add_argument("--out", required=True, metavar="DIR", help="a new folder, which gets `train` and `eval`")
    export.add_argument("--format", default="lerobot", metavar="NAME", help="lerobot (the default) or parquet")
    declared = "what to export (default: robot.toml here if it says, else the config that each run had)"
    export.add_argument("--config", metavar="F", help=declared)
    export.add_argument("--no-video", dest="video", action="store_false", help="leave the cameras out")
    export.add_argument("--allow-outdated", action="store_true", help="export a slice that reviews have outdated")
    export.add_argument("--skip-missing", action="store_true", help="leave out the pairs whose source is gone")

    job = "choose the clips and step payloads worth pulling within a budget"
    examples = ("--max-bytes 500MB", "--max-requests 20 --pulled pulled.txt --out tonight.txt")
    uploads = command("uploads", job, f"--json {remote}", *examples)
    uploads.add_argument("--max-bytes", metavar="SIZE", help="the budget, such as 500MB")
    uploads.add_argument("--max-requests", metavar="N", type=int, help="the budget in payloads")
    always = "a kind that is always pulled; repeat it for more (default: collision, e_stop and failsafe)"
    uploads.add_argument("--safety", metavar="KIND", action="append", default=[], help=always)
    uploads.add_argument("--low-confidence", metavar="X", type=float, help="want the steps under this (default: 0.3)")
    uploads.add_argument("--assumed-bytes", metavar="SIZE", help="for a payload that is not a file here (default: 1MB)")
    uploads.add_argument("--pulled", metavar="F", help="pass over the locations in this file, one a line")
    uploads.add_argument("--out", metavar="F", help="write the chosen locations to a file, one a line")
    uploads.add_argument("--all", action="store_true", help="list every payload")
