"""The main job: each failure in some recordings, with its ranked leads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from backtrail.model.errors import UsageError
from backtrail.workbench import paths
from backtrail.workbench.attribution.gathering import Attribution as Attribution
from backtrail.workbench.attribution.orders import Order
from backtrail.workbench.inputs import configs, places
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress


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
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Attribution:
    """Finds the failures in recordings and ranks the decisions before each.

    The arguments are the flags of `backtrail attribute`. A recording that cannot be read is named in
    `unread`; only when none can be is its error raised.
    """
    given = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    if not given:
        raise UsageError("No recording was given. Name a file or a folder.")
    out_file, report_file, outcomes_file = (None if p is None else paths.absolute(p) for p in (out, report, outcomes))
    order = Order(
        [places.spelled(each) for each in given],
        paths.workspace_folder(workspace),
        config=configs.config_path(config),
        store=store,
        baseline=baseline,
        calibration=calibration,
        out=out_file,
        report=report_file,
        outcomes=outcomes_file,
        at=[at] if isinstance(at, str) else at,
        within=within,
        kind=kind,
        tz=tz,
        window=window,
        episode=episode,
    )
    if workers is None and scheduler is None:
        return order.plan().carry_out(lambda batch, found: batch.gather(found, progress))
    from backtrail.workbench.attribution.backfilling import backfill

    return backfill(order, workers, scheduler, progress)
