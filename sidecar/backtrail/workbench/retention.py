"""Keeps a workspace within its limits: disk use, sweeps and pins."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backtrail.model.errors import BacktrailError
from backtrail.model.retention_settings import Retention
from backtrail.model.settings import load_settings
from backtrail.model.upload_settings import HUB
from backtrail.model.v1 import retention_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.retention_pb2 import DiskUse, SweepReason, SweepResponse
from backtrail.model.wording import size, wall_time
from backtrail.store import Store, groups
from backtrail.store.retaining import Owner
from backtrail.store.runs import batches
from backtrail.workbench.background import job_retention
from backtrail.workbench.fleet import upload_queue
from backtrail.workbench.kept import agent_records, copies, keeping, recovering
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, storable, workspace_folder

MOST_LISTED = 1000
_OWN_NAME = re.compile(r"([0-9a-f]{20})(\.recut)?\.mcap")
_UNSENT = " It had yet to be uploaded."
_WHY = {
    contract.SWEEP_REASON_OVER_CAP: "to keep the workspace under its cap",
    contract.SWEEP_REASON_COLD: "because of its age",
}


class _Kept(NamedTuple):
    path: Path
    facts: os.stat_result
    owner: Owner
    is_copy: bool = False
    """A hub's, of a clip that a robot uploaded."""
    is_waiting: bool = False
    """To be uploaded."""


def disk_use(*, workspace: StrPath | None = None) -> DiskUse:
    """What the workspace takes, beside its limits."""
    folder = workspace_folder(workspace)
    with open_store(folder) as store:
        return use_of(store, folder, load_settings(folder).retention)


def sweep(*, dry_run: bool = False, workspace: StrPath | None = None) -> SweepResponse:
    """Removes what `[retention]` in backtrail.toml says is too much or too old."""
    folder = workspace_folder(workspace)
    with open_store(folder) as store:
        return swept(store, folder, load_settings(folder).retention, dry_run=dry_run)


def pin(incident_id: str, *, unpin: bool = False, workspace: StrPath | None = None) -> Incident:
    """Keeps an event and its clips from every sweep. A clip that is only in a recording is cut into the workspace."""
    from backtrail.workbench.clips.clipping import keep

    folder = workspace_folder(workspace)
    with open_store(folder) as store:

        def cut(incident: Incident) -> None:
            if not keeping.kept_file(store, folder, incident):
                keeping.check_has_recording(store, incident)
                keep(store, folder.resolve(), incident)

        return pinned(store, incident_id, not unpin, cut)


def pinned(store: Store, incident_id: str, is_pinned: bool, cut: Callable[[Incident], object]) -> Incident:
    incident = store.retainer.pin(store.incident(incident_id), is_pinned)
    agent_records.mark_pinned(store, incident, is_pinned)
    if is_pinned:
        # With no clip to be had, the pin still keeps the incident.
        with suppress(BacktrailError, OSError):
            cut(incident)
    return store.incident(incident.id)


def use_of(store: Store, workspace: Path, limits: Retention) -> DiskUse:
    files = recovering.listing(workspace) | copies.listing(workspace)
    kept = _kept(store, workspace, files)
    held = [clip for clip in kept if clip.owner.is_pinned]
    clips = workspace / recovering.CLIPS
    free_bytes = shutil.disk_usage(clips if clips.is_dir() else workspace).free
    store_bytes = store.database.size_bytes()
    if store.tenant is not None:
        # The store's size is that of every tenant's rows.
        own, store_bytes = {file.path for file in store.clip_files()}, 0
        own |= {storable(clip.path) for clip in kept}
        files = {path: facts for path, facts in files.items() if storable(path) in own}
    return DiskUse(
        cap_bytes=limits.max_disk,
        clip_bytes=_bytes(kept),
        clips=len(kept),
        pinned_bytes=_bytes(held),
        pinned_clips=len(held),
        store_bytes=store_bytes,
        job_bytes=job_retention.job_bytes(store, workspace),
        incidents=store.retainer.count_events(),
        other_bytes=sum(facts.st_size for facts in files.values()) - _bytes(kept),
        free_bytes=free_bytes,
        cold_after_ns=limits.cold_after,
        delete_after_ns=limits.delete_after,
    )


