"""What `attribute` was asked for: checked before any work, and then carried out in one process or by a job."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import UsageError
from backtrail.recordings.findings import some
from backtrail.workbench import paths
from backtrail.workbench.attribution import zones
from backtrail.workbench.attribution.gathering import Attribution, Batch
from backtrail.workbench.attribution.opening import Reader
from backtrail.workbench.attribution.saving import Saver
from backtrail.workbench.attribution.weighing import Weigher
from backtrail.workbench.inputs import baselines, configs, places
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import StrPath
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.workbench.attribution.searching import Search
    from backtrail.workbench.inputs.places import Place
    from backtrail.workbench.inputs.placing import Reported


@dataclass(frozen=True)
class Order:
    recordings: list[Path | str]
    """Text is an address in S3."""
    workspace: Path
    config: Path | None = None
    store: bool = True
    baseline: StrPath | None = None
    calibration: StrPath | None = None
    out: Path | None = None
    report: Path | None = None
    outcomes: Path | None = None
    at: Sequence[str] = ()
    within: str | None = None
    kind: str | None = None
    tz: str | None = None
    window: str | None = None
    episode: str | None = None

    def plan(self) -> Plan:
        robot = configs.load(self.config)
        if self.within is not None and any(map(places.is_s3, self.recordings)):
            raise UsageError("--within reads parts of files on this disk. Download the recording, or drop --within.")
        pins = [paths.absolute(pin) for pin in (self.baseline, self.calibration) if pin and not baselines.is_off(pin)]
        others = [*filter(None, (self.out, self.outcomes)), *pins]
        found, tables = places.search(self.recordings, others, self.workspace)
        inputs = [path for path in (*found, self.config, self.outcomes, *pins) if isinstance(path, Path)]
        for output in filter(None, (self.out, self.report)):
            paths.check_output(output, inputs)
        if self.report and self.report == self.out:
            raise UsageError(f"--out and --report both name {self.out}. Give each its own file.")
        if self.report:
            from backtrail.reports import check_report_path

            check_report_path(self.report)
        if self.within is None:
            return Plan(self, robot, found, tables, self._reported(len(found) == 1), None)
        if len(self.at) != 1 or self.outcomes:
            raise UsageError("--within searches around one time. Give --at once, and no --outcomes.")
        from backtrail.workbench.attribution.searching import Search

        search = Search(self.at[0], self.within, kind=self.kind, tz=self.tz, window=self.window, episode=self.episode)
        search.check_count(len(found))
        return Plan(self, robot, found, tables, None, search)

    def _reported(self, is_alone: bool) -> Reported | None:
        if self.kind is not None and not self.at:
            raise UsageError("--kind names the outcome given with --at. Add --at, or drop it.")
        if not self.at and not self.outcomes:
            if (self.window, self.episode) != (None, None):
                raise UsageError(
                    "--window and --episode go with --at or --outcomes. A rule's window is set in robot.toml."
                )
            return None
        from backtrail.workbench.inputs.placing import Reported

        kind = "failure" if self.kind is None else self.kind
        return Reported(
            self.at, self.outcomes, kind=kind, tz=self.tz, window=self.window, episode=self.episode, is_alone=is_alone
        )


@dataclass(frozen=True)
class Plan:
    order: Order
    robot: Robot
    found: list[Place]
    tables: list[str]
    """The names of those that were passed over."""
    reported: Reported | None
    search: Search | None

    def carry_out(self, gather: Callable[[Batch, Sequence[Place]], Attribution]) -> Attribution:
        order = self.order
        with Saver(order.workspace if order.store else None, zones.zone_named(order.tz)) as saver:
            weigher = Weigher(saver.store, order.workspace, order.baseline, order.calibration)
            reader = Reader(self.robot, order.config is None, weigher.learning)
            batch = Batch(saver, weigher, reader, self.reported, self.search, keeps_excerpts=order.report is not None)
            result = gather(batch, self.found)
            saver.index()
        if self.tables:
            result.notes.append(
                f"Tables beside other recordings are not read unless you name them: {some(self.tables)}."
            )
        if order.out:
            paths.write_whole(order.out, (f"{json_line(incident)}\n" for incident in result.incidents))
        if order.report:
            from backtrail.reports import write_report

            entries = [(incident, batch.excerpts[incident.id]) for incident in result.events]
            notes = [*filter(None, [result.verdict]), *result.notes]
            write_report(order.report, entries, result.recordings, result.unread, notes)
        return result
