"""A job's folder: the lock that says a living process drives it, its hidden workings, and its results."""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from backtrail.model.errors import NotFoundError, UsageError, WorkspaceError
from backtrail.model.v1.job_pb2 import Job, JobFile

JOBS = "jobs"
_LOCK = ".job-lock"
# Someone who only looks at the lock holds it for a moment.
_LOCK_WAIT_S = 1.0
_PIECE_BYTES = 256 << 10


def folder_of(workspace: Path, job_id: str) -> Path:
    return workspace / JOBS / job_id


def job_ids(workspace: Path) -> set[str]:
    """Only folders that a job made, since a workspace may be a folder with a `jobs` of the user's own."""
    return {lock.parent.name for lock in (workspace / JOBS).glob(f"*/{_LOCK}")}


def of_tenant(workspace: Path, tenant: str) -> list[Path]:
    found = []
    for lock in (workspace / JOBS).glob(f"*/{_LOCK}"):
        with suppress(FileNotFoundError):
            found += [lock.parent] if lock.read_bytes() == tenant.encode() else []
    return found


@contextmanager
def holding(workspace: Path, job: Job) -> Iterator[None]:
    """The right to drive a job, which ends with the block or with the process."""
    folder, deadline = folder_of(workspace, job.id), time.monotonic() + _LOCK_WAIT_S
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # So that a purge, which counts files and rows apart, finds the folder.
        (folder / _LOCK).write_bytes(job.tenant_id.encode())
        file = (folder / _LOCK).open("ab")
    except OSError as error:
        raise WorkspaceError(f"Cannot write in {folder}: {error.strerror}. Fix that.") from None
    with file:
        while not _takes(file.fileno(), fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise UsageError(f"The job {job.id} is running. Wait for it, or cancel it.")
            time.sleep(0.02)
        yield


@contextmanager
def unless_driven(folder: Path) -> Iterator[bool]:
    """True if nothing drives the job, and then nothing can begin to until the block ends."""
    with ExitStack() as opened:
        is_free = True
        with suppress(OSError):
            is_free = _takes(opened.enter_context((folder / _LOCK).open("rb")).fileno(), fcntl.LOCK_SH)
        yield is_free


def is_driven(workspace: Path, job_id: str) -> bool:
    with unless_driven(folder_of(workspace, job_id)) as is_free:
        return not is_free


def results(folder: Path) -> list[JobFile]:
    found = []
    for parent, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if name.isprintable() and not name.startswith(".")):
            with suppress(OSError):
                if not path.is_symlink():
                    found.append(JobFile(name=path.relative_to(folder).as_posix(), size_bytes=path.stat().st_size))
    return sorted(found, key=lambda file: file.name)


def named(folder: Path, name: str) -> Path:
    """A caller's text is only compared with what is there, and never made into a path."""
    names = [file.name for file in results(folder)]
    if name not in names:
        raise NotFoundError(
            f"The job {folder.name} has no file {name[:80]!r}. It has {', '.join(names[:10]) or 'none, or no longer'}."
        )
    return folder / name


def pieces(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_PIECE_BYTES), b"")
    except OSError as error:
        raise WorkspaceError(f"{path} cannot be read: {error.strerror}. Check its permissions and its disk.") from None


def size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += 0 if name == _LOCK else Path(parent, name).lstat().st_size
    return total


def remove(folder: Path, *, with_lock: bool = True) -> None:
    """The lock of a job that can be resumed stays, or two processes could each hold one."""
    for path in [folder] if with_lock else [each for each in folder.glob("*") if each.name != _LOCK]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                path.unlink()


def _takes(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
