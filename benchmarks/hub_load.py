"""A fleet sends its backlog to a hub that is killed again and again. Then it counts, and times the hub's answers.

Each robot is a real workspace with its own outbox and token. Its incidents are copies of the demo's, with their
excerpts, over 30 days; a tenth come 2 s after another, and so are linked under it.
Without --database the hub uses SQLite.
"""

from __future__ import annotations

import argparse
import hashlib
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from find_causes import print_table
from history import START_NS, moved, timed
from measuring import ENVIRONMENT
from sqlalchemy import func, select

import backtrail
from backtrail.api.hub_client import HubLine
from backtrail.model.errors import UnavailableError, WorkspaceError
from backtrail.model.hub_settings import Hub
from backtrail.model.toml_values import Secret
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.hub_pb2 import Health
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import Store, indexing, tables
from backtrail.workbench.access import tokens
from backtrail.workbench.fleet.syncing import Outbox
from live import memory_mb

TENANT, HOURS, AT_ONCE, ROUNDS = "default", 30 * 24, 24, 5
Model = tuple[contract.Incident, bytes]


def models(scratch: Path) -> list[Model]:
    demo = Path(backtrail.__file__).parent / "demo_data"
    backtrail.attribute(demo / "history", config=demo / "robot.toml", workspace=scratch)
    with Store.open(scratch, create=False) as store:
        return [(each, store.excerpt(each).SerializeToString()) for each in store.incidents() if not each.linked]


def fill(folder: Path, number: int, incidents: int, found: list[Model]) -> None:
    rng, robot_id, length_ns = random.Random(number), folder.name, HOURS * 3600 * 10**9
    text = f'robot_id = "{robot_id}"\nsite = "site-{number % 10}"\n'
    origin = contract.Origin(fingerprint=f"{rng.getrandbits(128):032x}", start_ns=START_NS, config_id=robot_id)
    recording = Recording(path="live", format="live", fingerprint=origin.fingerprint, robot_id=robot_id)
    recording.start_ns, recording.end_ns, recording.duration_ns = START_NS, START_NS + length_ns, length_ns
    made, time_ns = [], START_NS
    for place, (model, excerpt) in enumerate(rng.choices(found, k=incidents), 1):
        follows = place % 10 == 0
        time_ns = time_ns + 2 * 10**9 if follows else START_NS + rng.randrange(length_ns - 10**10)
        incident = moved(model, time_ns, rng)
        incident.identity.CopyFrom(contract.Identity(tenant_id=TENANT, robot_id=robot_id, site=f"site-{number % 10}"))
        incident.origin.CopyFrom(origin)
        incident.recording = "live"
        if follows:
            incident.outcome.kind = incident.outcome.rule = "failsafe"
        made.append((incident, excerpt))
    with Store.open(folder, create=True) as store:
        config = Config(id=robot_id, text=text)
        store.save_run(
            tenant=TENANT, recording=recording, config=config, incidents=made, successes=[], rules=(), is_clip=False
        )
        store.add_review(made[0][0], contract.Review(verdict=contract.STATUS_CONFIRMED, outside_software=True))
        store.add_note(made[-1][0], contract.Note(text=f"seen on {robot_id}"))


def contents(folder: Path) -> Counter[object]:
    """Each incident with its status, link and excerpt, each review and note, and each recording's hours."""
    found, columns = Counter[object](), tables.incidents.c
    with Store.open(folder, create=False) as store, store.database.reading() as connection:
        query = select(columns.id, columns.status, columns.linked_to, columns.excerpt)
        for *row, excerpt in connection.execute(query.execution_options(yield_per=500)):
            found[(*row, hashlib.sha256(excerpt).digest())] += 1
        for table in (tables.reviews, tables.notes):
            found.update((table.name, body) for body in connection.scalars(select(table.c.body)))
        runs = tables.recordings.c
        found.update(map(tuple, connection.execute(select(runs.fingerprint, runs.duration_ns))))
    return found


