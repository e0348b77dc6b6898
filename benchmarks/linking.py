"""Times linking, bundles and a sweep, in CPU seconds, on made-up incidents that each have three leads."""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import backtrail
from backtrail.model import events
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Binding, Incident
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import Store

START_NS, SECOND_NS = 1_735_689_600 * 10**9, 10**9
RULES, ROBOTS, RUN = ("e_stop", "stall", "error", "goal_aborted"), 50, 8_000


def made(source: str, robot: int, count: int, first_s: float, every_s: float) -> list[Incident]:
    chance, found = random.Random(source), []
    for number in range(count):
        time_ns, rule = START_NS + round((first_s + number * every_s) * SECOND_NS), RULES[number % len(RULES)]
        lead = Binding(topic="/cmd_vel", time_ns=time_ns - SECOND_NS, end_ns=time_ns, reasons=["a reason " * 20])
        incident = Incident(id=f"{chance.getrandbits(80):020x}", bindings=[lead] * 3, window_ns=5 * SECOND_NS)
        incident.outcome.kind, incident.outcome.rule, incident.outcome.time_ns = rule, rule, time_ns
        incident.identity.robot_id, incident.origin.fingerprint = f"amr-{robot}", source
        incident.engine_status = contract.STATUS_NEEDS_REVIEW
        found.append(incident)
    return found


def save(store: Store, found: list[Incident]) -> None:
    recording, entries = Recording(fingerprint=found[0].origin.fingerprint), [(each, b"") for each in found]
    store.save_run(
        tenant="", recording=recording, config=Config(), incidents=entries, successes=[], rules=(), is_clip=False
    )


@contextmanager
def timed(what: str) -> Iterator[None]:
    started = time.process_time()
    yield
    print(f"| {what} | {time.process_time() - started:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=100_000)
    each = parser.parse_args().incidents // ROBOTS
    print("| job | CPU seconds |\n| --- | --- |")
    run = made("alone", 0, RUN, 0, 0.6)
    with timed(f"link {RUN:,} incidents of four rules, with no store"):
        events.link(run, [])
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs, file = Path(scratch, "ours"), Path(scratch, "theirs"), Path(scratch, "all.zip")
        with Store.open(ours, create=True) as store:
            for robot in range(ROBOTS):
                save(store, made(f"run-{robot}", robot, each, robot * each, 4))
            run = made("new", ROBOTS, RUN, each, 0.6)
            with timed(f"store and link them, among {each * ROBOTS:,} others"):
                save(store, run)
            with timed("store and link one more, in the middle of those"):
                save(store, made("live", ROBOTS, 1, each + 1000.3, 0))
        with Store.open(small := Path(scratch, "small"), create=True) as store:
            save(store, run)
        with timed(f"bundle --all, of {RUN:,} incidents with no clips"):
            backtrail.bundle(None, file, workspace=small)
        with timed("bundle --import"):
            backtrail.import_bundle(file, workspace=theirs)
        (theirs / "backtrail.toml").write_text('[retention]\ndelete_after = "1ms"\n')
        with timed("a sweep that deletes them all"):
            backtrail.sweep(workspace=theirs)


if __name__ == "__main__":
    main()
