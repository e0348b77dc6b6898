"""Imports a bundle. All of it is checked before any of it is stored."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from backtrail import _core
from backtrail.bundles import faults, scrubbing
from backtrail.bundles.archive import Reader
from backtrail.model.errors import AccessError, BacktrailError, InputError, WorkspaceError
from backtrail.model.v1.bundle_pb2 import BundleRecord, ImportBundleResponse
from backtrail.model.wording import size
from backtrail.store import Store, resolutions
from backtrail.store.runs import BATCH
from backtrail.workbench import paths
from backtrail.workbench.inputs import baselines, calibrations
from backtrail.workbench.kept import homes, keeping, recovering
from backtrail.workbench.paths import StrPath

MOST_LISTED = 1000
_BATCH_BYTES = 32 << 20


def import_bundle(file: StrPath, *, workspace: StrPath | None = None) -> ImportBundleResponse:
    """Adds what a bundle holds, and merges reviews, notes and resolutions. A second time changes nothing."""
    path, folder = paths.absolute(file), paths.workspace_folder(workspace)
    try:
        opened = path.open("rb")
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Give a file that `backtrail bundle` wrote."
        ) from None
    with opened:
        reader = Reader(opened, str(path))
        with Store.open(folder, create=True) as store:
            return _take(store, folder, reader, lambda: None)


def take(store: Store, workspace: Path, file: BinaryIO, go_on: Callable[[], None]) -> ImportBundleResponse:
    return _take(store, workspace, Reader(file, "The file"), go_on)


def _take(store: Store, workspace: Path, reader: Reader, go_on: Callable[[], None]) -> ImportBundleResponse:
    workspace, counts = Path(os.path.realpath(workspace)), ImportBundleResponse()
    folder = workspace / recovering.CLIPS
    try:
        folder.mkdir(exist_ok=True)
        needed, free = sum(info.file_size for info, _ in reader.files.values()), shutil.disk_usage(folder).free
        if needed > free:
            raise reader.refusal(
                f"unpacks to {size(needed)}, and the workspace has {size(free)} free", "Free some space."
            )
        reader.verify(go_on)
        _check_tenant(reader, store.tenant)
        tenants = {r.incident.id: r.incident.identity.tenant_id for r in _checked(reader) if r.HasField("incident")}
        recovering.pick_up(store, recovering.listing(workspace), go_on)
        have = {file.incident_id for file in store.clip_files()}
        gone = {key for key, owner in store.retainer.owners(have & tenants.keys()).items() if owner.is_deleted}
        with tempfile.TemporaryDirectory(prefix=".bundle-", dir=folder) as scratch:
            wanted = [each for each in tenants if f"clips/{each}.mcap" in reader.files and each not in have - gone]
            for incident_id in wanted:
                go_on()
                _unpack_clip(reader, incident_id, tenants[incident_id], Path(scratch, incident_id))
            _merge(store, reader, counts, go_on)
            for incident_id in wanted:
                incident = store.incident(incident_id)
                out = keeping.free_name(workspace, incident)
                if store.tenant is not None and os.path.lexists(out):
                    # An id in a bundle is only a claim, and the file may be another tenant's.
                    out = out.with_name(f"{incident_id}.{homes.file_name(store.tenant)}.mcap")
                Path(scratch, incident_id).replace(out)
                recovering.take(store, out, out.lstat())
                counts.clips += 1
    except OSError as error:
        raise WorkspaceError(
            f"{reader.name} cannot be imported into {workspace}: {error.strerror}. Fix that, and import it again."
        ) from None
    owners = store.retainer.owners(list(tenants)[:MOST_LISTED])
    counts.incident_ids.extend(dict.fromkeys(owners[e].incident.linked_to or e for e in tenants if e in owners))
    return counts


def _check_tenant(reader: Reader, tenant: str | None) -> None:
    """The store would refuse another's rows too, but only part of the way through."""
    for record in () if tenant is None else reader.records():
        outcomes = [getattr(record, name) for name in ("incident", "success") if record.HasField(name)]
        if others := {record.tenant_id, *(each.identity.tenant_id for each in outcomes)} - {tenant}:
            raise AccessError(
                f"The bundle holds data of the tenant {others.pop()[:80]!r}, and this token is for {tenant!r}. "
                "Import it with a token of that tenant, or with the owner's."
            )


def _unpack_clip(reader: Reader, incident_id: str, tenant: str, out: Path) -> None:
    name = f"clips/{incident_id}.mcap"
    reader.copy(name, out)
    try:
        inside = recovering.read_clip(out)[0]
    except InputError:
        raise reader.refusal(f"is damaged: {name} is no whole clip") from None
    if (inside.id, inside.identity.tenant_id) != (incident_id, tenant):
        raise reader.refusal(f"has been changed: {name} is the clip of another incident")


def _merge(store: Store, reader: Reader, counts: ImportBundleResponse, go_on: Callable[[], None]) -> None:
    """In batches, so that a live sidecar never waits long. An import that is cut short is finished by the next."""
    batch: list[BundleRecord] = []
    held = 0
    for record in _checked(reader):
        if record.HasField("baseline"):
            sample = _core.Sample(record.baseline.SerializeToString())
            baselines.keep(store, record.tenant_id, record.baseline.robot_type, sample)
        elif record.HasField("calibration"):
            _adopt(store, record, counts)
        else:
            batch.append(record)
            held += record.ByteSize()
        if len(batch) == BATCH or held > _BATCH_BYTES:
            go_on()
            store.carrier.merge(batch, counts)
            batch, held = [], 0
    store.carrier.merge(batch, counts)


def _adopt(store: Store, record: BundleRecord, counts: ImportBundleResponse) -> None:
    calibration = record.calibration
    known = store.calibration(record.tenant_id, calibration.embodiment)
    if known is None:
        encoded = calibration.SerializeToString() if calibration.curves else None
        store.save_calibration(record.tenant_id, calibration, partial(_restated, encoded))
    elif known.id != calibration.id:
        counts.remarks.append(
            f"This workspace keeps its own calibration for the robot type {calibration.embodiment!r}. "
            "`backtrail calibrate` makes one from both sets of reviews."
        )


def _restated(calibration: bytes | None, incident: bytes) -> bytes:
    return _core.recalibrate(incident, calibration)


def _checked(reader: Reader) -> Iterator[BundleRecord]:
    """A path in a bundle is never followed, whoever wrote it."""
    for number, record in enumerate(reader.records(), 1):
        if fault := _fault(record):
            raise reader.refusal(f"is damaged: record {number:,} {fault}")
        if record.HasField("incident"):
            scrubbing.scrub_incident(record.incident)
            record.incident.clip.pending = False
            for remarks in (record.incident.reviews, record.incident.notes, resolutions.history(record.incident)):
                for remark in remarks:
                    remark.incident_id = record.incident.id
        elif record.HasField("recording"):
            scrubbing.scrub_recording(record.recording)
        elif record.HasField("config"):
            record.config.folder = ""
        yield record


def _fault(record: BundleRecord) -> str:
    if record.HasField("incident"):
        return faults.of_incident(record.incident)
    if record.HasField("success") and not faults.ID.fullmatch(record.success.id):
        return "is a success with no id"
    if not (record.config.id.isprintable() and record.recording.fingerprint.isprintable()):
        return "has an id that is not text"
    if record.HasField("calibration") and not calibrations.is_sound(record.calibration):
        return "is a damaged calibration"
    if record.HasField("baseline"):
        try:
            _core.Sample(record.baseline.SerializeToString())
        except (BacktrailError, ValueError):
            return "is a damaged baseline"
    return ""
