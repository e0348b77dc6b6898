"""`attribute` as a job. Workers read and weigh; the driver learns, links and stores, in one process's order."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backtrail.jobs import driving
from backtrail.model.errors import UsageError
from backtrail.model.job_states import check_done
from backtrail.model.v1 import job_pb2 as pb
from backtrail.model.v1.backfill_pb2 import BackfillRequest, BackfillResult
from backtrail.store import Store
from backtrail.workbench import paths
from backtrail.workbench.attribution.backfill_units import Packed, ReadOne, WeighOne
from backtrail.workbench.attribution.gathering import Attribution, Batch
from backtrail.workbench.attribution.orders import Order
from backtrail.workbench.background import jobs
from backtrail.workbench.inputs import baselines, places
from backtrail.workbench.inputs.reading import Reading
from backtrail.workbench.progress import Progress

if TYPE_CHECKING:
    from backtrail.jobs.job import Job
    from backtrail.workbench.inputs.places import Place

# Where each stage starts and ends in the whole.
_SHARES = {"reading": (0.0, 0.5), "learning": (0.5, 0.55), "weighing": (0.55, 0.9), "storing": (0.9, 1.0)}
# Fitting a large baseline is one long call, and no user's code runs in it.
_FITTING_PATIENCE = 20
_PATHS = ("config", "out", "report", "outcomes")


def backfill(order: Order, workers: int | None, scheduler: str | None, progress: Progress | None) -> Attribution:
    """Goes on with the last such job, if that was left unfinished."""
    if order.within is not None:
        raise UsageError("--within reads only around one time, in one process. Drop --workers and --scheduler.")
    settings, request = jobs.settings_of(order.workspace, workers, scheduler), pb.JobRequest(backfill=_request(order))
    plan, found = order.plan(), []

    def doing(job: Job) -> pb.JobResult:
        found.append(plan.carry_out(_Crew(job).gather))
        return pb.JobResult(backfill=_result(found[0]))

    def watcher(row: pb.Job) -> None:
        if progress and row.stage:
            start, end = _SHARES[row.stage]
            progress(start + (end - start) * row.units_done / max(row.units, 1))

    with ExitStack() as opened:
        folder = order.workspace if order.store else Path(opened.enter_context(tempfile.TemporaryDirectory()))
        store = opened.enter_context(Store.open(folder, create=True))
        earlier = jobs.listed(store, folder, pb.ListJobsRequest(kind="backfill"))
        last = next((row for row in earlier if row.request == request), None)
        if last and last.state != pb.JOB_STATE_DONE:
            check_done(jobs.go_on(store, folder, last, doing, settings, watcher))
            found[0].notes.append(f"This went on with the job {last.id}, which had been left unfinished.")
        else:
            check_done(jobs.begin(store, folder, driving.new_row(request, ""), doing, settings, watcher))
    return found[0]


def work(job: Job, request: BackfillRequest) -> BackfillResult:
    """For `jobs resume`."""
    flags: dict[str, Any] = {field.name: value for field, value in request.ListFields()}
    flags |= {name: Path(flags[name]) for name in _PATHS if name in flags}
    flags |= {"recordings": [places.spelled(each) for each in request.recordings], "at": list(request.at)}
    return _result(Order(workspace=job.workspace, **flags).plan().carry_out(_Crew(job).gather))


def _request(order: Order) -> BackfillRequest:
    flags = {
        f.name: getattr(order, f.name) for f in fields(order) if f.name in BackfillRequest.DESCRIPTOR.fields_by_name
    }
    for name in ("baseline", "calibration"):
        if (
            flags[name] is not None
            and not baselines.is_off(flags[name])
            and os.path.lexists(paths.absolute(flags[name]))
        ):
            flags[name] = paths.absolute(flags[name])
    lists = {name: [paths.storable(each) for each in flags.pop(name)] for name in ("recordings", "at")}
    texts = {name: paths.storable(value) for name, value in flags.items() if value is not None}
    return BackfillRequest(**lists, **texts)  # type: ignore[arg-type]


def _result(found: Attribution) -> BackfillResult:
    return BackfillResult(
        recordings=len(found.recordings),
        incidents=len(found.events),
        unread=map(paths.storable, found.unread),
        notes=map(paths.storable, found.notes),
        complete=found.complete,
    )


@dataclass
class _Crew:
    job: Job

    def gather(self, batch: Batch, found: Sequence[Place]) -> Attribution:
        job, reader, reported = self.job, batch.reader, batch.reported
        batch.saver.prepare()
        job.rests_on(repr([_stamp(folder) for folder in reader.robot.definition_folders]))
        read_one = ReadOne.of(reader, reported, learns=batch.weigher.learning().learns)
        items = [(place, _stamp(place)) for place in found]
        held = []
        for number, (item, taken) in enumerate(zip(items, job.each("reading", read_one, items), strict=True)):
            job.report("learning", number, len(items))
            reader.said += taken.said
            if reported:
                reported.note_seen(taken.seen)
            if batch.add(lambda taken=taken: taken.reading(reader.robot)):  # type: ignore[misc]
                held.append(item)

        def weigh(readings: list[Reading]) -> Iterator[Reading]:
            scales = batch.weigher.scales()
            failed = [
                (*item, Packed.of(r, reader.robot)) for item, r in zip(held, readings, strict=True) if r.incidents
            ]
            weigh_one = WeighOne.of(read_one, scales, [reading for reading in readings if reading.incidents])
            weighed = job.each("weighing", weigh_one, failed, patience=_FITTING_PATIENCE)
            for number, reading in enumerate(readings):
                job.report("storing", number, len(readings))
                if reading.incidents:
                    reading.incidents[:], notes = next(weighed)
                    batch.weigher.notes += notes
                yield reading

        return batch.finish(weigh)


def _stamp(place: Place) -> list[tuple[str, int, int]]:
    """What makes a resume read a file again. A recording in S3 names its objects' versions itself."""
    if not isinstance(place, Path):
        return []
    inside = (Path(parent, name) for parent, _, names in os.walk(place) for name in names)
    stamps = []
    for path in sorted(inside) or (place, Path(f"{place}-wal")):
        try:
            facts = path.stat()
        except OSError:
            continue
        stamps.append((path.name, facts.st_size, max(facts.st_mtime_ns, facts.st_ctime_ns)))
    return stamps
