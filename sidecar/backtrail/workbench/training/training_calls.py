"""What a sidecar's callers may ask about training data. The heavy libraries load with the first such call."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import AccessError, UsageError
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.store import Store
from backtrail.workbench import paths
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.folders import MAX_PATH_LENGTH, AllowedFolders
from backtrail.workbench.progress import Progress

if TYPE_CHECKING:
    from backtrail.workbench.training.sources import Reach

EXPORTS = "exports"
MAX_SPEC_BYTES = 1 << 20


def export_folders(given: Iterable[Path]) -> list[Path]:
    folders = [paths.absolute(folder) for folder in given]
    for folder in folders:
        if not os.path.isdir(folder):  # noqa: PTH112 (Path's raises without permission)
            raise UsageError(f"{folder} is no folder, so exports cannot go there. Check --allow-export.")
    return folders


@dataclass(frozen=True)
class TrainingCalls:
    store: Store
    workspace: Path
    robot: Robot
    readable: AllowedFolders
    writable: list[Path]
    turn: Callable[[], AbstractContextManager[None]]
    """Each call reads the whole history, or recordings, so they run one at a time."""
    go_on: Progress

    def curate(self, request: pb.CurateRequest) -> pb.CurateResponse:
        from backtrail.workbench.training import curating

        if request.spec and request.like:
            raise UsageError("Both `spec` and `like` were given. Drop one.")
        if len(request.spec) > MAX_SPEC_BYTES:
            raise UsageError("The spec is over 1 MiB, which no spec is. Send a spec's TOML.")
        with self.turn():
            text = curating.by_id(self.workspace, request.like).spec if request.like else request.spec
            return pb.CurateResponse(slice=curating.keep(self.workspace, self.store, text, "the spec"))

    def check_slice(self, request: pb.CheckSliceRequest) -> pb.CheckSliceResponse:
        from backtrail.workbench.training import curating

        with self.turn():
            return curating.check(self.workspace, self.store, curating.by_id(self.workspace, request.id))

    def export_slice(self, request: pb.ExportSliceRequest) -> pb.ExportSliceResponse:
        from backtrail.workbench.training import curating, exporting

        with self.turn():
            out, made = self._admit_out(request.out), curating.by_id(self.workspace, request.id)
            return exporting.write(self.store, self.workspace, made, request, out, self._reach(), self.go_on)

    def plan_uploads(self, request: pb.PlanUploadsRequest) -> pb.PlanUploadsResponse:
        from backtrail.workbench.training import uploading

        with self.turn():
            return uploading.plan(self.store, self.workspace, request, self._reach(), self.go_on)

    def _reach(self) -> Reach:
        from backtrail.workbench.training.sources import Reach

        return Reach(self.readable, self.robot)

    def _admit_out(self, given: str) -> Path:
        """The real path, which lies under the workspace's `exports` or a folder that the owner allowed."""
        if not given.isprintable() or not 0 < len(given) <= MAX_PATH_LENGTH:
            raise UsageError(f"{given[:80]!r} is no path. Give `out` the name of a new folder.")
        own = self.workspace / EXPORTS
        out = Path(os.path.normpath(own / given))
        for folder in (own, *self.writable):
            # The spelling is judged first, so that the answer never depends on what exists outside.
            real = Path(os.path.realpath(folder))
            is_inside = folder in out.parents or real in out.parents
            if is_inside and (parent := Path(os.path.realpath(out.parent))).is_relative_to(real):
                if folder == own:
                    own.mkdir(exist_ok=True)
                return parent / out.name
        raise AccessError(
            f"{given} is outside the folders that this sidecar may export to. Give a plain name, which goes in its "
            "workspace. Its owner can add a folder with `backtrail serve --allow-export DIR`."
        )
