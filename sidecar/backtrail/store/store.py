"""What the upper floors may ask of the store."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, select

from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.v1.baseline_pb2 import Baseline
from backtrail.model.v1.calibration_pb2 import Calibration
from backtrail.model.v1.incident_pb2 import BaselineSummary, Clip, Excerpt, Incident, Note, Review, Success
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.model.v1.service_pb2 import ListIncidentsRequest, ListIncidentsResponse, WatchIncidentsResponse
from backtrail.store import baselines, calibrations, clip_files, feed, links, parts, remarks, runs, scope, tables
from backtrail.store.carrying import Carrier
from backtrail.store.changes import Changes
from backtrail.store.clip_files import ClipFile
from backtrail.store.database import Database
from backtrail.store.outbox import Outbox
from backtrail.store.retaining import Retainer
from backtrail.store.runs import Saved
from backtrail.store.tables import storable
from backtrail.store.tenancy import TenantDatabase, whole_of

ID_LENGTH = 20
# How many ids an error lists for a prefix that is not unique.
MAX_CANDIDATES = 8
_LARGEST_LIMIT = 2**63 - 1


class Store:
    """One workspace's store. Threads may share it, and several processes may open the same folder."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.outbox = Outbox(database)
        self.retainer, self.carrier = Retainer(database), Carrier(database)
        self.tenant = database.tenant if isinstance(database, TenantDatabase) else None
        self.of_tenant = lru_cache(256)(lambda tenant: Store(TenantDatabase(database, tenant)))
        """The same store, in which only this tenant's rows can be read or written."""

    @classmethod
    def open(cls, folder: Path, *, create: bool) -> Store:
        """Opens the store in `folder`, migrating it if it is behind. Only `create` makes a missing one."""
        return cls(Database(folder, create=create))

    @property
    def database(self) -> Database:
        """For the queries that live in modules of their own."""
        return self._database

    @property
    def whole(self) -> Store:
        """For upkeep that serves every tenant, and gives the caller nothing."""
        return self if self.tenant is None else Store(whole_of(self._database))

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def save_run(
        self,
        *,
        tenant: str,
        recording: Recording,
        config: Config,
        incidents: Sequence[tuple[Incident, bytes]],
        successes: Sequence[Success],
        rules: Collection[str],
        is_clip: bool,
        superseded: Collection[str] = (),
    ) -> Saved:
        """Saves all of a run or none of it. Each incident comes with its serialized `Excerpt`.

        The engine's fields are replaced, and a person's are kept. What `rules` found earlier in this
        recording and no longer find is withdrawn, unless it has a review or a note. A clip shows less than
        the recording that it was cut from, so with `is_clip` nothing is replaced or withdrawn. A reading of a
        part withdraws only the suggestions in `superseded`.
        """
        tenant, fingerprint = storable(tenant), recording.fingerprint
        with self._database.writing() as connection:
            changes = Changes(connection)
            joined = parts.with_earlier_readings(connection, tenant, recording)
            runs.save_recording(changes, tenant, joined, config.id, is_clip)
            runs.save_config(changes, tenant, config)
            stored, added, changed = runs.save_incidents(
                changes, fingerprint, incidents, is_clip=is_clip, found_here=recording.format != "live"
            )
            runs.save_successes(changes, fingerprint, successes, is_clip=is_clip)
            withdrawn = 0
            if superseded:
                parts.withdraw_suggestions(changes, tenant, fingerprint, superseded)
            if not is_clip and not recording.parts:
                withdrawn = runs.withdraw(changes, tables.incidents, tenant, fingerprint, rules, {i.id for i in stored})
                runs.withdraw(changes, tables.successes, tenant, fingerprint, rules, {s.id for s in successes})
            relinked = links.relink(changes)
        stored = [relinked.get(runs.key_of(each), each) for each in stored] if relinked else stored
        return Saved(stored, added, changed, withdrawn)

    def incidents(
        self,
        *,
        kind: str | None = None,
        status: int | None = None,
        robot_id: str | None = None,
        recording: str | None = None,
        limit: int | None = None,
        with_linked: bool = False,
        narrowed: ListIncidentsRequest | None = None,
    ) -> list[Incident]:
        """Each event's first, oldest first; with a limit, the newest ones. `recording` is any part of the path."""
        columns = tables.incidents.c
        query = select(columns.body).where(*feed.matching(kind, status, robot_id, recording, with_linked))
        if limit is not None:
            if limit < 0:
                raise UsageError(f"The limit is {limit}. Give 0 or more.")
            query = query.limit(min(limit, _LARGEST_LIMIT))
        with self._database.reading() as connection:
            query = query.where(*scope.listed(connection, narrowed or ListIncidentsRequest()))
            bodies = connection.scalars(query.order_by(columns.time_ns.desc(), columns.id.desc()))
            return [Incident.FromString(body) for body in bodies][::-1]

    def page(self, request: ListIncidentsRequest) -> ListIncidentsResponse:
        """Newest outcome first. An incident that stands throughout is on exactly one page, whatever is added."""
        with self._database.reading() as connection:
            return feed.page(connection, request)

    def cursor(self, given: str = "", *, from_start: bool = False) -> str:
        """Where a watch begins. A cursor of another store, or of this one's lost future, gives the start."""
        with self._database.reading() as connection:
            return feed.beginning(connection, given, from_start)

    def changes(self, cursor: str) -> list[WatchIncidentsResponse]:
        """The next few incidents that changed after a cursor of this store, each as it now stands."""
        with self._database.reading() as connection:
            return feed.changes(connection, cursor)

    def changed_since(self, cursor: str) -> dict[str, tuple[Incident, bool]]:
        """By id, each as it now stands, with whether it was also added since."""
        with self._database.reading() as connection:
            return feed.changed_since(connection, cursor)

    def is_added_since(self, incident: Incident, cursor: str) -> bool:
        with self._database.reading() as connection:
            return feed.is_added_since(connection, runs.key_of(incident), cursor)

    def incident(self, id_or_prefix: str) -> Incident:
        """The one incident whose id starts so. A withdrawn one is not found, and the error says why."""
        prefix = id_or_prefix.strip().lower()
        if not re.fullmatch(f"[0-9a-f]{{0,{ID_LENGTH}}}", prefix):
            raise self._no_incident(id_or_prefix)
        columns = tables.incidents.c
        matches = columns.id.between(prefix.ljust(ID_LENGTH, "0"), prefix.ljust(ID_LENGTH, "f"))
        query = select(columns.id, columns.tenant, columns.kind, columns.body).where(matches, ~columns.withdrawn)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(columns.id, columns.tenant).limit(MAX_CANDIDATES + 1)).all()
            if prefix and len(rows) == 1:
                return Incident.FromString(rows[0].body)
            if prefix and not rows:
                gone = connection.execute(select(columns.id, columns.deleted).where(matches).limit(1)).first()
                if gone is None:
                    raise self._no_incident(id_or_prefix)
                if gone.deleted:
                    raise NotFoundError(
                        f"The incident {gone.id} was deleted for its age, as delete_after in backtrail.toml says. "
                        "Attribute its recording, or import a bundle of it, to bring it back."
                    )
                raise NotFoundError(
                    f"The incident {gone.id} was withdrawn: a later run of its rule no longer found it. "
                    "Run `backtrail attribute` with the earlier config to bring it back."
                )
        if prefix and len({row.id for row in rows}) == 1:
            raise UsageError(
                f"The tenants {', '.join(repr(row.tenant) for row in rows)} each have an incident {rows[0].id}. "
                "Ask the hub or sidecar with --server, and a token of one of them."
            )
        candidates = ", ".join(f"{row.id} ({row.kind})" for row in rows[:MAX_CANDIDATES])
        if len(rows) > MAX_CANDIDATES:
            candidates += " and more"
        if prefix:
            raise UsageError(f"Several incidents start with {prefix!r}: {candidates}. Give more of the id.")
        raise UsageError(f"The id is empty. Give an incident's id or its start; there are {candidates or 'none yet'}.")

    def excerpt(self, incident: Incident) -> Excerpt:
        with self._database.reading() as connection:
            return Excerpt.FromString(self._bytes_of(connection, incident, tables.incidents.c.excerpt))

    def is_found_here(self, incident: Incident) -> bool:
        """Whether `attribute` found it in a recording, and a clip file has since changed nothing that a cut reads."""
        tenant, incident_id = runs.key_of(incident)
        columns = tables.incidents.c
        query = select(columns.body).where(columns.tenant == tenant, columns.id == incident_id, columns.found_here)
        with self._database.reading() as connection:
            body = connection.scalar(query)
        return body is not None and Incident.FromString(body).recording == incident.recording

    def suggested(self, tenant: str, fingerprint: str) -> list[Incident]:
        with self._database.reading() as connection:
            return parts.suggested(connection, tenant, fingerprint)

    def recording(self, tenant: str, fingerprint: str) -> Recording:
        with self._database.reading() as connection:
            return Recording.FromString(self._body(connection, tenant, tables.recordings.c.fingerprint, fingerprint))

    def config(self, tenant: str, config_id: str) -> Config:
        with self._database.reading() as connection:
            return Config.FromString(self._body(connection, tenant, tables.configs.c.id, config_id))

    def successes(self) -> list[Success]:
        """Oldest outcome first."""
        columns = tables.successes.c
        query = select(columns.body).where(~columns.withdrawn).order_by(columns.time_ns, columns.id)
        with self._database.reading() as connection:
            return [Success.FromString(body) for body in connection.scalars(query)]

    def set_clip(self, incident: Incident, clip: Clip) -> Incident:
        """Returns the incident as now stored. Of `incident`, only the tenant and the id are read."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            stored = self._current(connection, incident)
            if stored.clip != clip:
                stored.clip.CopyFrom(clip)
                runs.rewrite(changes, stored)
        return stored

    def pending(self) -> list[Incident]:
        """The incidents whose clips a sidecar has yet to write."""
        columns = tables.incidents.c
        with self._database.reading() as connection:
            return [
                Incident.FromString(b) for b in connection.scalars(select(columns.body).where(columns.clip_pending))
            ]

    def clip_files(self, incident_id: str | None = None) -> list[ClipFile]:
        with self._database.reading() as connection:
            return clip_files.seen(connection, incident_id)

    def forget_clip_files(self, paths: Collection[str]) -> None:
        with self._database.writing() as connection:
            clip_files.forget(connection, paths)

    def note_clip_file(self, file: ClipFile) -> None:
        """Records a file that has nothing to add to the store."""
        with self._database.writing() as connection:
            clip_files.note(connection, file)

    def save_clip(self, file: ClipFile, incident: Incident, excerpt: bytes, config: Config) -> None:
        """Takes in what a clip holds. A stored incident keeps its reviews and, unless it is pending, its leads."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            clip_files.save(changes, file, incident, excerpt, config)
            links.relink(changes)

    def add_review(self, incident: Incident, review: Review) -> Incident:
        """Appends a review, whose verdict becomes the status. Returns the incident as now stored."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            stored = self._current(connection, incident)
            remarks.add_review(changes, stored, review)
            return links.relink(changes).get(runs.key_of(stored), stored)

    def add_new_reviews(self, reviews: Sequence[tuple[Incident, Review]]) -> int:
        """Appends, in one transaction, the reviews that their incidents have not had. Returns how many."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            added = remarks.add_new_reviews(changes, reviews)
            links.relink(changes)
        return added

    def add_note(self, incident: Incident, note: Note) -> Incident:
        """Appends a note. Returns the incident as now stored."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            stored = self._current(connection, incident)
            remarks.add_note(changes, stored, note)
            return links.relink(changes).get(runs.key_of(stored), stored)

    def baselines(self, id_prefix: str) -> list[tuple[str, Baseline]]:
        """Each version with its tenant, oldest first. `whole_baseline` fills in its stretches."""
        with self._database.reading() as connection:
            return baselines.versions(connection, id_prefix)

    def whole_baseline(self, tenant: str, version: Baseline) -> Baseline:
        with self._database.reading() as connection:
            return baselines.filled(connection, tenant, version)

    def baseline_summary(self, tenant: str, robot_type: str) -> BaselineSummary:
        """Of the one in force; empty when there is none."""
        with self._database.reading() as connection:
            return (baselines.latest(connection, tenant, robot_type) or Baseline()).summary

    def update_baseline(
        self, tenant: str, robot_type: str, grown: Callable[[Baseline | None], Baseline | None]
    ) -> None:
        """`grown` is given the one in force, and gives the next or none. No other writer comes between."""
        with self._database.writing() as connection:
            changes, known = Changes(connection), baselines.latest(connection, tenant, robot_type)
            if baseline := grown(known and baselines.filled(connection, tenant, known)):
                baselines.save(changes, tenant, baseline)

    def calibration(self, tenant: str, embodiment: str) -> Calibration | None:
        """The one that was saved last."""
        with self._database.reading() as connection:
            return calibrations.latest(connection, tenant, embodiment)

    def calibrated_types(self) -> list[tuple[str, str]]:
        """Each tenant and embodiment that has a calibration."""
        columns = tables.calibrations.c
        with self._database.reading() as connection:
            return [
                (row[0], row[1]) for row in connection.execute(select(columns.tenant, columns.embodiment).distinct())
            ]

    def save_calibration(self, tenant: str, calibration: Calibration, restated: Callable[[bytes], bytes]) -> int:
        """Puts it in force, and passes its robot type's incidents through `restated`. Returns how many changed."""
        with self._database.writing() as connection:
            changes = Changes(connection)
            calibrations.save(changes, tenant, calibration)
            return calibrations.restate(changes, tenant, calibration.embodiment, restated)

    def _current(self, connection: Connection, incident: Incident) -> Incident:
        return Incident.FromString(self._bytes_of(connection, incident, tables.incidents.c.body))

    def _bytes_of(self, connection: Connection, incident: Incident, column: Any) -> bytes:
        tenant, incident_id = runs.key_of(incident)
        columns = tables.incidents.c
        found: bytes | None = connection.scalar(
            select(column).where(columns.tenant == tenant, columns.id == incident_id, ~columns.deleted)
        )
        if found is None:
            raise self._no_incident(incident.id)
        return found

    def _body(self, connection: Connection, tenant: str, key: Column[Any], value: str) -> bytes:
        table = key.table
        found: bytes | None = connection.scalar(
            select(table.c.body).where(table.c.tenant == storable(tenant), key == storable(value))
        )
        if found is None:
            raise NotFoundError(
                f"The workspace {self._database.folder} has no {table.name.removesuffix('s')} {value!r} of tenant "
                f"{tenant!r}. Run `backtrail attribute` on the recording again."
            )
        return found

    def _no_incident(self, wanted: str) -> NotFoundError:
        return NotFoundError(
            f"The workspace {self._database.folder} has no incident {wanted!r}. `backtrail list` shows the ids."
        )
