"""Asks a real local model about a small, known history, and prints what it answered and how that was judged.

llama-server -m MODEL.gguf -c 4096 --port 8080 &
python benchmarks/ask_local.py http://127.0.0.1:8080/v1
"""

from __future__ import annotations

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import backtrail

KINDS = ("collision", "stall", "low_battery")
# Robot, day in March 2026, kind, and what a person then wrote.
HISTORY: tuple[tuple[str, int, str, dict[str, str]], ...] = (
    ("amr-03", 2, "stall", {"cause": "pallet wrap wound round the left wheel", "fix": "fitted a wheel guard"}),
    ("amr-07", 3, "collision", {"cause": "the lidar cannot see the glass door", "fix": "put frosted tape on the door"}),
    ("amr-03", 5, "stall", {}),
    ("tug-01", 6, "low_battery", {"cause": "corroded charger contacts", "fix": "replaced the dock's contacts"}),
    ("amr-03", 9, "stall", {}),
    ("amr-09", 10, "collision", {}),
)
# The question, a word that a right answer has, and the entry of HISTORY that it should cite.
QUESTIONS: tuple[tuple[str, str, int | None], ...] = (
    ("Why does amr-03 keep stalling, and what fixed it last time?", "guard", 0),
    ("What caused the collision on amr-07?", "glass", 1),
    ("How did we fix the low battery problem?", "contacts", 3),
    ("Has a glass door ever been a problem?", "lidar", 1),
    ("Which robot has the most failures?", "amr-03", None),
    ("Has any robot ever caught fire?", "no", None),
)


def build(folder: Path) -> list[str]:
    """Returns the ids of HISTORY."""
    ids = []
    rules = "".join(f"[[outcomes]]\ntopic = '/run'\noutcome_kind = '{kind}'\nwhen = '{kind}'\n" for kind in KINDS)
    for robot, day, kind, resolution in HISTORY:
        (run := folder / str(day)).mkdir()
        rows = (
            {"time": f"2026-03-{day:02}T09:00:{second:02}Z"} | {each: each == kind and second == 30 for each in KINDS}
            for second in range(60)
        )
        (run / "run.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        (run / "robot.toml").write_text(f"robot_id = '{robot}'\n{rules}")
        (incident,) = backtrail.attribute(run / "run.jsonl", config=run / "robot.toml", workspace=folder).incidents
        ids.append(incident.id)
        if resolution:
            backtrail.resolve(incident.id, cause=resolution["cause"], fix=resolution["fix"], workspace=folder)
    return ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="an OpenAI-compatible server")
    parser.add_argument("--model", default="local")
    parser.add_argument("--tools", action="store_true", help="let the model look things up itself")
    options, verdicts = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        ids = build(folder := Path(scratch))
        keys = {"provider": "local", "url": options.url, "model": options.model, "tools": options.tools}
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in (keys | {"timeout": "30m"}).items())
        (folder / "backtrail.toml").write_text("[ask]\n" + "".join(lines))
        for question, word, entry in QUESTIONS:
            started = time.monotonic()
            response = backtrail.ask(question, workspace=folder)
            has_word = word in response.answer.lower().replace(",", " ").replace(".", " ").split()
            is_expected = has_word and (entry is None or ids[entry] in response.cited)
            verdict = (
                "shown, as expected" if is_expected else "shown, not as expected" if response.answer else "withheld"
            )
            verdicts[verdict] += 1
            said = response.answer or response.rejected_answer
            print(f"{question}\n  {verdict}, {time.monotonic() - started:.0f} s: {said!r}")
            print(*(f"  {note}\n" for note in response.notes), sep="", end="", flush=True)
    print(dict(verdicts))


if __name__ == "__main__":
    main()
