"""Times `backtrail attribute` beside its peers, as whole processes and in one run."""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from measuring import HERE, Cost, load, measure, peers

# FieldLoop takes every message of an outcome topic as an outcome, so one with a single message is its best case.
MAPPING = """tenant_id = "bench"
robot_id = "load-01"
boot_id = "00000000-0000-7000-8000-000000000001"
episode_id = "00000000-0000-7000-8000-000000000002"
embodiment = "warehouse_pick_arm"
policy_version = "v1"
task_id = "load"

[[decisions]]
topic = "/cmd_vel"

[[outcomes]]
topic = "/tf_static"
outcome_kind = "e_stop"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5000, help="of recording, at 1,000 messages each")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--work", type=Path, default=HERE / ".work", help="where recordings and peers are kept")
    parser.add_argument("--peer-python", default="python3.12")
    options = parser.parse_args()
    work, scratch = options.work, options.work / "scratch"
    work.mkdir(parents=True, exist_ok=True)
    tools = peers(work, options.peer_python)
    (work / "mapping.toml").write_text(MAPPING)
    embodiment = next(tools.parent.glob("lib/*/site-packages/fieldloop/data/embodiment.sample.toml"))

    def ours(seconds: int, every: str) -> Sequence[object]:
        path = load(work, f"{seconds}s-every-{every}", "--seconds", str(seconds), "--every", every)
        program = Path(sys.executable).with_name("backtrail")
        return [program, "attribute", path, "--config", path.with_suffix(".toml"), "--workspace", scratch]

    tenth = options.seconds // 10
    full = ours(options.seconds, "70")
    mapped = ["--map", work / "mapping.toml", "--config", embodiment, "--out", scratch / "incidents.jsonl"]
    commands = {
        "Backtrail": full,
        "FieldLoop, best case": [tools / "fieldloop", "attribute", full[2], *mapped],
        "baglab, four fields": [tools / "python", HERE / "peer_reads.py", "baglab", full[2]],
        "zstd alone, one core": [tools / "python", HERE / "peer_reads.py", "zstd", full[2]],
        "Backtrail, a tenth": ours(tenth, "70"),
        "Backtrail, e-stop every 0.6 s": ours(options.seconds, "0.6"),
        "Backtrail, a tenth of that": ours(tenth, "0.6"),
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    # Taking turns spreads the machine's moods evenly. The first round only warms the caches.
    for _ in range(options.rounds + 1):
        for name, command in commands.items():
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            costs[name].append(measure(command))

    print(f"{options.seconds * 1000:,} messages, {os.cpu_count()} cores, median of {options.rounds} rounds\n")
    print("| | seconds | range | times Backtrail's | cores used | peak MB |\n| --- | --- | --- | --- | --- | --- |")
    base_s = statistics.median(cost.wall_s for cost in costs["Backtrail"][1:])
    for name, (_, *rounds) in costs.items():
        walls = [cost.wall_s for cost in rounds]
        wall_s, cores = statistics.median(walls), statistics.median(cost.cpu_s / cost.wall_s for cost in rounds)
        cells = [f"{wall_s:.2f}", f"{min(walls):.2f} to {max(walls):.2f}", f"{wall_s / base_s:.2f}", f"{cores:.1f}"]
        print(f"| {name} | {' | '.join(cells)} | {max(cost.peak_mb for cost in rounds):.0f} |")


if __name__ == "__main__":
    main()
