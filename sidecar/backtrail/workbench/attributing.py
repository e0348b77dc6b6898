"""The main job: each failure in some recordings, with its ranked leads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model import events
from backtrail.model.errors import BacktrailError, ConfigError, InputError, UsageError
from backtrail.model.kinds import mistyped_success_hint
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.incident_pb2 import Excerpt, Incident, Success
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.recordings import find, passed_over
from backtrail.recordings.findings import some
from backtrail.recordings.mcap import attached_config
from backtrail.recordings.pieces import Source
from backtrail.workbench import baselines, configs, detectors, paths, zones
from backtrail.workbench.configs import Robot
from backtrail.workbench.paths import StrPath
from backtrail.workbench.printing import json_line
from backtrail.workbench.progress import Progress, part
from backtrail.workbench.reading import Reading, read
from backtrail.workbench.saving import Saver
from backtrail.workbench.weighing import Weigher

if TYPE_CHECKING:
    from backtrail.workbench.placing import Reported
    from backtrail.workbench.searching import Search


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


def attribute(
    recordings: StrPath | Iterable[StrPath],
    *,
    config: StrPath | None = None,
    workspace: StrPath | None = None,
    store: bool = True,
    baseline: StrPath | None = None,
    calibration: StrPath | None = None,
    out: StrPath | None = None,
    report: StrPath | None = None,
    outcomes: StrPath | None = None,
    at: str | Sequence[str] = (),
    within: str | None = None,
    kind: str | None = None,
    tz: str | None = None,
    window: str | None = None,
    episode: str | None = None,
    progress: Progress | None = None,
) -> Attribution:
    """Finds the failures in recordings and ranks the decisions before each.

    The arguments are the flags of `backtrail attribute`. A recording that cannot be read is named in
    `unread`; only when none can be is its error raised.
    """
    config_file = configs.config_path(config)
    robot = configs.load(config_file)
    out_file, report_file, outcomes_file = (None if p is None else paths.absolute(p) for p in (out, report, outcomes))
    given = paths.several(recordings)
    pins = [paths.absolute(pin) for pin in (baseline, calibration) if pin and not baselines.is_off(pin)]
    # A folder may hold the outcomes, a calibration, or what an earlier run wrote.
    found = [path for path in find(given) if path in given or path not in (out_file, outcomes_file, *pins)] or given
    for output in filter(None, (out_file, report_file)):
        paths.check_output(output, filter(None, (*found, config_file, outcomes_file, *pins)))
    if report_file and report_file == out_file:
        raise UsageError(f"--out and --report both name {out_file}. Give each its own file.")
    if report_file:
        from backtrail.reports import check_report_path

        check_report_path(report_file)
    times = [at] if isinstance(at, str) else at
    search = reported = None
    if within is None:
        reported = _reported(times, outcomes_file, kind, tz, window, episode, len(found) == 1)
    elif len(times) != 1 or outcomes_file:
        raise UsageError("--within searches around one time. Give --at once, and no --outcomes.")
    else:
        from backtrail.workbench.searching import Search

        search = Search(times[0], within, kind=kind, tz=tz, window=window, episode=episode)
        search.check_count(len(found))

    folder = paths.workspace_folder(workspace)
    with Saver(folder if store else None, zones.zone_named(tz)) as saver:
        weigher = Weigher(saver.store, folder, baseline, calibration)
        batch = _Batch(
            saver,
            weigher,
            robot,
            is_inferred=config_file is None,
            keeps_excerpts=report_file is not None,
            search=search,
        )
        try:
            for index, path in enumerate(found):
                batch.add(path, reported, part(progress, index, len(found)))
        except KeyboardInterrupt:
            batch.salvage()
            raise
        result = batch.finish(reported)
        saver.index()
    if tables := passed_over(given, filter(None, (*found, out_file, outcomes_file, *pins))):
        result.notes.append(
            f"Tables beside other recordings are not read unless you name them: {some([t.name for t in tables])}."
        )
    if out_file:
        paths.write_whole(out_file, (f"{json_line(incident)}\n" for incident in result.incidents))
    if report_file:
        from backtrail.reports import write_report

        entries = [(incident, batch.excerpts[incident.id]) for incident in result.events]
        write_report(
            report_file, entries, result.recordings, result.unread, [*filter(None, [result.verdict]), *result.notes]
        )
    return result


def _reported(
    at: Sequence[str],
    file: Path | None,
    kind: str | None,
    tz: str | None,
    window: str | None,
    episode: str | None,
    is_alone: bool,
) -> Reported | None:
    if kind is not None and not at:
        raise UsageError("--kind names the outcome given with --at. Add --at, or drop it.")
    if not at and not file:
        if (window, episode) != (None, None):
            raise UsageError("--window and --episode go with --at or --outcomes. A rule's window is set in robot.toml.")
        return None
    from backtrail.workbench.placing import Reported

    return Reported(
        at, file, kind="failure" if kind is None else kind, tz=tz, window=window, episode=episode, is_alone=is_alone
    )


class _Batch:
    """Gathers many recordings into one result, so that one bad file does not stop the rest."""

    def __init__(
        self,
        saver: Saver,
        weigher: Weigher,
        robot: Robot,
        *,
        is_inferred: bool,
        keeps_excerpts: bool,
        search: Search | None,
    ) -> None:
        self._saver, self._weigher, self._robot = saver, weigher, robot
        self._is_inferred, self._keeps_excerpts = is_inferred, keeps_excerpts
        self._search = search
        self._result = Attribution()
        self.excerpts: dict[str, Excerpt] = {}
        self._errors: list[BacktrailError] = []
        self._ids: set[str] = set()
        self._doubled = 0
        # Nothing is stored until every rule's topic has been seen, since the config may yet be refused.
        self._unseen = set(robot.parsed.rule_topics)
        self._refusals: dict[str, str] = {}
        # Nor before the last recording, since each adds to the baseline that all are weighed against.
        self._held: list[Reading] = []
        # What was inferred, and for which recordings.
        self._guesses: dict[str, list[str]] = {}

    def add(self, path: Path, reported: Reported | None, progress: Progress) -> None:
        try:
            if reading := self._open(path, reported, progress):
                self._judge(reading.recording)
                detectors.add_to(reading.recording, reading.robot)
        except (InputError, ConfigError) as error:
            self._errors.append(error)
        else:
            if reading:
                self._held.append(self._weigher.add(reading))
                self._result.unsearched += not (reported or self._search or reading.robot.parsed.rule_names)
        progress(1.0)

    def salvage(self) -> None:
        """Stores the recordings that were read before an interruption."""
        if self._held and not self._unseen:
            self._release()

    def _open(self, path: Path, reported: Reported | None, progress: Progress) -> Reading | None:
        source = self._robot.open(path)
        self._saver.prepare()
        if self._search:
            return self._search.read(source, self._robot, self._saver.store, self._read, progress)
        return self._read(source, reported, progress)

    def _read(self, source: Source, reported: Reported | None, progress: Progress) -> Reading:
        robot, path = self._robot, source.path

        def tell(share: float) -> None:
            self._saver.check()
            progress(share)

        if self._is_inferred and source.format == "mcap" and (attached := attached_config(path)) is not None:
            robot = Robot(attached, f"robot.toml in {path}", None)
            self._note("There is no robot.toml here, so a clip was read with the one inside it.")
        elif self._is_inferred:
            return self._read_inferred(source, reported, tell)
        return read(source, robot, tell, reported=reported, learning=self._weigher.learning())

    def _read_inferred(self, source: Source, reported: Reported | None, progress: Progress) -> Reading:
        from backtrail.workbench.inferring import surveyed
        from backtrail.workbench.vetting import drop_misfits, is_doubted, vet

        draft, _ = surveyed(source, self._robot, part(progress, 0, 2))

        def apply(progress: Progress) -> Reading:
            robot = Robot(draft.text(), "the inferred config", Path.cwd())
            return read(source, robot, progress, reported=reported, learning=self._weigher.learning())

        reading = apply(part(progress, 1, 2))
        if drop_misfits(draft, reading.recording):
            reading = apply(lambda _: progress(1.0))
        # Vetting reads the recording again, and only matters where a doubtful rule fired.
        if is_doubted(draft, reading) and vet(draft, source, lambda _: progress(1.0)):
            reading = apply(lambda _: progress(1.0))
        reading.recording.detectors.extend(draft.blind)
        guess = draft.note(has_reported=reported is not None)
        self._guesses.setdefault(guess, []).append(paths.storable(source.path.name))
        return reading

    def _guess_notes(self) -> list[str]:
        opening = "There is no robot.toml, so a config was inferred; `backtrail init` writes it out."
        if len(self._guesses) < 2:
            return [f"{opening} {guess}" for guess in self._guesses]
        return [opening, *(f"{some(names)}: {guess}" for guess, names in self._guesses.items())]

    def _note(self, note: str) -> None:
        if note not in self._result.notes:
            self._result.notes.append(note)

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

    def _release(self) -> None:
        self._weigher.settle()
        weighed: Iterable[Reading] = map(self._weigher.weigh, self._held)
        for reading in self._search.suggestions.choose(list(weighed)) if self._search else weighed:
            incidents = self._saver.save(reading)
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
        self._result.incidents = self._saver.linked(self._result.incidents, self._result.recordings)

    def finish(self, reported: Reported | None) -> Attribution:
        result = self._result
        result.unread = [str(error) for error in self._errors]
        if self._search and (self._held or not self._errors):
            self._search.finish(len(self._held))
        if not self._held:
            raise type(self._errors[0])("\n".join(result.unread))
        if refusals := [text for topic, text in self._refusals.items() if topic in self._unseen]:
            way_out = "No recording has it. Correct the topic, or remove the rule; `backtrail doctor` lists the topics."
            raise ConfigError("\n".join([*result.unread, *refusals, way_out]))
        self._release()
        result.notes += self._guess_notes() + self._weigher.notes
        if not (self._is_inferred or self._robot.parsed.rule_names or reported or self._search):
            result.notes.append("The config has no [[outcomes]], so no failure can be found. Add one, or give --at.")
        result.notes += reported.notes(result.recordings) if reported else []
        kinds = dict.fromkeys(incident.outcome.kind for incident in result.incidents)
        result.notes += filter(None, map(mistyped_success_hint, kinds))
        if self._doubled:
            result.notes.append(
                f"{self._doubled:,} of the incidents are in more than one recording (same robot, rule and time), "
                "and are given once."
            )
        if self._saver.withdrawn:
            result.notes.append(
                f"The rules no longer find {self._saver.withdrawn:,} of the stored incidents, now withdrawn."
            )
        result.added = self._saver.added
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
