"""The commands `attribute`, `doctor` and `baseline`."""

from __future__ import annotations

import sys
from argparse import Namespace

from backtrail.cli import attribution_text, text
from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE, PART_LOST
from backtrail.cli.terminal import print_lines, progress_bar, tell
from backtrail.memory.account import duration, printable
from backtrail.model.errors import UsageError
from backtrail.model.v1.recording_pb2 import SEVERITY_WARNING
from backtrail.workbench.printing import json_line


def attribute(options: Namespace) -> int:
    from backtrail.workbench.attribution import attributing

    flags = {name: value for name, value in vars(options).items() if name not in ("command", "json", "view")}
    if options.view and not options.store:
        raise UsageError("--view opens a stored incident, and does not go with --no-store. Drop one.")
    with progress_bar("Reading") as progress:
        result = attributing.attribute(**flags, progress=progress)
    attribution_text.tell_findings(result)
    print(*attribution_text.verdict(result), sep="", end="", file=sys.stderr if options.json else sys.stdout)
    if options.json:
        print_lines(map(json_line, result.incidents))
    else:
        print_lines(attribution_text.incidents(result))
    ending = (*attribution_text.detectors(result), attribution_text.total(result, options.store))
    print(*ending, sep="\n", file=sys.stderr if options.json else sys.stdout)
    for written in filter(None, (options.out, options.report)):
        tell("wrote", written)
    if options.view:
        from backtrail.cli.viewing import view_first

        view_first([result.best] if result.best else result.events, options.workspace)
    return DONE if result.complete else PART_LOST


def doctor(options: Namespace) -> int:
    from backtrail.workbench.setup import checking

    with progress_bar("Checking") as progress:
        recordings = checking.doctor(options.recordings, config=options.config, progress=progress)
    for index, recording in enumerate(recordings):
        print_lines([json_line(recording)] if options.json else [*[""][:index], *text.checkup(recording)])
    is_sound = all(finding.severity == SEVERITY_WARNING for recording in recordings for finding in recording.findings)
    return DONE if is_sound else CHECK_SAID_NO


def baseline(options: Namespace) -> int:
    from backtrail.workbench.inputs.baselines import NONE_YET, export, list_baselines

    if options.id is None and options.out is None:
        found = list_baselines(workspace=options.workspace)
    else:
        found = [export(options.id, options.out, workspace=options.workspace)]
    for baseline in found:
        summary = baseline.summary
        length, sources = duration(round(summary.seconds * 1e9)), text.count(summary.recordings, "recording")
        held = f"{length} of normal running from {sources}"
        line = f"{summary.id}  {printable(baseline.robot_type)}: {held}{', which is thin' if summary.thin else ''}"
        print(json_line(baseline) if options.json else line)
    if options.out:
        tell("wrote", options.out)
    elif not found:
        tell("note", NONE_YET)
    return DONE
