"""Writes a bundle: some events for a colleague, or a whole workspace."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from backtrail.bundles import archive, clips, scrubbing
from backtrail.bundles.clips import Ranges
from backtrail.bundles.evidence import sorted_evidence
from backtrail.model.errors import BacktrailError, UnavailableError, UsageError
from backtrail.model.v1.bundle_pb2 import BundleContents, BundleRecord
from backtrail.model.v1.incident_pb2 import Incident, Review
from backtrail.reports import page
from backtrail.reports.content import MAX_SECTIONS, Report
from backtrail.store import FILE_NAME, Store
from backtrail.store.carrying import Snapshot, unlinked
from backtrail.workbench import paths
from backtrail.workbench.clips import clipping
from backtrail.workbench.kept import keeping
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath
from backtrail.workbench.printing import json_line

MAX_IDS = MOST_LISTED = 1000
MOST_CUT = 100
"""For a whole workspace, how many clips are cut from recordings. Those that it keeps are all taken."""
_MOST_NOTES = 20


def bundle(
    incident_ids: str | Sequence[str] | None, out: StrPath, *, workspace: StrPath | None = None
) -> BundleContents:
    """Writes a ZIP file with these incidents and the rest of their events. None is the whole workspace."""
    folder, out_file = paths.workspace_folder(workspace), paths.absolute(out)
    ids = [incident_ids] if isinstance(incident_ids, str) else incident_ids
    with open_store(folder) as store:
        recordings = [Path(store.incident(each).recording) for each in (ids or ())[:MAX_IDS]]
        paths.check_zip_output(out_file, [folder / FILE_NAME, *filter(Path.is_absolute, recordings)], "bundle")
        try:
            with tempfile.TemporaryDirectory(prefix=".bundle-", dir=out_file.parent) as scratch:

                def clip_file(incident_id: str) -> Path:
                    incident = store.incident(incident_id)
                    if kept := keeping.kept_file(store, folder, incident):
                        return kept
                    keeping.check_has_recording(store, incident)
                    clipping.cut(store, folder, incident, cut := Path(scratch, "clip.mcap"), None, None)
                    return cut

                with (draft := Path(scratch, "bundle")).open("wb") as file:
                    contents = write(store, ids, clip_file, file, Path(scratch))
                draft.replace(out_file)
        except OSError as error:
            raise UsageError(
                f"{out_file} cannot be written: {error.strerror}. Free some space, or choose another path."
            ) from None
    return contents


def write(
    store: Store, ids: Sequence[str] | None, clip_file: Callable[[str], Path], file: BinaryIO, scratch: Path
) -> BundleContents:
    """`clip_file` gives an incident's clip, cutting it if need be."""
    if ids is not None and not 0 < len(ids) <= MAX_IDS:
        raise UsageError(f"A bundle takes 1 to {MAX_IDS:,} ids, and {len(ids):,} were given. --all takes everything.")
    firsts = None if ids is None else [each.linked_to or each.id for each in map(store.incident, ids)]
    with store.carrier.snapshot(firsts) as snapshot, archive.Writer(file) as writer:
        packer = _Packer(snapshot, writer, is_whole=ids is None)
        packer.add_clips({each.incident_id for each in store.clip_files()}, clip_file, scratch)
        packer.add_the_rest()
    packer.contents.size_bytes = file.tell()
    return packer.contents


