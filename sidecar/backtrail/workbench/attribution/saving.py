"""Stores what was read. The store's libraries load while the core is reading, which hides their start-up time."""

from __future__ import annotations

import threading
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model import events
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.workbench.attribution.zones import localize
from backtrail.workbench.inputs.reading import Reading

if TYPE_CHECKING:
    from backtrail.store import Store

# So few are left for the next question, which hardly notices, so that a usual run pays nothing.
_LEFT_TO_INDEX = 500


class Saver:
    """With no folder it stores nothing."""

    def __init__(self, folder: Path | None, zone: tzinfo | None = None) -> None:
        self._zone = zone
        self._opener = threading.Thread(target=self._open, args=(folder,)) if folder else None
        self._store: Store | None = None
        self._error: Exception | None = None
        self.added = self.withdrawn = 0
        self._cursor = ""

    def __enter__(self) -> Saver:
        return self

    def __exit__(self, *_error: object) -> None:
        if self._opener and self._opener.ident:
            self._opener.join()
        if self._store:
            self._store.close()

    def _open(self, folder: Path) -> None:
        try:
            from backtrail.model.settings import load_settings
            from backtrail.store import Store

            self._store = Store.open(folder, create=True)
            # Before the run is saved, so that a new target takes it for news.
            self._store.outbox.enrol([target.name for target in load_settings(folder).alerts])
        except Exception as error:
            self._error = error

    def prepare(self) -> None:
        if self._opener and not self._opener.ident:
            self._opener.start()

    def check(self) -> None:
        """Raises early, rather than after an hour of reading, if the workspace could not be opened."""
        if self._error:
            raise self._error

    def store(self) -> Store | None:
        """Waits until it is open."""
        self.prepare()
        if self._opener:
            self._opener.join()
        self.check()
        return self._store

    def save(self, reading: Reading) -> list[Incident]:
        """The incidents as stored, with their reviews."""
        localize((incident for incident, _ in reading.incidents), self._zone)
        if not (store := self.store()):
            return [incident for incident, _ in reading.incidents]
        self._cursor = self._cursor or store.cursor()
        saved = store.save_run(
            tenant=reading.robot.parsed.tenant_id,
            recording=reading.recording,
            config=reading.robot.stored,
            incidents=reading.incidents,
            successes=reading.successes,
            rules=reading.robot.parsed.rule_names,
            is_clip=reading.is_clip,
            superseded=reading.superseded,
        )
        self.added += saved.added
        self.withdrawn += saved.withdrawn
        return saved.incidents

    def linked(self, incidents: list[Incident], recordings: list[Recording]) -> list[Incident]:
        """The incidents of all the readings as they now stand: a later recording may have linked an earlier one's."""
        if not (store := self.store()):
            events.link(incidents, recordings)
            return incidents
        if len(recordings) == 1 and not any(incident.linked_to for incident in incidents):
            return incidents
        changed = store.changed_since(self._cursor)
        now = [changed.get(incident.id, (incident, False)) for incident in incidents]
        self.added -= sum(is_new for incident, is_new in now if incident.linked_to)
        self.added = min(self.added, sum(not incident.linked_to for incident, _ in now))
        return [incident for incident, _ in now]

    def index(self) -> None:
        """Now, so that the first question about these incidents does not wait long."""
        if store := self.store():
            from backtrail.store.indexing import lag

            if lag(store.database) > _LEFT_TO_INDEX:
                from backtrail.workbench import indexing

                indexing.catch_up(store)
