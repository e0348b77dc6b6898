"""Calibrates each robot type from its reviews, and restates its stored incidents."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from backtrail import _core
from backtrail.calibration import calibrated
from backtrail.model.errors import UsageError
from backtrail.model.v1.calibration_pb2 import CalibrationResult
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, Incident
from backtrail.reports import reliability
from backtrail.store import FILE_NAME, Store
from backtrail.workbench import paths
from backtrail.workbench.inputs import calibrations
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath

PLOT = "calibration.html"
_LEAST_ERROR, _MOST_ERROR = 0.001, 0.5


def calibrate(
    *,
    embodiment: str | None = None,
    max_error: float = 0.05,
    plot: StrPath | None = None,
    out: StrPath | None = None,
    workspace: StrPath | None = None,
) -> list[CalibrationResult]:
    """One result for each robot type with reviews, or for `embodiment` alone.

    `max_error` bounds the share of wrong first leads among trusted incidents. The reliability plot goes to `plot`
    (.html or .svg), else into the workspace. `out` gets the calibrations, to be pinned elsewhere.
    """
    if not _LEAST_ERROR <= max_error <= _MOST_ERROR:
        raise UsageError(f"The error bound is {max_error:g}. Give a share from {_LEAST_ERROR} to {_MOST_ERROR}.")
    folder = paths.workspace_folder(workspace)
    plot_file, out_file = paths.absolute(plot or folder / PLOT), paths.absolute(out) if out else None
    if plot_file.suffix.lower() not in (".html", ".htm", ".svg"):
        raise UsageError(f"The extension of {plot_file} chooses the plot's format. End the name in .html or .svg.")
    if plot_file == out_file:
        raise UsageError(f"{plot_file} cannot hold both the plot and the calibration. Name two files.")
    with open_store(folder) as store:
        for file in filter(None, (plot_file, out_file)):
            paths.check_output(file, [folder / FILE_NAME])
        results = []
        for (tenant, robot_type), incidents in sorted(_reviewed(store, embodiment).items()):
            result = calibrated(robot_type, incidents, max_error)
            result.tenant_id, result.calibration.id = tenant, calibrations.content_id(result.calibration)
            results.append(result)
        for result in results:
            _put_in_force(store, result)
    _draw(plot_file, results)
    if out_file:
        calibrations.write(out_file, (result.calibration for result in results))
    return results


def _reviewed(store: Store, embodiment: str | None) -> dict[tuple[str, str], list[Incident]]:
    # A type whose reviews have all been turned into exclusions must lose its calibration.
    by_type: dict[tuple[str, str], list[Incident]] = defaultdict(list, {key: [] for key in store.calibrated_types()})
    for incident in store.incidents(status=STATUS_CONFIRMED):
        by_type[incident.identity.tenant_id, incident.identity.embodiment].append(incident)
    if not by_type:
        raise UsageError(
            "No incident has a confirmed cause yet, so there is nothing to calibrate from. `backtrail review` lists "
            "what to review, and `backtrail review --import FILE` takes verdicts in bulk."
        )
    if wanted := {key: incidents for key, incidents in by_type.items() if embodiment in (None, key[1])}:
        return wanted
    known = ", ".join(map(repr, sorted({robot_type for _, robot_type in by_type})))
    raise UsageError(f"No incident of the robot type {embodiment!r} has a confirmed cause. Give one of {known}.")


def _put_in_force(store: Store, result: CalibrationResult) -> None:
    calibration = result.calibration
    if calibration.curves or store.calibration(result.tenant_id, calibration.embodiment):
        encoded = calibration.SerializeToString() if calibration.curves else None
        result.restated = store.save_calibration(
            result.tenant_id, calibration, lambda incident: _core.recalibrate(incident, encoded)
        )


def _draw(file: Path, results: list[CalibrationResult]) -> None:
    paths.write_whole(file, [(reliability.image if file.suffix.lower() == ".svg" else reliability.page)(results)])
    for result in results:
        result.plot = paths.storable(file)
