"""Which of a robot's clips goes next: the order of `uploads`, within what is left of the day's budget."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backtrail.curation import uploads as choosing
from backtrail.model.errors import ConfigError
from backtrail.model.kinds import normal_kind
from backtrail.model.settings import load_settings
from backtrail.model.upload_settings import Uploads
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident
from backtrail.model.wording import count, size
from backtrail.store import Store, history, runs, uploads
from backtrail.store.uploads import Entry

DAY_NS = 86_400 * 10**9
# A safety clip passes the budget, so one that always arrives damaged would otherwise be sent without end.
MOST_TRIES_A_DAY = 3


class Queued(NamedTuple):
    incident: Incident
    entry: Entry
    size_bytes: int


def is_wanted(incident: Incident, settings: Uploads) -> bool:
    """An event's first clip is, and that of each safety outcome in it."""
    is_real = incident.status == STATUS_CONFIRMED or not incident.outcome.suggested
    is_own = not incident.linked_to or incident.outcome.kind in _safety(settings)
    return bool(settings.to and incident.status != STATUS_EXCLUDED and is_real and is_own)


def _safety(settings: Uploads) -> list[str]:
    return [normal_kind(kind.strip()) for kind in settings.safety]


def is_today(time_ns: int, now_ns: int) -> bool:
    """Either way, so that a clock that is set back gives no new budget, and one that was far ahead blocks none."""
    return bool(time_ns) and abs(now_ns - time_ns) < DAY_NS


def waiting(store: Store, settings: Uploads, entries: Mapping[runs.Key, Entry]) -> list[Queued]:
    """The clips that the workspace keeps and that have yet to go."""
    gone = {key for key, entry in entries.items() if entry.state in (uploads.DONE, uploads.IN_BUCKET)}
    files = {file.path: file.incident_id for file in store.clip_files() if (file.tenant, file.incident_id) not in gone}
    found = []
    for owner in store.retainer.owners(set(files.values()) - {""}).values():
        incident, key = owner.incident, runs.key_of(owner.incident)
        if incident.clip.path in files and not incident.clip.pending and is_wanted(incident, settings):
            with suppress(OSError):
                found.append(Queued(incident, entries.get(key, Entry(*key)), os.lstat(incident.clip.path).st_size))
    return found


def waiting_ids(store: Store, workspace: Path) -> set[str]:
    """For a sweep, which must go on while backtrail.toml cannot be read."""
    with suppress(ConfigError):
        if (settings := load_settings(workspace).uploads).to:
            return {each.incident.id for each in waiting(store, settings, uploads.entries(store.database))}
    return set()


def ranks(store: Store, settings: Uploads) -> dict[str, tuple[int, int]]:
    """Each wanted incident's priority and place. It reads the whole history, to know which patterns are new."""
    wanted = choosing.wanted_events(history.read(store.database).incidents, _safety(settings), [])
    return {event.incident.id: (event.priority, place) for place, event in enumerate(wanted)}


def chosen(
    queued: Collection[Queued],
    ranked: Mapping[str, tuple[int, int]],
    settings: Uploads,
    entries: Collection[Entry],
    now_ns: int,
) -> tuple[list[Queued], list[str]]:
    """In the order in which they go, and what is to be said of the budget."""

    def rank(each: Queued) -> tuple[int, int]:
        incident = each.incident
        priority, place = ranked.get(incident.id, (pb.PRIORITY_FAILURE, len(ranked)))
        return pb.PRIORITY_SAFETY if incident.outcome.kind in _safety(settings) else priority, place

    charged = [entry.charged_bytes for entry in entries if is_today(entry.charged_ns, now_ns)]
    most_bytes, most_clips = settings.max_bytes_per_day, settings.max_clips_per_day
    budget = pb.PlanUploadsRequest(
        max_bytes=None if most_bytes is None else max(most_bytes - sum(charged), 0),
        max_requests=None if most_clips is None else max(most_clips - len(charged), 0),
    )
    in_order = sorted(queued, key=rank)
    paid = {each.incident.id for each in in_order if is_paid(each.entry, settings)}
    payloads = (
        pb.Payload(location=each.incident.id, priority=pb.Priority.Name(rank(each)[0]), size_bytes=each.size_bytes)
        for each in in_order
        if each.incident.id not in paid and not _is_given_up(each, now_ns)
    )
    plan, notes = choosing.within_budget(payloads, budget, lambda _: True), []
    if plan.left_out_count:
        notes.append(
            f"The day's budget for uploads has no room for {count(plan.left_out_count, 'clip')} "
            f"of {size(plan.left_out_bytes)}. They wait here; `max_bytes_per_day` and `max_clips_per_day` set it."
        )
    if (most_bytes is not None and sum(charged) > most_bytes) or (most_clips is not None and len(charged) > most_clips):
        notes.append(
            f"The last day's uploads, {count(len(charged), 'clip')} of {size(sum(charged))}, are over the budget. "
            "Clips of the kinds in `safety` under [uploads] go whatever it is."
        )
    going = paid | {payload.location for payload in plan.chosen}
    return [each for each in in_order if each.incident.id in going], notes


def is_paid(entry: Entry, settings: Uploads) -> bool:
    return entry.state == uploads.STARTED and entry.destination == settings.to


def _is_given_up(each: Queued, now_ns: int) -> bool:
    return is_today(each.entry.charged_ns, now_ns) and each.entry.charged_bytes >= MOST_TRIES_A_DAY * each.size_bytes


def note_lost(store: Store, incidents: Collection[Incident], now_ns: int) -> None:
    """A sweep has removed their clips, and status says so for a day."""
    entries = uploads.entries(store.database)
    for key in map(runs.key_of, incidents):
        uploads.save(store.database, entries.get(key, Entry(*key))._replace(state=uploads.LOST, at_ns=now_ns))


def lost(ids: Collection[str], *, is_done: bool = True) -> str:
    return (
        f"Retention {'removed' if is_done else 'would remove'} {count(len(ids), 'clip')} that had yet to be uploaded, "
        f"such as that of {min(ids)}. Raise the limits under [retention], or the budget under [uploads]."
    )
