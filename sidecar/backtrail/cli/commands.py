"""Each command: call the workbench, print, and choose the exit code. Each imports only what it needs."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from backtrail.cli import attribution_text, text
from backtrail.cli.remote import client_of as _client
from backtrail.cli.remote import is_remote as _is_remote
from backtrail.cli.terminal import progress_bar, tell
from backtrail.memory.account import duration, printable
from backtrail.model.errors import UsageError
from backtrail.model.v1.recording_pb2 import SEVERITY_WARNING
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    pass

_DONE, _CHECK_SAID_NO, _PART_LOST, _INTERRUPTED = 0, 1, 3, 130
_LISTED = 200


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def run_attribute(options: Namespace) -> int:
    from backtrail.workbench.attributing import attribute

    flags = {name: value for name, value in vars(options).items() if name not in ("command", "json", "view")}
    if options.view and not options.store:
        raise UsageError("--view opens a stored incident, and does not go with --no-store. Drop one.")
    with progress_bar("Reading") as progress:
        result = attribute(**flags, progress=progress)
    attribution_text.tell_findings(result)
    print(*attribution_text.verdict(result), sep="", end="", file=sys.stderr if options.json else sys.stdout)
    if options.json:
        _print(map(json_line, result.incidents))
    else:
        _print(attribution_text.incidents(result))
    ending = (*attribution_text.detectors(result), attribution_text.total(result, options.store))
    print(*ending, sep="\n", file=sys.stderr if options.json else sys.stdout)
    for written in filter(None, (options.out, options.report)):
        tell("wrote", written)
    if options.view:
        from backtrail.cli.viewing import view_first

        view_first([result.best] if result.best else result.events, options.workspace)
    return _DONE if result.complete else _PART_LOST


def run_replay(options: Namespace) -> int:
    if options.program:
        from backtrail.cli import programs

        run = programs.replay(options)
        return _CHECK_SAID_NO if not run.matches else _PART_LOST if run.lost else _DONE
    from backtrail.cli.replaying import replay

    replay(options)
    return _DONE


def run_doctor(options: Namespace) -> int:
    from backtrail.workbench.checking import doctor

    with progress_bar("Checking") as progress:
        recordings = doctor(options.recordings, config=options.config, progress=progress)
    for index, recording in enumerate(recordings):
        _print([json_line(recording)] if options.json else [*[""][:index], *text.checkup(recording)])
    is_sound = all(finding.severity == SEVERITY_WARNING for recording in recordings for finding in recording.findings)
    return _DONE if is_sound else _CHECK_SAID_NO


def _run_wizard(options: Namespace) -> int:
    from backtrail.cli.wizard import set_up

    try:
        set_up(options)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        tell("stopped", "nothing was written.")
        return _INTERRUPTED
    return _DONE


def run_init(options: Namespace) -> int:
    if options.bridge is not None or options.ros2:
        return _run_wizard(options)
    if options.listen is not None:
        raise UsageError("--listen goes with --bridge or --ros2. Add one, or drop it.")
    from backtrail.workbench.initializing import written

    out = None if options.out == "-" else options.out
    with progress_bar("Reading") as progress:
        draft = written(options.recording, options.from_file, out, options.force, progress)
    for remark in draft.remarks:
        tell("note", remark)
    if out is None:
        sys.stdout.write(draft.text())
    else:
        counts = [text.count(len(draft.active(f"{noun}s")), noun) for noun in ("decision", "signal", "outcome")]
        then = [
            "backtrail",
            "doctor",
            options.recording or "RECORDING",
            *([] if out == "robot.toml" else ["--config", out]),
        ]
        print(printable(f"Wrote {out}: {', '.join(counts)}. Read it through, then run: {shlex.join(then)}"))
    return _DONE


def run_scan(options: Namespace) -> int:
    from backtrail.cli.trials import scan

    return scan(options)


def run_gate(options: Namespace) -> int:
    from backtrail.cli.trials import gate

    return gate(options)


def run_value(options: Namespace) -> int:
    from backtrail.cli.valuing import value

    return _DONE if value(options) else _CHECK_SAID_NO


def run_jobs(options: Namespace) -> int:
    from backtrail.cli.jobs import jobs

    return _DONE if jobs(options) else _PART_LOST


def run_list(options: Namespace) -> int:
    names = ("kind", "status", "robot", "recording", "limit", "site", "resolution", "failure_class", "pattern")
    filters = {name: getattr(options, name) for name in names}
    filters["with_linked"] = options.json
    if is_capped := options.limit is None and not options.json:
        filters["limit"] = _LISTED + 1
    if _is_remote(options):
        with _client(options) as client:
            incidents = client.list_incidents(**filters)
    else:
        from backtrail.workbench.browsing import list_incidents

        incidents = list_incidents(workspace=options.workspace, **filters)
    if not incidents:
        tell("note", "no incident to list.")
    elif options.json:
        _print(map(json_line, incidents))
    elif is_capped and len(incidents) > _LISTED:
        _print(text.table(incidents[1:]))
        tell("note", f"these are the newest {_LISTED}. --limit N lists more, and --json all.")
    else:
        _print(text.table(incidents))
    return _DONE


def run_show(options: Namespace) -> int:
    from backtrail.cli import group_text
    from backtrail.cli.incident_text import full
    from backtrail.cli.valuing import beside

    if _is_remote(options):
        with _client(options) as client:
            incident = client.get(options.id)
            excerpt, seen = client.excerpt(incident.id), client.recurrence(incident.id)
            group = client.group(incident.id)
    else:
        from backtrail.workbench.browsing import recurrence, with_excerpt
        from backtrail.workbench.grouping import members

        incident, excerpt = with_excerpt(options.id, options.workspace)
        seen, group = recurrence(incident, options.workspace), members(incident.id, workspace=options.workspace)
    if options.json:
        _print([json_line(incident)])
    else:
        _print([*full(incident, excerpt, seen), *group_text.linked(group), *beside(options, incident.id)])
    return _DONE


def run_clip(options: Namespace) -> int:
    from backtrail.workbench.clipping import DAMAGED, clip

    if options.group:
        from backtrail.cli import group_text

        with _client(options) if _is_remote(options) else nullcontext() as client:
            return _DONE if group_text.clip(options, client) else _PART_LOST
    if _is_remote(options):
        if options.recording:
            raise UsageError("A sidecar cuts from the recording that it knows. Drop --recording, or --server.")
        with _client(options) as client:
            cut = client.download_clip(options.id, options.out).clip
    else:
        with progress_bar("Cutting") as progress:
            cut = clip(
                options.id, options.out, workspace=options.workspace, recording=options.recording, progress=progress
            ).clip
    for missing in cut.missing:
        tell("note", missing)
    print(
        printable(
            f"Wrote {options.out}: {duration(cut.end_ns - cut.start_ns)}. It opens in Foxglove and any MCAP reader."
        )
    )
    return _PART_LOST if any(missing.startswith(DAMAGED) for missing in cut.missing) else _DONE


def run_review(options: Namespace) -> int:
    from backtrail.cli import reviewing

    with _client(options) if _is_remote(options) else nullcontext() as client:
        return reviewing.review(options, client)


def run_note(options: Namespace) -> int:
    from backtrail.cli import reviewing

    with _client(options) if _is_remote(options) else nullcontext() as client:
        return reviewing.note(options, client)


def _run_remembering(options: Namespace) -> int:
    from backtrail.cli import remembering

    with _client(options) if _is_remote(options) else nullcontext() as client:
        getattr(remembering, options.command)(options, client)
    return _DONE


run_resolve = run_similar = run_stats = _run_remembering


def run_ask(options: Namespace) -> int:
    from backtrail.cli import asking

    with _client(options) if _is_remote(options) else nullcontext() as client:
        return asking.ask(options, client)


def _run_training(options: Namespace) -> int:
    from backtrail.cli import training

    with _client(options) if _is_remote(options) else nullcontext() as client:
        return int(getattr(training, options.command)(options, client))


run_curate = run_export = run_uploads = _run_training


def run_alerts(options: Namespace) -> int:
    from backtrail.cli import alerting

    with _client(options) if _is_remote(options) else nullcontext() as client:
        return alerting.alerts(options, client)


def _run_storing(options: Namespace) -> int:
    from backtrail.cli import bundling, retention

    with _client(options) if _is_remote(options) else nullcontext() as client:
        (bundling.bundle if options.command == "bundle" else retention.disk)(options, client)
    return _DONE


run_bundle = run_disk = _run_storing


def run_token(options: Namespace) -> int:
    from backtrail.cli import tokens

    with _client(options) if _is_remote(options) else nullcontext() as client:
        return tokens.run(options, client)


def run_calibrate(options: Namespace) -> int:
    from backtrail.cli.calibrating import calibrate

    calibrate(options)
    return _DONE


def run_extension(options: Namespace) -> int:
    from backtrail.viewers.extension import installing

    if options.out is not None:
        foxe, layout = map(text.near, installing.write(options.out))
        print(printable(f"Wrote {foxe} and {layout}. Drop each on the viewer's window, in that order."))
        return _DONE
    for done in installing.install():
        print(printable(f"Installed for {done.viewer}. Restart it, then import the layout {done.layout}"))
    return _DONE


def run_view(options: Namespace) -> int:
    from backtrail.cli.viewing import view

    view(options, (lambda: _client(options)) if _is_remote(options) else None)
    return _DONE


def run_baseline(options: Namespace) -> int:
    from backtrail.workbench.baselines import NONE_YET, export, list_baselines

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
    return _DONE


def run_serve(options: Namespace) -> int:
    from backtrail.cli.serving import serve

    serve(options)
    return _DONE


run_hub = run_serve


def run_sync(options: Namespace) -> int:
    from backtrail.cli import fleet

    return fleet.sync(options)


def run_robots(options: Namespace) -> int:
    from backtrail.cli import fleet

    with _client(options) if _is_remote(options) else nullcontext() as client:
        fleet.robots(options, client)
    return _DONE


def run_save(options: Namespace) -> int:
    with _client(options) as client:
        incident = client.save(options.label)
    short_id = incident.id[: text.SHORT_ID]
    after = duration(incident.clip.end_ns - incident.outcome.time_ns)
    saved = f"Saved {short_id}. Its clip will be whole in {after}: backtrail clip {short_id} --out clip.mcap"
    print(json_line(incident) if options.json else printable(f"{saved} --server {shlex.quote(options.server)}"))
    return _DONE


def run_status(options: Namespace) -> int:
    from backtrail.cli import status_text

    with _client(options) as client:
        status = client.status()
    _print([json_line(status)] if options.json else status_text.lines(status))
    return _DONE


def run_demo(options: Namespace) -> int:
    if options.replay:
        from backtrail.cli import replay_demo

        _print(replay_demo.demo(options))
        return _DONE
    if options.view and options.live:
        raise UsageError("--view opens the recording's first incident, and does not go with --live. Drop one.")
    if options.live:
        from backtrail.cli import live_demo

        live_demo.demo(options)
        return _DONE
    if options.speed is not None:
        raise UsageError("--speed goes with --live. Add that, or drop it.")
    from backtrail.cli import demo_text
    from backtrail.workbench import demonstrating

    with progress_bar("Running the demo") as progress:
        tour = demonstrating.tour(options.workspace, progress)
    _print(demo_text.lines(tour, options.workspace))
    if options.view:
        from backtrail.cli.viewing import view_first

        view_first(tour.today.incidents, options.workspace)
    return _DONE
