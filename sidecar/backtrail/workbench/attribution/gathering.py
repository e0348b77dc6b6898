"""Gathers many recordings into one result, so that one bad file does not stop the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model import events
from backtrail.model.errors import BacktrailError, ConfigError, InputError
from backtrail.model.kinds import mistyped_success_hint
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.incident_pb2 import Excerpt, Incident, Success
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.recordings.pieces import Source
from backtrail.workbench.attribution.opening import Reader
from backtrail.workbench.attribution.saving import Saver
from backtrail.workbench.attribution.weighing import Weigher
from backtrail.workbench.inputs import places
from backtrail.workbench.inputs.reading import Reading
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.setup import detectors

if TYPE_CHECKING:
    from backtrail.workbench.attribution.searching import Search
    from backtrail.workbench.inputs.places import Place
    from backtrail.workbench.inputs.placing import Reported

Weigh = Callable[[list[Reading]], Iterable[Reading]]


@dataclass
class Attribution:
    """What `attribute` found."""

    incidents: list[Incident] = field(default_factory=list)
    """Each one, also those that are linked under another."""
    successes: list[Success] = field(default_factory=list)
    recordings: list[Recording] = field(default_factory=list)
    """Those that were read, each with its findings."""
    unread: list[str] = field(default_factory=list)
    """Why each of the others could not be."""
    notes: list[str] = field(default_factory=list)
    """What was inferred, resolved or left out."""
    added: int = 0
    """How many of the events were new to the workspace."""
    unsearched: int = 0
    """How many of the recordings had no rule, so that no failure could be found in them."""
    verdict: str = ""
    """With `within`: what stood out, or that nothing did. `incidents` is then best first."""
    best: Incident | None = None
    """With `within`: the likeliest of `events`, whether a rule found it or not."""

    @property
    def events(self) -> list[Incident]:
        """One incident for each failure: the first of those that are linked."""
        return events.firsts(self.incidents)

    @property
    def complete(self) -> bool:
        """False when part of the input was lost."""
        return not self.unread and not any(is_damaged(recording) for recording in self.recordings)


def is_damaged(recording: Recording) -> bool:
    return any(finding.severity == recording_pb2.SEVERITY_LOSS for finding in recording.findings)


class Batch:
    def __init__(
        self,
        saver: Saver,
        weigher: Weigher,
        reader: Reader,
        reported: Reported | None,
        search: Search | None,
        *,
        keeps_excerpts: bool,
    ) -> None:
        self.saver, self.weigher, self.reader, self.reported = saver, weigher, reader, reported
        self._search, self._keeps_excerpts = search, keeps_excerpts
        self._result = Attribution()
        self.excerpts: dict[str, Excerpt] = {}
        self._errors: list[BacktrailError] = []
        self._ids: set[str] = set()
        self._doubled = 0
        # Nothing is stored until every rule's topic has been seen, since the config may yet be refused.
        self._unseen = set(reader.robot.parsed.rule_topics)
        self._refusals: dict[str, str] = {}
        # Nor before the last recording, since each adds to the baseline that all are weighed against.
        self._held: list[Reading] = []

    def gather(self, found: Sequence[Place], progress: Progress | None) -> Attribution:
        """In this process. What was read before an interruption is stored."""
        try:
            for index, place in enumerate(found):
                tell = part(progress, index, len(found))
                self.add(partial(places.read, place, self._open, tell))
                tell(1.0)
        except KeyboardInterrupt:
            if self._held and not self._unseen:
                self._release(None)
            raise
        return self.finish()

    def add(self, reading_of: Callable[[], Reading | None]) -> bool:
        """Whether it was read, and fits its config."""
        try:
            if reading := reading_of():
                self._judge(reading.recording)
                detectors.add_to(reading.recording, reading.robot)
        except (InputError, ConfigError) as error:
            self._errors.append(error)
            return False
        if reading:
            self._held.append(self.weigher.add(reading))
            self._result.unsearched += not (self.reported or self._search or reading.robot.parsed.rule_names)
        return reading is not None

    def _open(self, path: Path, progress: Progress) -> Reading | None:
        source = self.reader.robot.open(path)
        self.saver.prepare()
        if self._search:
            return self._search.read(source, self.reader.robot, self.saver.store, self._read, progress)
        return self._read(source, self.reported, progress)

    def _read(self, source: Source, reported: Reported | None, progress: Progress) -> Reading:
        def tell(share: float) -> None:
            self.saver.check()
            progress(share)

        return self.reader.read(source, reported, tell)

    def _judge(self, recording: Recording) -> None:
        """Raises where the config does not fit. A missing topic only warns, as another recording may have it."""
        missing = {f.topic: f for f in recording.findings if f.kind == recording_pb2.FINDING_KIND_MISSING_TOPIC}
        for finding in missing.values():
            finding.severity = recording_pb2.SEVERITY_WARNING
        if errors := [f.text for f in recording.findings if f.severity == recording_pb2.SEVERITY_ERROR]:
            raise ConfigError("\n".join([f"{recording.path} does not fit its config:", *errors]))
        if recording.messages:
            self._unseen &= missing.keys()
            # Damage may be why the topic is missing.
            self._refusals |= {} if is_damaged(recording) else {t: f.text for t, f in missing.items()}

    def _release(self, weigh: Weigh | None) -> None:
        self.weigher.settle()
        weighed = weigh(self._held) if weigh else map(self.weigher.scales().weigh, self._held)
        for reading in self._search.suggestions.choose(list(weighed)) if self._search else weighed:
            incidents = self.saver.save(reading)
            self._result.recordings.append(reading.recording)
            self._result.successes += reading.successes
            for incident, (_, excerpt) in zip(incidents, reading.incidents, strict=True):
                if incident.id in self._ids:
                    self._doubled += 1
                    continue
                self._ids.add(incident.id)
                self._result.incidents.append(incident)
                self.excerpts |= {incident.id: Excerpt.FromString(excerpt)} if self._keeps_excerpts else {}
        self._held.clear()
        self._result.incidents = self.saver.linked(self._result.incidents, self._result.recordings)

    def finish(self, weigh: Weigh | None = None) -> Attribution:
        """`weigh` does elsewhere what the weigher's scales would do here."""
        result, reported = self._result, self.reported
        result.unread = [str(error) for error in self._errors]
        if self._search and (self._held or not self._errors):
            self._search.finish(len(self._held))
        if not self._held:
            raise type(self._errors[0])("\n".join(result.unread))
        if refusals := [text for topic, text in self._refusals.items() if topic in self._unseen]:
            way_out = "No recording has it. Correct the topic, or remove the rule; `backtrail doctor` lists the topics."
            raise ConfigError("\n".join([*result.unread, *refusals, way_out]))
        self._release(weigh)
        result.notes += self.reader.notes() + self.weigher.notes
        if not (self.reader.is_inferred or self.reader.robot.parsed.rule_names or reported or self._search):
            result.notes.append("The config has no [[outcomes]], so no failure can be found. Add one, or give --at.")
        result.notes += reported.notes(result.recordings) if reported else []
        kinds = dict.fromkeys(incident.outcome.kind for incident in result.incidents)
        result.notes += filter(None, map(mistyped_success_hint, kinds))
        if self._doubled:
            result.notes.append(
                f"{self._doubled:,} of the incidents are in more than one recording (same robot, rule and time), "
                "and are given once."
            )
        if self.saver.withdrawn:
            result.notes.append(
                f"The rules no longer find {self.saver.withdrawn:,} of the stored incidents, now withdrawn."
            )
        result.added = self.saver.added
        if self._search:
            self._arrange(self._search)
        return result

    def _arrange(self, search: Search) -> None:
        result, everywhere = self._result, len(self._result.events)
        result.incidents = search.suggestions.arrange(result.incidents)
        result.verdict = search.suggestions.verdict(result.events)
        result.best = search.suggestions.best(result.events)
        result.added = min(result.added, len(result.events))
        result.notes += search.notes
        if outside := everywhere - len(result.events):
            result.notes.append(f"Rules found {outside:,} more outside the span. Without --within they are shown too.")
