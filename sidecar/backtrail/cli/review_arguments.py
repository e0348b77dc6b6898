"""The flags of the commands that review and calibrate."""

from __future__ import annotations

import re
from argparse import ArgumentParser
from collections.abc import Callable

_TIME = "-1.5s counts back from the outcome, and 95s on from the recording's start; or give a clock time"


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    review = command(
        "review",
        "give a verdict on an incident, or list those that wait for one",
        f"--json {remote}",
        "",
        "3fa9 --confirm",
        "3fa9 --topic /plan --at -1.5s --note 'cut the corner'",
        "3fa9 --outside --server amr-07:50051",
        "--import verdicts.csv",
    )
    review.add_argument("id", nargs="?", metavar="ID", help="an incident's id, or a unique start of it")
    verdict = review.add_argument_group("the verdict (one of these)")
    verdict.add_argument("--confirm", nargs="?", const=1, type=int, metavar="RANK", help="a lead is right (default: 1)")
    verdict.add_argument("--topic", metavar="T", help="the cause is on this topic, at --at")
    verdict.add_argument("--outside", action="store_true", help="the cause lies outside the software")
    verdict.add_argument("--exclude", action="store_true", help="it is no real failure")
    review.add_argument("--at", metavar="TIME", help=f"where the cause starts: {_TIME}")
    review.add_argument("--until", metavar="TIME", help="where it ends")
    review.add_argument("--note", metavar="TEXT", default="", help="why")
    review.add_argument("--reviewer", metavar="NAME", help="who (default: your login name)")
    review.add_argument("--import", dest="file", metavar="FILE", help="take many reviews from a CSV or JSON Lines file")

    note = command(
        "note", "write a note on an incident", f"id --json {remote}", "3fa9 'wet floor'", "3fa9 'swerves' --at -2s"
    )
    note.add_argument("text", metavar="TEXT", help="the note")
    note.add_argument("--at", metavar="TIME", help=f"the moment that it is about (default: the outcome): {_TIME}")
    note.add_argument("--author", metavar="NAME", help="who (default: your login name)")

    job = "turn scores into probabilities, and set the threshold for trust, from the reviews"
    calibrate = command("calibrate", job, "--json", "", "--embodiment amr --max-error 0.02 --out amr.json")
    calibrate.add_argument("--embodiment", metavar="X", help="only this robot type (default: each)")
    bound = "the share of trusted incidents that may be wrong (default: 0.05)"
    calibrate.add_argument("--max-error", metavar="E", type=float, default=0.05, help=bound)
    calibrate.add_argument("--plot", metavar="F", help=".html or .svg (default: calibration.html in the workspace)")
    calibrate.add_argument("--out", metavar="F", help="also write the calibration to a file, to pin it elsewhere")

    for timed in (review, note):
        timed.add_argument("--tz", metavar="ZONE", help="the zone of clock times that have none")
        # Before Python 3.14, argparse takes -1.5s for a flag.
        timed._negative_number_matcher = re.compile(r"-\.?\d")