def swept(
    store: Store,
    workspace: Path,
    limits: Retention,
    *,
    dry_run: bool = False,
    spare_ns: int = 0,
    go_on: Callable[[], None] = lambda: None,
) -> SweepResponse:
    """The store is told before a file goes, so a sweep that is cut short leaves only files for the next one.

    Clips younger than `spare_ns` stay, since whoever had one cut is about to read it.
    """
    now_ns, response, deleted = time.time_ns(), SweepResponse(dry_run=dry_run), set()
    # Before any incident is deleted, and no longer says that it waits.
    waiting = upload_queue.waiting_ids(store, workspace)
    if limits.delete_after:
        has_hub = bool(load_settings(workspace).hub.address)
        for incident_id, is_first in store.retainer.delete_old(
            now_ns - limits.delete_after, dry_run=dry_run, go_on=go_on, has_hub=has_hub
        ):
            deleted.add(incident_id)
            response.incidents_deleted += is_first
            if is_first and len(response.deleted_ids) < MOST_LISTED:
                response.deleted_ids.append(incident_id)
    if not dry_run:
        copies.remove_abandoned(workspace)
        if deleted:
            groups.forget_old(store.database, now_ns - limits.delete_after)
    kept = _kept(store, workspace, recovering.listing(workspace) | copies.listing(workspace))
    kept = [clip._replace(is_waiting=clip.owner.incident.id in waiting) for clip in kept]
    chosen, lost = _chosen(kept, limits, deleted, now_ns, spare_ns), []
    for batch in batches(chosen):
        go_on()
        for clip, reason in batch if dry_run else _remove(store, batch, now_ns, response):
            response.clips_removed += 1
            lost += [clip.owner.incident] if clip.is_waiting else []
            response.freed_bytes += clip.facts.st_size
            if len(response.clips) < MOST_LISTED:
                response.clips.add(incident_id=clip.owner.incident.id, size_bytes=clip.facts.st_size, reason=reason)
    left = _bytes(kept) - response.freed_bytes
    job_retention.sweep(store, workspace, limits, left, response, spares_new=spare_ns > 0)
    if lost:
        response.problems.append(upload_queue.lost([incident.id for incident in lost], is_done=not dry_run))
        if not dry_run:
            upload_queue.note_lost(store, lost, now_ns)
    # An earlier sweep let these go and was cut short, and now they may stay.
    staying = {storable(c.path) for c in kept if c.owner.incident.clip.removed} - {storable(c.path) for c, _ in chosen}
    if staying and not dry_run:
        store.forget_clip_files(staying)
        recovering.pick_up(store, recovering.listing(workspace), go_on)
    response.use.CopyFrom(use_of(store, workspace, limits))
    if 0 < limits.max_disk < response.use.pinned_bytes:
        response.problems.append(
            f"Pinned clips take {size(response.use.pinned_bytes)}, which is over the cap of {size(limits.max_disk)}, "
            "so no other clip is kept. Unpin some, or raise max_disk under [retention] in backtrail.toml."
        )
    return response


def _kept(store: Store, workspace: Path, files: recovering.Listing) -> list[_Kept]:
    """Oldest first. Only a whole clip in `clips/`, under the name that Backtrail gives it, may be removed."""
    folder = Path(os.path.realpath(workspace)) / recovering.CLIPS
    known, found = {file.path: file for file in store.clip_files()}, []
    for path, facts in files.items():
        name, file = _OWN_NAME.fullmatch(path.name), known.get(storable(path))
        if (
            name
            and file
            and path.parent == folder
            and (file.incident_id, file.stamp) == (name[1], recovering.stamp(facts))
        ):
            found.append((name[1], path, facts))
    owners = store.retainer.owners({incident_id for incident_id, _, _ in found})
    kept = [_Kept(path, facts, owners[incident_id]) for incident_id, path, facts in found if incident_id in owners]
    kept += [_Kept(path, files[path], owner, True) for path, owner in copies.owners(store, files).items()]
    return sorted(kept, key=lambda clip: (clip.facts.st_mtime_ns, clip.path))


def _chosen(
    kept: list[_Kept], limits: Retention, deleted: Collection[str], now_ns: int, spare_ns: int
) -> list[tuple[_Kept, SweepReason]]:
    chosen: list[tuple[_Kept, SweepReason]] = []
    others = []
    for clip in kept:
        age_ns, incident = now_ns - clip.facts.st_mtime_ns, clip.owner.incident
        if clip.owner.is_deleted or incident.id in deleted:
            chosen.append((clip, contract.SWEEP_REASON_DELETED))
        elif clip.owner.is_pinned or incident.clip.pending or 0 <= age_ns < spare_ns:
            continue
        elif 0 < limits.cold_after < age_ns:
            chosen.append((clip, contract.SWEEP_REASON_COLD))
        else:
            others.append(clip)
    excess = _bytes(kept) - _bytes([clip for clip, _ in chosen]) - limits.max_disk if limits.max_disk else 0
    for clip in sorted(others, key=_worth) if excess > 0 else ():
        if excess > 0:
            chosen.append((clip, contract.SWEEP_REASON_OVER_CAP))
            excess -= clip.facts.st_size
    return chosen


def _worth(clip: _Kept) -> tuple[bool, bool]:
    """What can be had again goes first, and what waits to be uploaded last."""
    location = clip.owner.incident.upload.location
    is_elsewhere = bool(location) and not (clip.is_copy and location == HUB)
    return clip.is_waiting, not (is_elsewhere or _can_be_cut_again(clip.owner))


def _can_be_cut_again(owner: Owner) -> bool:
    return owner.found_here and os.path.exists(owner.incident.recording)  # noqa: PTH110 (Path's raises)


def _remove(
    store: Store, chosen: Collection[tuple[_Kept, SweepReason]], now_ns: int, response: SweepResponse
) -> list[tuple[_Kept, SweepReason]]:
    day = wall_time(now_ns, 0).date()

    def told(clip: _Kept, reason: SweepReason) -> str:
        return f"{keeping.REMOVED} on {day}, {_WHY.get(reason)}.{_UNSENT * clip.is_waiting}"

    free = store.retainer.let_go({storable(c.path): (c.owner.incident.id, told(c, reason)) for c, reason in chosen})
    removed = []
    for clip, reason in chosen:
        try:
            # It may have been pinned or replaced since it was chosen.
            if storable(clip.path) in free and recovering.stamp(clip.path.lstat()) == recovering.stamp(clip.facts):
                if clip.is_copy:
                    copies.let_go(store, clip.owner.incident, f"The hub removed its copy on {day}, {_WHY.get(reason)}.")
                clip.path.unlink()
                removed.append((clip, reason))
        except FileNotFoundError:
            continue
        except OSError as error:
            if not response.problems:
                response.problems.append(storable(f"{clip.path} cannot be removed: {error.strerror}. Fix that."))
    store.forget_clip_files([storable(clip.path) for clip, _ in removed])
    return removed


def _bytes(clips: Collection[_Kept]) -> int:
    return sum(clip.facts.st_size for clip in clips)
