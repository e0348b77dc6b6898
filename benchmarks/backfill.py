"""`attribute` over thousands of recordings: in one process, and as a backfill. It checks that all find the same."""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import HERE, measure

from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, CONFIG, episode, record
from backtrail.replay.robot import load


def recordings(count: int) -> Path:
    """Ten seconds each of the carrier. One in five has a fault."""
    folder, robot = HERE / ".work" / f"backfill-{count}", load(BUILT_IN["carrier"] / ADAPTER)
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".part"), ignore_errors=True)
        draft.mkdir(parents=True)
        for seed in range(count):
            fault = [] if seed % 5 else [Change(target="/attitude.pitch", add=0.4, after_s=7)]
            record(draft / f"{seed}.mcap", robot, episode(robot, seed, 10), fault)
        draft.rename(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=2000)
    folder, found = recordings(parser.parse_args().recordings), set()
    print("| how | seconds | most MB in one process | incidents |\n| --- | --- | --- | --- |")
    for flags in ([], ["--workers", "1"], ["--workers", "2"]):
        with tempfile.TemporaryDirectory() as scratch:
            where = [
                "--config",
                BUILT_IN["carrier"] / CONFIG,
                "--workspace",
                scratch,
                "--out",
                (out := Path(scratch, "o")),
            ]
            cost = measure([sys.executable, "-m", "backtrail", "attribute", folder, *where, *flags])
            found.add(text := out.read_text())
        how = " ".join(flags) or "one process"
        print(f"| {how} | {cost.wall_s:.1f} | {cost.peak_mb:.0f} | {len(text.splitlines())} |", flush=True)
    if len(found) > 1:
        raise SystemExit("Their incidents differ.")


if __name__ == "__main__":
    main()