class _Packer:
    """Each file is one pass over the snapshot, so memory does not grow with the incidents' size."""

    def __init__(self, snapshot: Snapshot, writer: archive.Writer, *, is_whole: bool) -> None:
        self._snapshot, self._writer, self._is_whole = snapshot, writer, is_whole
        self._evidence: dict[str, str] = {}
        self._verdicts: dict[str, Review] = {}
        self.contents = BundleContents()

    def add_clips(self, kept: set[str], clip_file: Callable[[str], Path], scratch: Path) -> None:
        wanted: list[Incident] = []
        uncut: list[Incident] = []
        ends_ns: dict[str, int] = {}
        for incident in self._incidents():
            self._count(incident)
            if not incident.linked_to:
                ends_ns[incident.id] = incident.clip.end_ns if incident.linked else 0
            is_covered = incident.linked_to and incident.outcome.time_ns <= ends_ns.get(incident.linked_to, 0)
            if incident.id in kept or not (self._is_whole or is_covered):
                wanted.append(incident)
            elif not is_covered:
                uncut[:] = [*uncut[1 - MOST_CUT :], incident]
        for incident in (*wanted, *uncut):
            try:
                self._add_clip(incident, clip_file(incident.id), scratch / "copy.mcap")
            except BacktrailError as error:
                if isinstance(error, UnavailableError) and not (self._is_whole and incident.clip.pending):
                    raise
                if len(self.contents.notes) < _MOST_NOTES:
                    self.contents.notes.append(paths.storable(f"{incident.id} has no clip in the bundle. {error}"))
        if len(uncut) == MOST_CUT:
            self.contents.notes.append(f"Of the clips that are only in recordings, the newest {MOST_CUT} were cut.")

    def add_the_rest(self) -> None:
        add = self._writer.add
        add(archive.RECORDS, map(archive.framed, self._records()))
        add("incidents.jsonl", _lines(map(json_line, self._incidents())))
        evidence = (self._evidence.get(each.id) or self._evidence_of(each, Ranges()) for each in self._incidents())
        add("evidence.jsonl", _lines(evidence))
        recordings, named = [], set()
        for record in self._context():
            if record.HasField("recording"):
                recordings.append(record.recording)
            elif record.config.id.isalnum() and record.config.id.isascii() and record.config.id not in named:
                named.add(record.config.id)
                add(f"configs/{record.config.id[:64]}.toml", [record.config.text.encode()])
        firsts = (record for record in self._scrubbed() if not record.incident.linked_to)
        entries = [(record.incident, record.excerpt) for record in islice(firsts, MAX_SECTIONS)]
        notes = (
            [f"This shows the first {MAX_SECTIONS} incidents; incidents.jsonl has all."] if next(firsts, None) else []
        )
        notes += [] if self._is_whole else ["This is a bundle of chosen incidents. Its recordings may have others."]
        add("report.html", _lines(page.render(Report(entries, recordings[:MAX_SECTIONS], [], notes))))

    def _count(self, incident: Incident) -> None:
        self.contents.incidents += not incident.linked_to
        if not incident.linked_to and len(self.contents.incident_ids) < MOST_LISTED:
            self.contents.incident_ids.append(incident.id)
        if incident.linked and incident.reviews:
            self._verdicts[incident.id] = incident.reviews[-1]

    def _add_clip(self, incident: Incident, clip: Path, copy: Path) -> None:
        _has_clip(incident)
        with copy.open("w+b") as file:
            ranges = clips.copy(clip, incident, file)
            file.seek(0)
            self._writer.add(incident.clip.path, archive.pieces_of(file))
        self._evidence[incident.id] = self._evidence_of(incident, ranges)
        self.contents.clips += 1

    def _evidence_of(self, incident: Incident, ranges: Ranges) -> str:
        review = self._verdicts.get(incident.linked_to) or (incident.reviews[-1] if incident.reviews else None)
        return json_line(sorted_evidence(incident, review, ranges))

    def _scrubbed(self) -> Iterator[BundleRecord]:
        for record in self._snapshot.incidents():
            scrubbing.scrub_incident(record.incident)
            # A pin is about one workspace's disk, and moves only with the whole of it.
            record.incident.pinned &= self._is_whole
            if record.incident.id in self._evidence:
                _has_clip(record.incident)
            yield record

    def _incidents(self) -> Iterator[Incident]:
        return (record.incident for record in self._scrubbed())

    def _context(self) -> Iterator[BundleRecord]:
        for record in self._snapshot.context():
            if record.HasField("config"):
                scrubbing.scrub_config(record.config)
            else:
                scrubbing.scrub_recording(record.recording)
            yield record

    def _records(self) -> Iterator[BundleRecord]:
        yield from self._context()
        for record in self._scrubbed():
            record.incident.CopyFrom(unlinked(record.incident))
            yield record
        for record in self._snapshot.learning():
            if record.HasField("success"):
                scrubbing.scrub_success(record.success)
            yield record


def _has_clip(incident: Incident) -> None:
    keeping.restore(incident, f"clips/{incident.id}.mcap")


def _lines(lines: Iterable[str]) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines)
