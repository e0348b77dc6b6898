"""Measures `backtrail serve` beside a bridge that plays 200 MB a minute. It runs on any Linux board, on loopback.

cost   CPU, memory, latency and the cost of a clip at real speed, beside a client that only receives (3 minutes)
limit  the highest rate held without loss (2 minutes)
soak   ten minutes at five times real speed, for memory
agent  what `backtrail-agent` costs beside a sidecar, and whether they agree (3 minutes; run packaging/build first)
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from measuring import ENVIRONMENT, HERE, load
from playing import Player, playing

import backtrail
from backtrail.workbench.inputs.baselines import export

LOOP_S = 80
RING_MB = 256
AGENT = HERE.parent / "dist/backtrail-agent"
AGENT_RING_MB = 220


def cpu_s(pid: int, thread_name: str = "") -> float:
    threads = [t for t in Path(f"/proc/{pid}/task").iterdir() if (t / "comm").read_text().startswith(thread_name)]
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def memory_mb(pid: int, key: str) -> float:
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(key))
    return int(line.split()[1]) * 1024 / 1e6


@dataclass
class Sidecar:
    pid: int
    client: backtrail.Client
    announced: dict[str, tuple[float, int]] = field(default_factory=dict)
    """When each incident reached the watcher, and its outcome's time."""
    clips: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """Each clip's size, and what it lacks."""

    def watch(self) -> None:
        for update in self.client.watch():
            incident = update.incident
            if incident.id:
                self.announced.setdefault(incident.id, (time.monotonic(), incident.outcome.time_ns))
            if incident.clip.path and incident.id not in self.clips:
                self.clips[incident.id] = (Path(incident.clip.path).stat().st_size, list(incident.clip.missing))
                # A long run would otherwise fill the disk.
                for old in list(self.clips)[-4:-3]:
                    Path(incident.clip.path).with_stem(old).unlink()

    def heard(self) -> int:
        """Once the sidecar has caught up."""
        before, now = -1, self.client.status().counters.messages
        while now != before:
            time.sleep(0.5)
            before, now = now, self.client.status().counters.messages
        return now

    def losses(self, lost: int, sent: int) -> str:
        cut = sum(any("memory" in text for text in missing) for _, missing in self.clips.values())
        return f"{lost:,} of {sent:,} messages; {cut} of {len(self.clips)} clips cut short"


def row(name: str, value: str) -> None:
    print(f"| {name} | {value} |", flush=True)


