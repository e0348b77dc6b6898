"""The commands `curate`, `export` and `uploads`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from backtrail.cli import training_text
from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE, PART_LOST
from backtrail.cli.terminal import progress_bar, tell
from backtrail.curation import manifests
from backtrail.model.errors import InputError, UsageError
from backtrail.model.typed_text import decoded
from backtrail.model.v1.curation_pb2 import OMISSION_SOURCE_MISSING
from backtrail.workbench import paths
from backtrail.workbench.printing import json_line
from backtrail.workbench.training import curating

if TYPE_CHECKING:
    from backtrail.api.client import Client


def _show(options: Namespace, result: Message, lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in ([json_line(result)] if options.json else lines))


def _remote_id(given: str) -> str:
    return given if curating.is_id(given) else manifests.read(paths.absolute(given)).id


def curate(options: Namespace, client: Client | None) -> int:
    if options.check is not None:
        if options.out:
            raise UsageError("--check builds no slice, so there is nothing for --out. Drop one.")
        if client:
            checked = client.check_slice(_remote_id(options.check))
        else:
            checked = curating.check_slice(options.check, workspace=options.workspace)
        _show(options, checked, training_text.checked(checked))
        return CHECK_SAID_NO if checked.changes else DONE
    if client is None:
        made = curating.curate(options.spec, like=options.like, out=options.out, workspace=options.workspace)
    else:
        if options.out:
            paths.check_output(paths.absolute(options.out), [paths.absolute(options.spec)] if options.spec else [])
        made = client.curate(options.spec, like=options.like and _remote_id(options.like))
        if options.out:
            paths.write_whole(paths.absolute(options.out), manifests.lines(made))
    _show(options, made, training_text.curated(made, options.all))
    if options.out:
        tell("wrote", options.out)
    return DONE


def export(options: Namespace, client: Client | None) -> int:
    flags = {name: getattr(options, name) for name in ("out", "format", "video", "allow_outdated", "skip_missing")}
    if client is None:
        from backtrail.workbench.training import exporting

        with progress_bar("Exporting") as progress:
            result = exporting.export(
                options.slice, config=options.config, workspace=options.workspace, progress=progress, **flags
            )
    elif options.config:
        raise UsageError("A sidecar exports with its own config, so --config does not go with --server. Drop one.")
    else:
        result = client.export(_remote_id(options.slice), **flags)
    for warning in result.warnings:
        tell("warning", warning)
    _show(options, result, training_text.exported(result))
    return PART_LOST if result.damaged or any(e.omission == OMISSION_SOURCE_MISSING for e in result.left_out) else DONE


def uploads(options: Namespace, client: Client | None) -> int:
    names = ("max_bytes", "max_requests", "safety", "low_confidence", "assumed_bytes")
    flags = {name: getattr(options, name) for name in names}
    flags["pulled"] = _pulled(options.pulled)
    if options.out:
        paths.check_output(paths.absolute(options.out), [paths.absolute(options.pulled)] if options.pulled else [])
    if client is None:
        from backtrail.workbench.training.uploading import plan_uploads

        plan = plan_uploads(workspace=options.workspace, **flags)
    else:
        plan = client.plan_uploads(**flags)
    for note in plan.notes:
        tell("note", note)
    if plan.over_budget:
        tell("warning", "The safety events alone are over the budget. They are chosen all the same.")
    _show(options, plan, training_text.planned(plan, options.all))
    if options.out:
        # A pointer is a sender's text, and a line break in it would add a file of its choosing to the list.
        plain = [payload.location for payload in plan.chosen if payload.location.isprintable()]
        if odd := len(plan.chosen) - len(plain):
            tell("warning", f"{odd:,} of the locations have control characters, and are only in --json.")
        paths.write_whole(paths.absolute(options.out), (f"{location}\n" for location in plain))
        tell("wrote", options.out)
    return DONE


def _pulled(given: str | None) -> list[str]:
    try:
        data = paths.absolute(given).read_bytes() if given else b""
    except OSError as error:
        raise InputError(f"{given} cannot be read: {error.strerror}. For a first run, make it empty.") from None
    return decoded(data).splitlines()
