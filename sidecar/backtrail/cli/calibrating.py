"""The command `calibrate`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from backtrail.cli import text
from backtrail.cli.terminal import tell
from backtrail.memory import assessments
from backtrail.memory.account import method_word, printable
from backtrail.model.v1.calibration_pb2 import CalibrationResult
from backtrail.workbench.history import calibrating
from backtrail.workbench.printing import json_line


def calibrate(options: Namespace) -> None:
    flags = {name: getattr(options, name) for name in ("embodiment", "max_error", "plot", "out", "workspace")}
    results = calibrating.calibrate(**flags)
    for result in results:
        print(json_line(result) if options.json else "\n".join([*_lines(result), ""]), flush=True)
    tell("wrote", f"{text.near(results[0].plot)} (the reliability plot)")
    if options.out:
        tell("wrote", options.out)


def _lines(result: CalibrationResult) -> Iterator[str]:
    state = f"calibration {result.calibration.id}" if result.calibration.curves else "no calibration yet"
    restated = f", {text.count(result.restated, 'stored incident')} restated" if result.restated else ""
    yield printable(f"{assessments.heading(result)}: {state}{restated}")
    yield from () if result.assessments else text.wrapped(assessments.NO_LABELS, 2)
    for assessment in result.assessments:
        yield f"  Method: {method_word(assessment.method)}"
        for sentence in assessments.sentences(result, assessment):
            yield from text.wrapped(sentence, 4)