@contextmanager
def serving(config: Path, player: Player, *more: str) -> Iterator[Sidecar]:
    with tempfile.TemporaryDirectory(dir=config.parent) as workspace:
        flags = ["--config", str(config), "--bridge", player.url, *more]
        flags += [f"--{door}=127.0.0.1:0" for door in ("grpc", "foxglove", "http")]
        command = [sys.executable, "-m", "backtrail", "serve", "--workspace", workspace, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
            try:
                address = next(line.split()[1] for line in process.stdout or () if line.startswith("grpc:"))
                sidecar = Sidecar(process.pid, backtrail.Client(address))
                threading.Thread(target=sidecar.watch, daemon=True).start()
                while not any(topic.subscribed for topic in sidecar.client.status().topics):
                    time.sleep(0.1)
                time.sleep(1)
                yield sidecar
            finally:
                process.terminate()


def each_second(player: Player, sample: Callable[[], tuple[float, ...]]) -> list[tuple[float, ...]]:
    samples = []
    while player.is_playing():
        samples.append((time.monotonic(), *sample()))
        time.sleep(1)
    return samples


def cost(sidecar: Sidecar, player: Player) -> None:
    with subprocess.Popen([sys.executable, HERE / "peer_reads.py", "receive", player.url]) as peer:
        time.sleep(2)
        began, first_ns = player.start(2 * LOOP_S + 10, 1)
        pid = sidecar.pid
        samples = each_second(player, lambda: (cpu_s(pid), cpu_s(pid, "backtrail-clips"), cpu_s(peer.pid)))
        peer.kill()
    sent, size, seconds = player.finish()
    lost = sent - sidecar.heard()
    # Only the second pass counts, when the ring is full and every clip has its whole minute.
    steps = [
        [b - a for a, b in zip(*pair, strict=True)]
        for pair in zip(samples[LOOP_S:], samples[LOOP_S + 1 :], strict=False)
    ]
    # A clip's cost includes reading it back to check it, a few seconds after it is written.
    calm = [step for index, step in enumerate(steps) if not any(s[2] for s in steps[max(0, index - 5) : index + 1])]
    calm_s, calm_cpu_s, _, peer_cpu_s = map(sum, zip(*calm, strict=True))
    whole = [size for size, missing in sidecar.clips.values() if not missing]
    delays_ms = [(at - began - (time_ns - first_ns) / 1e9) * 1000 for at, time_ns in sidecar.announced.values()]
    clip_cpu_s = sum(step[1] - step[0] * calm_cpu_s / calm_s for step in steps) / len(whole)
    row("load", f"{sent / seconds:,.0f} messages a second, {size / seconds * 60 / 1e6:.0f} MB a minute")
    row("CPU between clips", f"{calm_cpu_s / calm_s:.1%} of one core")
    row("a Python client that only receives", f"{peer_cpu_s / calm_s:.1%}, {peer_cpu_s / calm_cpu_s:.1f} times as much")
    row("peak memory", f"{memory_mb(pid, 'VmHWM'):.0f} MB, with a ring of {RING_MB} MB")
    row("lost", sidecar.losses(lost, sent))
    row("trigger to watcher", f"median {statistics.median(delays_ms):.0f} ms, at most {max(delays_ms):.0f} ms")
    row("one clip", f"{statistics.mean(whole) / 1e6:.0f} MB, {clip_cpu_s:.2f} CPU seconds")


def limit(sidecar: Sidecar, player: Player) -> None:
    for speed in (2, 5, 10, 20, 40, 80, 160):
        before = sidecar.heard()
        player.start(10 * speed, speed)
        sent, size, seconds = player.finish()
        lost = sent - (sidecar.heard() - before)
        rate = f"{sent / seconds:,.0f} messages and {size / seconds / 1e6:.0f} MB a second"
        row(f"{speed} times real speed", f"{rate}: {sidecar.losses(lost, sent)}")
        if lost or seconds > 12:
            return


def soak(sidecar: Sidecar, player: Player) -> None:
    player.start(5 * 600, 5)
    samples = [memory for _, memory in each_second(player, lambda: (memory_mb(sidecar.pid, "VmRSS"),))]
    sent, _, _ = player.finish()
    by_minute = [f"{statistics.median(samples[start : start + 60]):.0f}" for start in range(0, len(samples) - 30, 60)]
    row("memory by minute, MB", ", ".join(by_minute))
    row("lost", sidecar.losses(sent - sidecar.heard(), sent))


def findings(incidents: list[backtrail.Incident]) -> list[backtrail.Incident]:
    """Every field, but for what names one run of one program."""
    for incident in incidents:
        incident.origin.ClearField("fingerprint")
        incident.clip.path = Path(incident.clip.path).name
    return sorted(incidents, key=lambda incident: incident.id)


def agent(path: Path, player: Player) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        config, baseline, workspace = (Path(folder, name) for name in ("robot.toml", "baseline", "robot"))
        config.write_text(f'{path.with_suffix(".toml").read_text()}\n[clip]\nmax_memory = "{AGENT_RING_MB}MB"\n')
        backtrail.attribute(path, config=config, workspace=folder)
        export(None, baseline, workspace=folder)
        pin = f"--baseline={baseline}"
        command = [str(AGENT), "run", f"--workspace={workspace}", f"--config={config}", f"--bridge={player.url}", pin]
        with ExitStack() as running:
            process = running.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            running.callback(process.terminate)
            sidecar, pid = running.enter_context(serving(config, player, pin)), process.pid
            player.start(2 * LOOP_S + 10, 1)
            samples = each_second(player, lambda: (cpu_s(pid), cpu_s(pid, "backtrail-clips")))
            sent, size, seconds = player.finish()
            while any(incident.clip.pending for incident in backtrail.list_incidents(workspace=workspace)):
                time.sleep(1)
            status = json.loads(subprocess.check_output([AGENT, "status", "--json", "--workspace", workspace]))
            peak_mb, lost = memory_mb(pid, "VmHWM"), sent - int(status["counters"]["messages"])
            time.sleep(3)
            theirs = findings(sidecar.client.list_incidents(with_linked=True))
        ours = findings(backtrail.list_incidents(with_linked=True, workspace=workspace))
    # Only the second pass counts, when the ring is full and every clip has its whole minute.
    length_s, all_cpu_s, clips_cpu_s = (b - a for a, b in zip(samples[LOOP_S], samples[-1], strict=True))
    cut = sum(any("memory" in text for text in incident.clip.missing) for incident in ours)
    row("load", f"{sent / seconds:,.0f} messages a second, {size / seconds * 60 / 1e6:.0f} MB a minute")
    row("CPU, without writing clips", f"{(all_cpu_s - clips_cpu_s) / length_s:.1%} of one core")
    row("CPU, with a clip every 20 s or so", f"{all_cpu_s / length_s:.1%}")
    row("peak memory", f"{peak_mb:.0f} MB, with a ring of {AGENT_RING_MB} MB")
    row("the ring is whole for", f"{status['ring']['whole_s']:.1f} s")
    row("lost", f"{lost:,} of {sent:,} messages; {cut} of {len(ours)} clips cut short")
    row("equal to the sidecar's in every field", f"{sum(each in theirs for each in ours)} of {len(theirs)} incidents")


def main() -> None:
    parts = {"cost": cost, "limit": limit, "soak": soak}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=[*parts, "agent"])
    parser.add_argument("--work", type=Path, default=HERE / ".work", help="where the recording and the clips go")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    path = load(options.work, "sensors", "--seconds", str(LOOP_S), "--every", "20", "--sensors")
    with playing(path, LOOP_S) as player:
        print("| | |\n| --- | --- |")
        if options.part == "agent":
            agent(path, player)
        else:
            with serving(path.with_suffix(".toml"), player) as sidecar:
                parts[options.part](sidecar, player)


if __name__ == "__main__":
    main()