class HubProcess:
    def __init__(self, folder: Path) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self._folder = folder
        self.start()

    def start(self) -> None:
        doors = [f"--grpc={self.address}", "--http=127.0.0.1:0", "--foxglove=127.0.0.1:0"]
        command = [sys.executable, "-m", "backtrail", "hub", "--workspace", str(self._folder), *doors]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)
        if not (self.process.stdout and self.process.stdout.readline()):
            raise SystemExit("The hub did not start.")

    def end(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.communicate()


def send(folder: Path, address: str) -> int:
    """Returns how many calls failed."""
    with Store.open(folder, create=False) as store:
        outbox = Outbox(store, folder, folder.name, TENANT)
        for failures in range(10_000):
            line = HubLine(Hub(address=address, token=Secret(file=folder / "token")))
            try:
                if refused := outbox.drain(line, lambda: Health(version="0", topics=40)).refused:
                    raise SystemExit(f"The hub refused {refused}")
                return failures
            except (UnavailableError, WorkspaceError):
                time.sleep(random.uniform(0.25, 0.5))
            finally:
                line.close()
    raise SystemExit(f"{folder.name} never reached the hub.")


def send_all(robots: list[Path], hub: HubProcess, kills: int) -> tuple[int, float]:
    """How many calls failed, and how long the hub was down."""
    failures, down_s, kill_at = 0, 0.0, {len(robots) * n // (kills + 1) for n in range(1, kills + 1)}
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for number, failed in enumerate(pool.map(lambda folder: send(folder, hub.address), robots)):
            failures += failed
            if number in kill_at:
                killed = time.perf_counter()
                hub.end(signal.SIGKILL)
                hub.start()
                down_s += time.perf_counter() - killed
    return failures, down_s


def time_answers(client: backtrail.Client, robot_id: str) -> None:
    one = client.list_incidents(robot=robot_id, limit=1)[0].id
    calls: dict[str, Callable[[backtrail.Client], object]] = {
        "`list --limit 100`": lambda client: client.list_incidents(limit=100),
        "`list --robot`": lambda client: client.list_incidents(robot=robot_id),
        "`list`, with a status that none has": lambda client: client.list_incidents(status="excluded"),
        "`show`": lambda client: (client.get(one), client.excerpt(one)),
        "`note`": lambda client: client.note(one, "a loose cable"),
        "`similar`": lambda client: client.similar(one),
        "`ask --no-model`": lambda client: client.ask("where was a cable loose?", no_model=True),
        "`stats`": lambda client: client.stats(),
        "`stats --robot`": lambda client: client.stats(robot=robot_id),
        "`robots`": lambda client: client.robots(),
    }
    times = {name: [timed(call, client) for _ in range(ROUNDS)] for name, call in calls.items()}
    print_table(["seconds", "median", "slowest"], [[name, statistics.median(t), max(t)] for name, t in times.items()])


def run(work: Path, count: int, incidents: int, kills: int, database: str) -> None:
    folder, robots = work / "hub", [work / f"amr-{number:04}" for number in range(count)]
    folder.mkdir()
    (work / "database").write_text(database)
    (folder / "backtrail.toml").write_text('[hub]\ndatabase.file = "../database"\n' if database else "")
    found, wanted = models(work / "models"), Counter[object]()
    for number, robot in enumerate(robots):
        fill(robot, number, incidents // count, found)
        wanted.update(contents(robot))
        (robot / "token").write_text(
            tokens.create("robot", tenant=TENANT, robot_id=robot.name, workspace=folder).secret
        )
    reviewer, hub = tokens.create("reviewer", tenant=TENANT, workspace=folder).secret, HubProcess(folder)
    try:
        started = time.perf_counter()
        failures, down_s = send_all(robots, hub, kills)
        took_s, peak_mb = time.perf_counter() - started, memory_mb(hub.process.pid, "VmHWM")
        with Store.open(folder, create=False) as store:
            while indexing.lag(store.database) > 0:
                time.sleep(0.2)
            indexed_s, gigabytes = time.perf_counter() - started - took_s, store.database.size_bytes() / 1e9
            with store.database.reading() as connection:
                stored = connection.scalar(select(func.count()).select_from(tables.incidents)) or 0
        got = contents(folder)
        lost, doubled = (wanted - got).total(), (got - wanted).total()
        print(f"{count:,} robots sent {stored:,} incidents in {took_s:.0f} s: {stored / took_s:,.0f} a second.")
        print(f"The hub was killed {kills} times and was down for {down_s:.0f} s of those; {failures:,} calls failed.")
        print(
            f"It took {peak_mb:.0f} MB of memory and {gigabytes:.1f} GB of disk; it indexed for {indexed_s:.0f} s more."
        )
        print(f"Lost: {lost}. Doubled or changed: {doubled}.", flush=True)
        if lost or doubled:
            raise SystemExit(1)
        with backtrail.Client(hub.address, token=reviewer, timeout_s=600) as client:
            time_answers(client, robots[0].name)
    finally:
        hub.end(signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--incidents", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--database", default="", metavar="URL", help="an empty PostgreSQL database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        run(Path(work), options.robots, options.incidents, options.kills, options.database)


if __name__ == "__main__":
    main()
