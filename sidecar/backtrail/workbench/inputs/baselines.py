"""Which baseline is in force, and the files and ids that pin one."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail import _core
from backtrail.model.errors import ConfigError, NotFoundError, UsageError
from backtrail.model.v1.baseline_pb2 import Baseline
from backtrail.model.v1.incident_pb2 import BaselineSummary
from backtrail.workbench import paths
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.paths import StrPath

if TYPE_CHECKING:
    from backtrail.store import Store

MAX_FILE_BYTES = 512 << 20
NONE_YET = "There is no baseline yet. `backtrail attribute` and `backtrail serve` learn one."
_WAY_OUT = "Give a file that `backtrail baseline --out` wrote, an id that `backtrail baseline` lists, or none."


@dataclass(frozen=True)
class Pinned:
    robot_type: str
    sample: _core.Sample

    def doubt(self, robot_type: str) -> str | None:
        if self.robot_type in (robot_type, ""):
            return None
        return f"The pinned baseline is of the robot type {self.robot_type!r}, not {robot_type!r}."


def robot_type(robot: Robot, stated: str = "") -> str:
    """The embodiment, or what the recording states. Without either, robots are alike by their id and topics."""
    topics = "\0".join(sorted(topic.lstrip("/") for topic in robot.parsed.stream_topics))
    alone = f"{robot.parsed.robot_id or 'unnamed'} (topics {hashlib.sha256(topics.encode()).hexdigest()[:8]})"
    return robot.parsed.embodiment or stated or alone


def summary(sample: _core.Sample) -> BaselineSummary:
    return BaselineSummary.FromString(sample.summary())


def is_off(choice: StrPath | None) -> bool:
    return choice is not None and os.fspath(choice) == "none"


def pinned(choice: StrPath, workspace: Path) -> Pinned:
    """A file, or a version in the workspace, which is only read."""
    path, given = paths.absolute(choice), os.fspath(choice)
    if not re.fullmatch("[0-9a-fA-F]{4,64}", given) or os.path.isfile(path):  # noqa: PTH113 (Path's can raise)
        return _read(path)
    # An incident names the empty baseline when nothing could be learned, and no workspace stores that.
    if given == summary(empty := _core.Sample(b"")).id:
        return Pinned("", empty)
    from backtrail.store import Store

    with Store.open(workspace, create=False) as store:
        version = _stored(store, given)
    return Pinned(version.robot_type, _core.Sample(version.SerializeToString()))


def _seal(body: bytes | memoryview) -> bytes:
    return Baseline(checksum=hashlib.sha256(body).digest()).SerializeToString()


def _read(path: Path) -> Pinned:
    from google.protobuf.message import DecodeError

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, which no baseline is. {_WAY_OUT}")
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES)
    except OSError as error:
        raise ConfigError(f"The baseline {path} cannot be read: {error.strerror}. {_WAY_OUT}") from None
    if not data:
        raise ConfigError(f"The baseline {path} is empty. {_WAY_OUT}")
    # The id covers only the stretches' keys, so it would not show a changed number.
    with suppress(DecodeError, ValueError):
        if data.endswith(_seal(memoryview(data)[: -len(_seal(b""))])):
            return Pinned(Baseline.FromString(data).robot_type, _core.Sample(data))
    raise ConfigError(f"{path} is no baseline, or one that is damaged or cut short. {_WAY_OUT}")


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
    from backtrail.workbench.kept.recovering import open_store

    with open_store(paths.workspace_folder(workspace)) as store:
        latest = {(tenant, version.robot_type): version for tenant, version in store.baselines("")}
    return [Baseline(robot_type=version.robot_type, summary=version.summary) for version in latest.values()]


def export(baseline_id: str | None, out: StrPath | None, *, workspace: StrPath | None = None) -> Baseline:
    """Writes one version to a file, and returns it without its stretches. With no id, the only one in force."""
    from backtrail.store.database import FILE_NAME
    from backtrail.workbench.kept.recovering import open_store

    if baseline_id is None:
        ids = [version.summary.id for version in list_baselines(workspace=workspace)]
        if not ids:
            raise NotFoundError(NONE_YET)
        if len(ids) > 1:
            raise UsageError(
                f"The workspace has baselines for {len(ids)} robot types. Give an id that `backtrail baseline` lists."
            )
        baseline_id = ids[0]
    folder = paths.workspace_folder(workspace)
    if out is not None:
        paths.check_output(paths.absolute(out), [folder / FILE_NAME])
    with open_store(folder) as store:
        version = _stored(store, baseline_id)
    if out is not None:
        body = version.SerializeToString()
        paths.write_whole_bytes(paths.absolute(out), [body, _seal(body)])
    return Baseline(robot_type=version.robot_type, summary=version.summary)


def fit(knowledge: _core.Knowledge, robot: Robot, sample: _core.Sample, threads: int) -> bool:
    """Whether there was enough to fit. With the private variable, the benchmark leaves some evidence out."""
    return knowledge.fit(robot.parsed, sample, threads, os.environ.get("BACKTRAIL_WITHOUT", ""))
