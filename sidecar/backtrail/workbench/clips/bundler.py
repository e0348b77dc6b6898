"""Bundles in a running sidecar. Each passes through a file with no name, so nothing is left if the sidecar dies."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from backtrail.model.errors import UnavailableError, UsageError, WorkspaceError
from backtrail.model.v1 import bundle_pb2 as api
from backtrail.model.wording import size
from backtrail.store import Store

MAX_WHOLE_BYTES = 24 << 20
"""Of a bundle that comes or goes as one message."""
_AT_ONCE, _TURN_WAIT_S = 2, 30.0
_CHUNK_BYTES = 256 << 10


class Bundler:
    def __init__(
        self,
        store: Store,
        workspace: Path,
        clip_file: Callable[[str], Path],
        go_on: Callable[[], None],
        on_change: Callable[[], None],
    ) -> None:
        self._store, self._workspace, self._clip_file = store, workspace, clip_file
        self._go_on, self._on_change = go_on, on_change
        self._turns = threading.Semaphore(_AT_ONCE)

    def file(self, request: api.DownloadBundleRequest) -> tuple[BinaryIO, api.BundleContents]:
        """The caller closes it."""
        from backtrail.workbench.clips.bundling import write

        if request.all and request.ids:
            raise UsageError("A bundle is of some ids or of everything. Give one of the two.")
        ids = None if request.all else list(request.ids)
        with self._turn(), ExitStack() as opened:
            file = opened.enter_context(tempfile.TemporaryFile(dir=self._workspace))
            with tempfile.TemporaryDirectory(prefix=".bundle-", dir=self._workspace) as scratch:
                contents = write(self._store, ids, self._clip, file, Path(scratch))
            file.seek(0)
            opened.pop_all()
        return file, contents

    def download(self, request: api.DownloadBundleRequest) -> Iterator[api.DownloadBundleResponse]:
        file, contents = self.file(request)
        with file:
            yield api.DownloadBundleResponse(contents=contents)
            while data := file.read(_CHUNK_BYTES):
                yield api.DownloadBundleResponse(data=data)

    def whole(self, request: api.DownloadBundleRequest) -> api.DownloadBundleResponse:
        file, contents = self.file(request)
        with file:
            if contents.size_bytes > MAX_WHOLE_BYTES:
                raise UsageError(
                    f"The bundle takes {size(contents.size_bytes)}, over the {size(MAX_WHOLE_BYTES)} that a viewer "
                    "can be sent. Run `backtrail bundle` with --server."
                )
            return api.DownloadBundleResponse(data=file.read(), contents=contents)

    def take(self, pieces: Iterable[bytes]) -> api.ImportBundleResponse:
        from backtrail.workbench.clips.unbundling import take

        with self._disk(), tempfile.TemporaryFile(dir=self._workspace) as file:
            # It is on the disk twice for a moment, and the robot's own clips still need room.
            most = shutil.disk_usage(self._workspace).free // 3
            for piece in pieces:
                self._go_on()
                if file.seek(0, os.SEEK_CUR) + len(piece) > most:
                    raise UsageError(f"The bundle is over {size(most)}, a third of the free disk. Free some space.")
                file.write(piece)
            try:
                with self._turn():
                    return take(self._store, self._workspace, file, self._go_on)
            finally:
                self._on_change()

    def _clip(self, incident_id: str) -> Path:
        self._go_on()
        return self._clip_file(incident_id)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._turns.acquire(timeout=_TURN_WAIT_S):
            raise UnavailableError("The sidecar is busy with other bundles. Try again later.")
        try:
            with self._disk():
                yield
        finally:
            self._turns.release()

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WorkspaceError(f"Cannot write in {self._workspace}: {error.strerror}. Free some space.") from None
