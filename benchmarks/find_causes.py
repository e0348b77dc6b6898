"""Scores `backtrail attribute` on simulated failures whose causes are proven, beside two simple rivals."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from causes.rivals import RIVALS, read
from causes.scoring import Row, read_jsonl, score
from causes.world import World
from causes.worlds import WORLDS
from causes.writing import make

EVIDENCE = ("unexpected_value", "late", "frozen", "rare_mode", "precedes_failures", "chain")
FIGURES = (
    "found",
    "top1",
    "top3",
    "trusted_share",
    "wrong_among_trusted",
    "outside_causes_trusted",
    "calibration_error",
)
RUNS, CALIBRATION_RUNS = 200, 1000


def made(work: Path, world: World, runs: int, seed: int) -> Path:
    folder = work / (f"s{seed}" if runs == RUNS else f"s{seed}-{runs}") / world.name
    if not (folder / "truth.jsonl").exists():
        print(f"Writing {folder}, a minute or three for 200 runs.", file=sys.stderr)
        make(world, folder, runs, seed)
    if not read_jsonl(folder / "truth.jsonl"):
        raise SystemExit(f"No run in {folder} fails, so there is nothing to score. Ask for more with --runs.")
    return folder


def backtrail(workspace: Path, *arguments: object, without: str | None = None) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "BACKTRAIL_WITHOUT"}
    environment |= {"BACKTRAIL_WORKSPACE": str(workspace)} | ({"BACKTRAIL_WITHOUT": without} if without else {})
    words = [str(argument) for argument in arguments]
    done = subprocess.run([sys.executable, "-m", "backtrail", *words], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"backtrail {' '.join(words)} exited with {done.returncode}:\n{done.stderr}")


def attribute(folder: Path, scratch: Path, without: str | None = None) -> list[Row]:
    out = scratch / "incidents.jsonl"
    config = folder / "robot.toml"
    arguments = (folder / "runs", *(("--config", config) if config.exists() else ()), "--out", out)
    backtrail(scratch / "workspace", "attribute", *arguments, without=without)
    return read_jsonl(out)


def attribute_afresh(folder: Path, without: str | None = None) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        return attribute(folder, Path(scratch), without)


def attribute_calibrated(folder: Path, reviewed: Path) -> list[Row]:
    """The truth of another seed stands in for people's reviews."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        leads = {int(each["outcome"]["time_ns"]): each["bindings"][:1] for each in attribute(reviewed, scratch)}
        rows = []
        for cause in read_jsonl(reviewed / "truth.jsonl"):
            rows.append({key: cause[key] for key in ("outcome_ns", "topic", "start_ns", "end_ns")})
            # Of two topics that show one fault, a reviewer would confirm the one that was offered.
            for lead in leads.get(cause["outcome_ns"], []):
                rows[-1] |= {"topic": lead["topic"]} if lead["topic"] in cause.get("also_on", ()) else {}
        (scratch / "reviews.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        backtrail(scratch / "workspace", "review", "--import", scratch / "reviews.jsonl")
        backtrail(scratch / "workspace", "calibrate")
        return attribute(folder, scratch)


def print_table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, and aligned for a terminal."""
    lines = [head, *([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    for line in (head, ["-" * width for width in widths], *lines[1:]):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)), "|")
    print(flush=True)


def print_kinds(world: World, truth: Sequence[Row], results: dict[str, list[Row]]) -> None:
    rows = []
    for kind, (topic, *_) in world.upsets.items():
        if causes := [cause for cause in truth if cause["kind"] == kind]:
            scores = [score(causes, incidents) for incidents in results.values()]
            firsts = [figures["top1"] if topic else "" for figures in scores]
            trusted = (scores[0]["trusted_share"], scores[0]["wrong_among_trusted"]) if topic else ("", "")
            outside = "" if topic else scores[0]["outside_causes_trusted"]
            rows.append([kind, topic or "outside", len(causes), *firsts, *trusted, outside])
    print_table(["kind", "topic", "failures", *(f"top1, {name}" for name in results), *FIGURES[3:6]], rows)


def report(world: World, options: argparse.Namespace) -> None:
    runs = options.runs or (CALIBRATION_RUNS if options.calibrated else RUNS)
    folder = made(options.work, world, runs, options.seed)
    reviewed = made(options.work, world, runs, options.seed + 1) if options.calibrated else None
    if options.make_only:
        return
    truth = read_jsonl(folder / "truth.jsonl")
    results = {"Backtrail": attribute_calibrated(folder, reviewed) if reviewed else attribute_afresh(folder)}
    compared = not options.alone and not reviewed
    if compared:
        recordings = [read(world, path, options.seed) for path in sorted((folder / "runs").glob("*.mcap"))]
        results |= {name: rival(world, recordings) for name, rival in RIVALS.items()}
    outside = sum(cause["topic"] is None for cause in truth)
    title = f"{world.name}, seed {options.seed}: {runs} runs, {len(truth)} failures, {outside} of them from outside"
    print(f"{title}, calibrated on seed {options.seed + 1}\n" if reviewed else f"{title}\n")
    rows: list[list[object]] = []
    for name, incidents in results.items():
        figures = score(truth, incidents)
        rows.append([name, *("" if name in RIVALS and key == "calibration_error" else figures[key] for key in FIGURES)])
    for kind in EVIDENCE if compared else ():
        figures = score(truth, attribute_afresh(folder, without=kind))
        rows.append([f"without {kind}", *(figures[key] if key in ("top1", "trusted_share") else "" for key in FIGURES)])
    print_table(["", *FIGURES], rows)
    if options.by_kind:
        print_kinds(world, truth, results)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="+", choices=list(WORLDS), default=list(WORLDS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, help=f"of each world: {RUNS}, or {CALIBRATION_RUNS} with --calibrated")
    parser.add_argument("--calibrated", action="store_true", help="first calibrate on reviews of the next seed")
    parser.add_argument("--by-kind", action="store_true", help="also give the figures for each kind of fault")
    parser.add_argument("--alone", action="store_true", help="skip the rivals, and the runs without each evidence")
    parser.add_argument("--make-only", action="store_true", help="write the worlds, and stop")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(__file__).parent / ".work" / "causes",
        help="where the worlds are kept; empty it after changing one",
    )
    options = parser.parse_args(arguments)
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be at least 1")
    for name in options.worlds:
        report(WORLDS[name], options)


if __name__ == "__main__":
    main()
