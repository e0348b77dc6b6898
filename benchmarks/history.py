"""Times a running sidecar's answers over a large history: 50 robots at 5 sites, for a year, on 12 policy versions.

Its incidents are copies of those found in a simulated world, with their whole excerpts, so 100,000 take 2 GB.
"""

from __future__ import annotations

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from causes.worlds import WORLDS
from find_causes import RUNS, made, print_table
from measuring import ENVIRONMENT, HERE

import backtrail
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import ResolveRequest
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import Store
from backtrail.workbench import indexing
from backtrail.workbench.history import resolving
from live import cpu_s, memory_mb

ROBOTS, SITES, VERSIONS, ROUNDS = 50, 5, 12, 5
START_NS, YEAR_NS = 1_735_689_600 * 10**9, 365 * 86_400 * 10**9
RESOLVED_SHARE = 0.01


def moved(model: Incident, time_ns: int, rng: random.Random) -> Incident:
    incident = Incident.FromString(model.SerializeToString())
    shift_ns = time_ns - model.outcome.time_ns
    incident.id, incident.outcome.time_ns = f"{rng.getrandbits(80):020x}", time_ns
    for spans in (incident.bindings, incident.chain):
        for span in spans:
            span.time_ns, span.end_ns = span.time_ns + shift_ns, span.end_ns + shift_ns
    x, y = (12, 7) if rng.random() < 0.2 else (rng.uniform(0, 200), rng.uniform(0, 100))
    incident.position.CopyFrom(contract.Position(x=rng.gauss(x, 0.5), y=rng.gauss(y, 0.5), frame="map"))
    return incident


def fill(workspace: Path, world: Path, incidents: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        backtrail.attribute(world / "runs", config=world / "robot.toml", workspace=scratch)
        with Store.open(Path(scratch), create=False) as store:
            models = [(each, store.excerpt(each).SerializeToString()) for each in store.incidents()]
    rng, shift_ns, ids = random.Random(1), YEAR_NS * ROBOTS // runs, []
    counts = [0] * runs
    for run in rng.choices(range(runs), [rng.random() < 0.7 for _ in counts], k=incidents):
        counts[run] += 1
    with Store.open(workspace, create=True) as store:
        for run, count in enumerate(counts):
            start_ns, length_ns = START_NS + run // ROBOTS * shift_ns, shift_ns // 2
            names = {"robot_id": f"amr-{run % ROBOTS:02}", "site": f"site-{run % SITES}"}
            names["policy_version"] = f"v{run * VERSIONS // runs}"
            text = "".join(f'{key} = "{value}"\n' for key, value in names.items())
            recording = Recording(path=f"/runs/{run}.mcap", fingerprint=f"{rng.getrandbits(128):032x}")
            recording.start_ns, recording.end_ns, recording.duration_ns = start_ns, start_ns + length_ns, length_ns
            recording.robot_id, found = names["robot_id"], []
            for number, (model, excerpt) in enumerate(rng.choices(models, k=count), 1):
                incident = moved(model, start_ns + length_ns * number // count, rng)
                incident.identity.MergeFrom(contract.Identity(**names))
                incident.origin.MergeFrom(contract.Origin(fingerprint=recording.fingerprint, start_ns=start_ns))
                incident.recording, incident.origin.config_id = recording.path, text
                found.append((incident, excerpt))
                ids.append(incident.id)
            config = Config(id=text, text=text)
            store.save_run(
                tenant="default",
                recording=recording,
                config=config,
                incidents=found,
                successes=[],
                rules=(),
                is_clip=False,
            )
        for incident_id in rng.sample(ids, round(RESOLVED_SHARE * incidents)):
            version = "v7" if store.incident(incident_id).identity.policy_version == "v6" else "v6"
            resolving.add_resolution(store, ResolveRequest(id=incident_id, fix="a guard rail", fixed_in=version))
        # `attribute` ends with this too.
        started = time.process_time()
        indexing.catch_up(store)
        print(f"Indexing took {(time.process_time() - started) / incidents * 1e6:.0f} µs of CPU an incident.")


@contextmanager
def serving(workspace: Path) -> Iterator[tuple[backtrail.Client, int]]:
    doors = [f"--{door}=127.0.0.1:0" for door in ("grpc", "foxglove", "http")]
    command = [sys.executable, "-m", "backtrail", "serve", "--workspace", str(workspace), *doors]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT, cwd=workspace) as process:
        try:
            address = next(line.split()[1] for line in process.stdout or () if line.startswith("grpc:"))
            with backtrail.Client(address) as client:
                yield client, process.pid
        finally:
            process.terminate()


def timed(call: Callable[[backtrail.Client], object], client: backtrail.Client) -> float:
    started = time.perf_counter()
    call(client)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=10_000, help="how many recordings hold them")
    parser.add_argument("--work", type=Path, default=HERE / ".work", help="where the world and the history are kept")
    options = parser.parse_args()
    workspace = options.work.absolute() / f"history-{options.incidents}-{options.runs}"
    if not (workspace / "whole").exists():
        print(f"Writing {workspace}, which takes a few minutes.", file=sys.stderr)
        fill(workspace, made(options.work / "causes", WORLDS["aisle"], RUNS, 1), options.incidents, options.runs)
        (workspace / "whole").touch()
    one = backtrail.list_incidents(workspace=workspace, robot="amr-07", limit=1)[0].id
    calls: dict[str, Callable[[backtrail.Client], object]] = {
        "`list --limit 100`": lambda client: client.list_incidents(limit=100),
        "`list`, with a status that none has": lambda client: client.list_incidents(status="excluded"),
        "`list`, with a kind that none has": lambda client: client.list_incidents(kind="stall"),
        "`list`, with a resolution that none has": lambda client: client.list_incidents(resolution="wont_fix"),
        "`show`": lambda client: (client.get(one), client.excerpt(one), client.recurrence(one)),
        "`similar`": lambda client: client.similar(one),
        "`similar --text`": lambda client: client.similar(text="why does amr-07 hit things when its pose freezes"),
        "`stats`": lambda client: client.stats(),
        "`stats --site --since`": lambda client: client.stats(site="site-1", since="2025-07-01"),
    }
    rows = []
    for name, call in calls.items():
        with serving(workspace) as (client, pid):
            idle_mb, first = memory_mb(pid, "VmHWM"), timed(call, client)
            # A reported outcome is stored by the time that it returns.
            cpu_before_s = cpu_s(pid)
            later = [timed(call, client) for _ in range(ROUNDS) if client.report("collision")]
            cost = ((cpu_s(pid) - cpu_before_s) / ROUNDS, round(memory_mb(pid, "VmHWM") - idle_mb))
            rows.append([name, first, statistics.median(later), max(later), *cost])
    print_table(["seconds", "first after a start", "after a new incident", "its slowest", "its CPU", "MB added"], rows)


if __name__ == "__main__":
    main()
