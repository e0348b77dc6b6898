"""Which function runs each command. Its module is imported only then."""

from __future__ import annotations

from argparse import Namespace
from contextlib import nullcontext
from importlib import import_module
from typing import NamedTuple

from backtrail.cli.exit_codes import DONE
from backtrail.cli.remote import client_of, is_remote


class Runner(NamedTuple):
    """The function takes the options, and returns the exit code, or None for 0."""

    module: str
    function: str = ""
    """By default, the command's name."""
    takes_client: bool = False
    """It also takes a `Client`, or None without --server."""


def _asking(module: str, function: str = "") -> Runner:
    return Runner(module, function, takes_client=True)


GROUPS = {
    "from recordings": {
        "demo": Runner("demo"),
        "init": Runner("setting_up"),
        "doctor": Runner("attributing"),
        "attribute": Runner("attributing"),
        "baseline": Runner("attributing"),
    },
    "look at an incident": {
        "list": Runner("browsing", "list_incidents"),
        "show": Runner("browsing"),
        "view": Runner("viewing"),
        "clip": Runner("browsing"),
        "bundle": _asking("bundling"),
        "extension": Runner("setting_up"),
    },
    "review and remember": {
        "review": _asking("reviewing"),
        "note": _asking("reviewing"),
        "resolve": _asking("remembering"),
        "calibrate": Runner("calibrating"),
        "similar": _asking("remembering"),
        "stats": _asking("remembering"),
        "ask": _asking("asking"),
    },
    "training data": {"curate": _asking("training"), "export": _asking("training"), "uploads": _asking("training")},
    "replay": {
        "replay": Runner("replaying"),
        "scan": Runner("trials"),
        "gate": Runner("trials"),
        "value": Runner("valuing"),
        "jobs": Runner("jobs"),
    },
    "beside a live robot": {
        "serve": Runner("serving"),
        "save": Runner("live"),
        "status": Runner("live"),
        "alerts": _asking("alerting"),
        "disk": _asking("retention"),
    },
    "a fleet": {
        "hub": Runner("serving", "serve"),
        "token": _asking("tokens", "run"),
        "robots": _asking("fleet"),
        "sync": Runner("fleet"),
    },
}


def run(options: Namespace) -> int:
    runner = next(group[options.command] for group in GROUPS.values() if options.command in group)
    function = getattr(import_module(f"backtrail.cli.{runner.module}"), runner.function or options.command)
    if not runner.takes_client:
        return function(options) or DONE
    with client_of(options) if is_remote(options) else nullcontext() as client:
        return function(options, client) or DONE
