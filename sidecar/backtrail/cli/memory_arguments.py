"""The flags of the commands that resolve incidents, and look back over them."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable

_STATES = "open, investigating, resolved, duplicate or wont_fix"
_CLASSES = (
    "perception, localisation, planning, control, manipulation, configuration, hardware, network, environment or "
    "operator"
)
_TIME = "a date, a date and time, or a time ago such as 7d"
_PATTERN = "only this pattern, by its id or a unique start of it"


def add(command: Callable[..., ArgumentParser], remote: str, listing: ArgumentParser) -> None:
    listing.add_argument("--site", help="only this site")
    listing.add_argument("--resolution", metavar="STATE", help=f"only {_STATES}")
    listing.add_argument("--class", dest="failure_class", metavar="CLASS", help="only this failure class")
    listing.add_argument("--pattern", metavar="ID", help=_PATTERN)

    resolve = command(
        "resolve",
        "record what caused an incident, and what fixed it",
        f"id --json {remote}",
        "3fa9 --state investigating --ticket https://tracker.example/NAV-142",
        "3fa9 --cause 'glass wall' --fix 'added it to the map' --class perception",
        "3fa9 --fix 'lower max_vel_x' --fixed-in nav-2.4",
        "77c0 --duplicate-of 3fa9",
    )
    resolve.add_argument("--state", help=f"{_STATES} (default: resolved with --fix, else as it was)")
    resolve.add_argument("--cause", metavar="TEXT", help="why it happened")
    resolve.add_argument("--fix", metavar="TEXT", help="what was done")
    resolve.add_argument("--ticket", metavar="LINK", help="a link, or a ticket's name")
    resolve.add_argument("--class", dest="failure_class", metavar="CLASS", help=_CLASSES)
    resolve.add_argument("--duplicate-of", metavar="ID", help="the incident that this one repeats")
    resolve.add_argument("--fixed-at", metavar="TIME", help=f"when the fix reached the robots (default: now): {_TIME}")
    resolve.add_argument("--fixed-in", metavar="VERSION", help="the first policy version that has the fix")
    resolve.add_argument("--author", metavar="NAME", help="who (default: your login name)")

    similar = command(
        "similar",
        "find the incidents most like one, and how they were resolved",
        f"--json {remote}",
        "3fa9",
        "3fa9 --site hamburg --limit 3 --json",
        "--text 'glass wall'",
    )
    similar.add_argument("id", nargs="?", metavar="ID", help="an incident's id, or a unique start of it")
    similar.add_argument("--text", metavar="WORDS", help="search by words instead")
    similar.add_argument("--limit", metavar="N", type=int, help="how many, up to 100 (default: 5; with --json, 10)")

    stats = command(
        "stats",
        "show failure rates, recurring patterns and time to resolve",
        f"--json {remote}",
        "",
        "--since 30d --site hamburg --report stats.html",
        "--compare nav-2.3 nav-2.4",
        "--pattern 5d1c",
    )
    stats.add_argument("--report", metavar="F.html", help="write a page with charts")
    versions = "two policy versions (default: the last two)"
    stats.add_argument("--compare", nargs=2, metavar=("BEFORE", "AFTER"), help=versions)
    stats.add_argument("--top", metavar="N", type=int, default=10, help="how many patterns, up to 50 (default: 10)")
    stats.add_argument("--pattern", metavar="ID", help=_PATTERN)

    for narrowed in (similar, stats):
        narrowed.add_argument("--since", metavar="TIME", help=f"from then on: {_TIME}")
        narrowed.add_argument("--until", metavar="TIME", help="up to then, and not including it")
        narrowed.add_argument("--robot", metavar="ID", help="only this robot_id")
        narrowed.add_argument("--site", help="only this site")
        narrowed.add_argument("--kind", help="only this outcome kind")
    for timed in (resolve, similar, stats):
        timed.add_argument("--tz", metavar="ZONE", help="the zone of clock times that have none")
