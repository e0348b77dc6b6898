"""Measures `view` on a clip of 200 MB, and `serve --rerun` at 200 MB a minute with a viewer (9 minutes)."""

from __future__ import annotations

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import ENVIRONMENT, HERE, load, measure
from playing import playing

import backtrail
from backtrail.viewers.rerun import window
from live import LOOP_S, cpu_s, each_second, memory_mb, row, serving


def clip(path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        incident = backtrail.attribute(path, config=path.with_suffix(".toml"), workspace=folder).incidents[-1]
        out = Path(folder, "clip.rrd")
        cost = measure([sys.executable, "-m", "backtrail", "view", incident.id, "--workspace", folder, "--save", out])
        spent = f"{cost.wall_s:.1f} s, {cost.cpu_s:.1f} CPU seconds, {cost.peak_mb:.0f} MB of memory"
        row("view --save", f"{spent}; the file has {out.stat().st_size / 1e6:.0f} MB")


def stream(path: Path, is_stalled: bool) -> None:
    port = window.free_port()
    with (
        playing(path, LOOP_S) as player,
        serving(path.with_suffix(".toml"), player, f"--rerun=127.0.0.1:{port}") as car,
    ):
        (drawer,) = (child.pid for child in psutil.Process(car.pid).children())
        url = f"rerun+http://127.0.0.1:{port}/relay"
        command = [*window.launcher(), url, "--port", str(window.free_port()), "--save", os.devnull]
        with subprocess.Popen(
            command, env=window.environment(), start_new_session=True, stderr=subprocess.DEVNULL
        ) as viewer:
            try:
                time.sleep(5)
                if is_stalled:
                    os.killpg(viewer.pid, signal.SIGSTOP)
                player.start(3 * LOOP_S, 1)
                samples = each_second(player, lambda: (cpu_s(car.pid), cpu_s(drawer), memory_mb(drawer, "VmRSS")))
                sent, _, _ = player.finish()
            finally:
                os.killpg(viewer.pid, signal.SIGKILL)
        seconds, own_s, drawer_s, _ = (last - first for first, last in zip(samples[0], samples[-1], strict=True))
        sizes = (statistics.median(each[3] for each in samples[at : at + 30]) for at in range(0, len(samples) - 15, 30))
        name = "a stalled viewer" if is_stalled else "a viewer"
        row(f"CPU with {name}", f"sidecar {own_s / seconds:.0%} with its clips, drawing {drawer_s / seconds:.0%}")
        row("the drawing's memory every 30 s, MB", ", ".join(f"{size:.0f}" for size in sizes))
        row("lost by the sidecar", car.losses(sent - car.heard(), sent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=HERE / ".work", help="where the recording and the clips go")
    work = parser.parse_args().work
    work.mkdir(parents=True, exist_ok=True)
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        ENVIRONMENT.pop(name, None)
    path = load(work, "sensors", "--seconds", str(LOOP_S), "--every", "20", "--sensors")
    print("| | |\n| --- | --- |")
    clip(path)
    for is_stalled in (False, True):
        stream(path, is_stalled)


if __name__ == "__main__":
    main()
