"""Which baseline is in force, and the files and ids that pin one."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail import _core
from backtrail.model.errors import ConfigError, NotFoundError, UsageError
from backtrail.model.v1.baseline_pb2 import Baseline
from backtrail.model.v1.incident_pb2 import BaselineSummary
from backtrail.workbench import paths
from backtrail.workbench.configs import Robot
from backtrail.workbench.paths import StrPath

if TYPE_CHECKING:
    from backtrail.store import Store

MAX_FILE_BYTES = 512 << 20
_WAY_OUT = "Give a file that `backtrail baseline --out` wrote, an id that `backtrail baseline` lists, or none."


def robot_type(robot: Robot, stated: str = "") -> str:
    """The embodiment, or what the recording states. Without either, a robot is only like itself."""
    topics = "\0".join(sorted(topic.lstrip("/") for topic in robot.parsed.stream_topics))
    alone = f"{robot.parsed.robot_id or 'unnamed'} (topics {hashlib.sha256(topics.encode()).hexdigest()[:8]})"
    return robot.parsed.embodiment or stated or alone


def summary(sample: _core.Sample) -> BaselineSummary:
    return BaselineSummary.FromString(sample.summary())


def is_off(choice: StrPath | None) -> bool:
    return choice is not None and os.fspath(choice) == "none"


def pinned(choice: StrPath, store: Callable[[], Store | None]) -> tuple[str, _core.Sample]:
    """The robot type and the sample of a file, or of a version in the workspace."""
    path = paths.absolute(choice)
    if re.fullmatch("[0-9a-f]{4,}", given := os.fspath(choice)) and not path.exists():
        if (opened := store()) is None:
            raise UsageError(f"The baseline {given} would be in a workspace, and none is in use. Give a file instead.")
        version = _stored(opened, given)
        return version.robot_type, _core.Sample(version.SerializeToString())
    return _read(path)


def _read(path: Path) -> tuple[str, _core.Sample]:
    from google.protobuf.message import DecodeError

    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1) if path.stat().st_size <= MAX_FILE_BYTES else b""
    except OSError as error:
        raise ConfigError(f"The baseline {path} cannot be read: {error.strerror}. {_WAY_OUT}") from None
    try:
        stated, sample = Baseline.FromString(data), _core.Sample(data)
    except (DecodeError, ValueError):
        raise ConfigError(f"{path} is no baseline, or a damaged one. {_WAY_OUT}") from None
    if stated.summary.id != summary(sample).id:
        raise ConfigError(f"{path} is no baseline, or only part of one. {_WAY_OUT}")
    return stated.robot_type, sample


def _stored(store: Store, id_prefix: str) -> Baseline:
    found = {version.summary.id: (tenant, version) for tenant, version in store.baselines(id_prefix.strip().lower())}
    if not found:
        raise NotFoundError(f"The workspace has no baseline {id_prefix!r}. `backtrail baseline` lists the ids.")
    if len(found) > 1:
        raise UsageError(
            f"Several baselines start with {id_prefix!r}: {', '.join(list(found)[:8])}. Give more of the id."
        )
    return store.whole_baseline(*found.popitem()[1])


def keep(
    store: Store, tenant: str, robot_type: str, fresh: _core.Sample, relearned: Collection[str] = ()
) -> _core.Sample:
    """Merges a sample into the robot type's baseline, and returns the result. `relearned` are fingerprints."""
    merged = fresh

    def grown(known: Baseline | None) -> Baseline | None:
        nonlocal merged
        if known:
            merged = _core.Sample(known.SerializeToString())
            merged.forget(set(relearned))
            merged.merge(fresh)
        if known and summary(merged) == known.summary:
            return None
        baseline = Baseline.FromString(merged.encode())
        baseline.robot_type = robot_type
        return baseline if known or baseline.stretches else None

    store.update_baseline(tenant, robot_type, grown)
    return merged


def list_baselines(*, workspace: StrPath | None = None) -> list[Baseline]:
    """The baseline in force for each robot type, without its stretches."""
    from backtrail.workbench.recovering import open_store

    with open_store(paths.workspace_folder(workspace)) as store:
        latest = {(tenant, version.robot_type): version for tenant, version in store.baselines("")}
    return [Baseline(robot_type=version.robot_type, summary=version.summary) for version in latest.values()]


def export(baseline_id: str | None, out: StrPath | None, *, workspace: StrPath | None = None) -> Baseline:
    """Writes one version to a file, and returns it without its stretches. With no id, the only one in force."""
    from backtrail.workbench.recovering import open_store

    if baseline_id is None:
        ids = [version.summary.id for version in list_baselines(workspace=workspace)]
        if len(ids) != 1:
            raise UsageError(
                f"The workspace has baselines for {len(ids)} robot types. Give an id that `backtrail baseline` lists."
            )
        baseline_id = ids[0]
    if out is not None:
        paths.check_output(paths.absolute(out), ())
    with open_store(paths.workspace_folder(workspace)) as store:
        version = _stored(store, baseline_id)
    if out is not None:
        paths.write_whole_bytes(paths.absolute(out), [version.SerializeToString()])
    return Baseline(robot_type=version.robot_type, summary=version.summary)


def fit(knowledge: _core.Knowledge, robot: Robot, sample: _core.Sample, threads: int) -> bool:
    """Whether there was enough to fit. With the private variable, the benchmark leaves some evidence out."""
    return knowledge.fit(robot.parsed, sample, threads, os.environ.get("BACKTRAIL_WITHOUT", ""))
