"""Times `DecisionLog.log_step` beside FieldLoop's, in one process and run, with queues that are never full."""

from __future__ import annotations

import argparse
import operator
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import timeit
import uuid
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from measuring import HERE, peers

import backtrail

# Each round has a new queue of Backtrail's default size, and ends before it is full.
CAPACITY, STEPS = 8192, 8000
PLAIN = "log.log_step(episode, 1234, context, 180)"
PEER, OURS = "FieldLoop", "Backtrail"
TARGET = 0.5


def round_of(make: Callable[[], Any], statement: str, **names: object) -> Callable[[], float]:
    def ns_per_step() -> float:
        log = make()
        context = log.register_context("pick@v1+abc123abc123", "sha256:model-hash", "warehouse_pick_arm", "pick-can")
        known = {"log": log, "context": context, "episode": str(uuid.uuid4()), **names}
        seconds = timeit.timeit(statement, globals=known, number=STEPS)
        if log.dropped():
            raise SystemExit("A queue was full, so the timing is not of logging.")
        return seconds / STEPS * 1e9

    return ns_per_step


def compare(rounds: int) -> None:
    def ours(keywords: str = "", **names: object) -> Callable[[], float]:
        return round_of(lambda: backtrail.DecisionLog(None, capacity=CAPACITY), f"{PLAIN[:-1]}{keywords})", **names)

    action = [0.1 * joint for joint in range(7)]
    everything = ", action=action, confidence=0.9, pointers=pointers"
    cases = {
        PEER: round_of(lambda: import_module("fieldloop").Capture("bench", "robot-1", CAPACITY), PLAIN),
        OURS: ours(),
        "  with a list of 7 numbers": ours(", action=action", action=action),
        "  with that, a confidence and a pointer": ours(everything, action=action, pointers=["/data/wrist/1234.jpg"]),
        "  with a numpy array of 7": ours(", action=action", action=import_module("numpy").array(action, "float32")),
    }
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, run in cases.items():
            times[name].append(run())

    # Compared round by round, since a busy machine slows neighbouring rounds alike.
    shares = {name: statistics.median(map(operator.truediv, found, times[PEER])) for name, found in times.items()}
    print(f"Python {platform.python_version()} on {platform.machine()}, {rounds} rounds of {STEPS:,} steps")
    print(f"{'ns a step':42}{'median':>8}{'best':>8}{'of peer':>9}")
    for name, found in times.items():
        print(f"{name:42}{statistics.median(found):8.0f}{min(found):8.0f}{shares[name]:9.2f}")
    if shares[OURS] > TARGET:
        raise SystemExit(f"The target is at most {TARGET} of the peer.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--work", type=Path, default=HERE / ".work", help="where the peers are kept")
    parser.add_argument("--peer-python", default="python3.12")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        compare(options.rounds)
        return
    options.work.mkdir(parents=True, exist_ok=True)
    python = peers(options.work, options.peer_python) / "python"
    # Backtrail's one abi3 module loads in the peers' Python too. The packages beside it would not.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "backtrail").symlink_to(Path(backtrail.__file__).resolve().parent)
        command = [str(python), __file__, "--inside", f"--rounds={options.rounds}"]
        sys.exit(subprocess.run(command, env={**os.environ, "PYTHONPATH": folder}, check=False).returncode)


if __name__ == "__main__":
    main()
