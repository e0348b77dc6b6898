"""The flags of the commands that can reach other services."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    examples: tuple[str, ...] = ("'why does amr-07 keep stalling, and what fixed it?'", "wet floor --no-model")
    ask = command("ask", "answer a question from the history", f"--json {remote}", *examples)
    ask.add_argument("question", nargs="+", metavar="QUESTION", help="in plain English")
    ask.add_argument("--no-model", action="store_true", help="only list the best matches, and send nothing anywhere")

    examples = ("", "--test", "ops --test --server amr-07:50051", "--retry")
    alerts = command("alerts", "show the outbox of alerts, send what is due, or test it", f"--json {remote}", *examples)
    alerts.add_argument("target", nargs="?", default="", metavar="NAME", help="one target of backtrail.toml")
    action = alerts.add_mutually_exclusive_group()
    action.add_argument("--test", action="store_true", help="send a test alert, which pages as a real one does")
    action.add_argument("--send", action="store_true", help="send what is due, as a running sidecar does by itself")
    action.add_argument("--retry", action="store_true", help="also send what was given up or waits for its next try")
