"""The flags of `scan`, `gate` and `value`."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable

from backtrail.cli import jobs


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    job = "search the history for decisions that were one perturbation from failure"
    scan = command("scan", job, f"--json {remote}", "", "--budget 1000 --size 2", "--show")
    scan.add_argument("--policy", metavar="NAME", default="", help="only what this policy recorded")
    scan.add_argument("--budget", metavar="N", type=int, help="the most runs of physics (default: 300)")
    scan.add_argument("--size", metavar="X", type=float, help="a perturbation, in standard deviations (default: 1.5)")
    scan.add_argument("--for", dest="lasting", metavar="DURATION", help="how long one lasts (default: 300ms)")
    scan.add_argument("--horizon", metavar="DURATION", help="how soon a failure must follow (default: 1.5s)")
    scan.add_argument("--history", metavar="DURATION", help="how much to read, newest first (default: 30m)")

    job = "test a candidate policy against the one in use, and exit 1 to block it"
    examples = ("walk-2", "--export suite.zip", "walk-3 --suite 7c1e", "--show 7c1e --json")
    gate = command("gate", job, f"--json {remote}", *examples)
    gate.add_argument("candidate", nargs="?", default="", metavar="CANDIDATE", help="one of the adapter's policies")
    gate.add_argument(
        "--baseline", metavar="NAME", default="", help="the policy to beat (default: the adapter's first)"
    )
    gate.add_argument("--export", metavar="F.zip", help="write the suite, for retraining")
    gate.add_argument("--suite", metavar="ID", default="", help="use only the held-out cases of this earlier gate")
    test = gate.add_argument_group("the test")
    test.add_argument("--alpha", metavar="P", type=float, help="the greatest chance of a false pass (default: 0.05)")
    test.add_argument("--task-slack", metavar="X", type=float, help="the share of reward it may lose (default: 0.1)")
    suite = gate.add_argument_group("a new suite")
    suite.add_argument("--episodes", metavar="N", type=int, help="fresh episodes (default: 200)")
    suite.add_argument("--size", metavar="X", type=float, help="their largest perturbation, as in scan (default: 6)")
    suite.add_argument("--known", metavar="N", type=int, help="the most findings, and incidents (default: 100)")
    suite.add_argument("--seed", metavar="N", type=int, help="of the fresh episodes (default: from the two hashes)")

    job = "estimate what an incident's decisions were worth, as q_proxy_return"
    value = command("value", job, f"--json {remote}", "--distill", "3fa9", "--distill --policy walk-2 --rollouts 20000")
    value.add_argument("id", nargs="?", metavar="ID", help="an incident's id, or a unique start of it")
    making = value.add_argument_group("making the ensemble")
    making.add_argument("--distill", action="store_true", help="train it, and exit 1 if it fails against physics")
    making.add_argument("--policy", metavar="NAME", default="", help="whose (default: the adapter's first)")
    making.add_argument("--rollouts", metavar="N", type=int, help="of one second each (default: 6000)")
    making.add_argument("--seed", metavar="N", type=int, help="of the rollouts (default: 1)")

    for stored in (scan, gate):
        stored.add_argument(
            "--show", nargs="?", const="", metavar="ID", help="show a stored result (default: the latest)"
        )
        stored.add_argument("--all", action="store_true", help="list every row")
    for each in (scan, gate, value):
        each.add_argument("--embodiment", metavar="NAME", default="", help="the robot type, if several have adapters")
        jobs.add_flags(each)
