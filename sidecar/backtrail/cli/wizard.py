"""`backtrail init --bridge`: shows what a bridge carries, and asks what only the robot's owner knows."""

from __future__ import annotations

import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import TypeVar

from backtrail.cli import text
from backtrail.cli.status_text import size
from backtrail.cli.terminal import progress_bar, tell, typed_line
from backtrail.memory.account import duration, printable
from backtrail.model.errors import UsageError
from backtrail.workbench.setup import initializing, sampling
from backtrail.workbench.setup.sampling import Traffic
from backtrail.workbench.setup.wizard import LEFT_OUT, WHOLE, WINDOW_S, Setup

MAX_ROBOT_ID = 100
RATES_HZ = (0.001, 10_000)
MEMORY_MB = (1, 1_000_000)
_NUMBER = r"([0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}) ?"
_Answer = TypeVar("_Answer")


def set_up(options: Namespace) -> None:
    out = None if options.out == "-" else options.out
    initializing.check_sources(options.recording, options.from_file, options.bridge)
    if options.ros2 and (options.recording, options.from_file, options.bridge) != (None, None, None):
        raise UsageError("Give only one of a recording, --from, --bridge and --ros2.")
    out_file = initializing.output_file(out, [], options.force)
    length_ns = sampling.listen_ns(options.listen)
    if not options.yes and not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("There is no terminal to ask questions on. Add --yes to take the suggested answers.")
    # With `--out -`, standard output is the file's.
    report = sys.stdout if out else sys.stderr
    print(printable(f"Listening to {options.bridge or 'ROS 2'} for {duration(length_ns)}."), file=sys.stderr)
    with progress_bar("Listening") as progress:
        setup = Setup(sampling.sample(options.bridge, length_ns, progress))
    print("", *_table(setup), "", sep="\n", file=report, flush=True)
    if not options.yes:
        _interview(setup)
        # The questions may have stood for long.
        initializing.output_file(out, [], options.force)
    draft = setup.draft()
    initializing.write_checked(draft, out_file)
    for remark in draft.remarks:
        tell("note", remark)
    print(*text.wrapped(setup.verdict(), 0), sep="\n", file=report)
    if out is None:
        sys.stdout.write(draft.text())
        return
    counts = [text.count(len(draft.active(f"{noun}s")), noun) for noun in ("decision", "signal", "outcome")]
    flags = [*(["--ros2"] if options.ros2 else []), *([] if out == "robot.toml" else ["--config", out])]
    then = shlex.join(["backtrail", "serve", *flags])
    print(printable(f"Wrote {out}: {', '.join(counts)}. Read it through, then run: {then}"))


def _table(setup: Setup) -> Iterator[str]:
    roles: dict[str, list[str]] = {}
    draft = setup.draft()
    for table in ("decisions", "signals", "outcomes"):
        for entry in draft.active(table):
            role = entry.settings.get("outcome_kind") or entry.settings.get("preset")
            roles.setdefault(str(entry.settings["topic"]), []).append(f"{role} rule" if role else table[:-1])
    rows = [("TOPIC", "RATE", "DATA", "IN CLIPS", "ROLE", "TYPE")]
    for each in setup.sample.traffic:
        if each.rate_hz:
            rate, data = f"{float(f'{each.rate_hz:.3g}'):g} Hz", f"{size(each.bytes_per_s)}/s"
        else:
            rate, data = ("once", size(each.topic.size_bytes)) if each.topic.count else ("silent", "-")
        role, kept = ", ".join(roles.get(each.name, "-")), "no: heavy" if each.is_heavy else "yes"
        rows.append((each.name, rate, data, kept, role, each.topic.schema or each.topic.encoding))
    return text.columns(rows)


def _say(sentences: str) -> None:
    print(*text.wrapped(sentences, 0), sep="\n", file=sys.stderr)


def _ask(question: str, suggested: str, read: Callable[[str], _Answer]) -> _Answer:
    """Asks until `read` raises no ValueError. Enter takes the suggested answer."""
    while True:
        print(printable(f"{question} [{suggested or 'none'}]: "), end="", file=sys.stderr, flush=True)
        if (line := typed_line()) is None:
            print(file=sys.stderr)
            raise UsageError("The input ended, so nothing was written. Answer each question, or add --yes.")
        try:
            return read(line.strip() or suggested)
        except ValueError as error:
            _say(f"  {error}")


def _interview(setup: Setup) -> None:
    _say("Enter takes the answer in brackets. Ctrl-C stops, and writes nothing.")
    setup.robot_id = _ask("This robot's id, such as amr-07", "", _robot_id)
    heavy = [each for each in setup.sample.traffic if each.is_heavy]
    if heavy:
        _say("Heavy topics are left out of clips unless you choose them: no, yes, or a rate limit such as 1 Hz.")
    for each in heavy:
        setup.max_rates_hz[each.name] = _ask(f"Keep {each.name} ({_cost(each)})?", "no", _max_rate_hz)
    if setup.held_s() < WINDOW_S:
        _say(
            f"{setup.memory_mb} MB would hold {int(setup.held_s())} s of these topics, and a clip needs {WINDOW_S} s. "
            f"{setup.needed_mb()} MB would be enough, if the robot can spare it."
        )
    setup.memory_mb = _ask("Memory for the ring", f"{setup.memory_mb} MB", _memory_mb)
    print(file=sys.stderr)


def _cost(traffic: Traffic) -> str:
    if not traffic.rate_hz:
        return "rate not known"
    whole = f"{size(traffic.bytes_per_s * WINDOW_S)} a clip"
    return f"{whole}, or {size(traffic.message_bytes * WINDOW_S)} at 1 Hz" if traffic.rate_hz > 1.5 else whole


def _robot_id(answer: str) -> str:
    if len(answer) > MAX_ROBOT_ID or not answer.isprintable() or "\ufffd" in answer:
        raise ValueError(f"Give at most {MAX_ROBOT_ID} printable characters.")
    return answer


def _max_rate_hz(answer: str) -> float:
    answer = answer.lower()
    if answer in ("n", "no", "0"):
        return LEFT_OUT
    if answer in ("y", "yes", "all"):
        return WHOLE
    match = re.fullmatch(f"{_NUMBER}(?:hz)?", answer)
    if not match or not RATES_HZ[0] <= float(match[1]) <= RATES_HZ[1]:
        raise ValueError(f"Answer no, yes, or a rate from {RATES_HZ[0]} to {RATES_HZ[1]} Hz.")
    return float(match[1])


def _memory_mb(answer: str) -> int:
    match = re.fullmatch(f"{_NUMBER}(?:([mg])b?)?", answer.lower())
    megabytes = round(float(match[1]) * (1000 if match[2] == "g" else 1)) if match else 0
    if not MEMORY_MB[0] <= megabytes <= MEMORY_MB[1]:
        raise ValueError(f"Give a size such as 512 MB or 1.5 GB, from {MEMORY_MB[0]} MB to {MEMORY_MB[1] // 1000} GB.")
    return megabytes
