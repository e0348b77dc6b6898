"""Removes all that a guest sent and all that came of it, and then counts what is left."""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from backtrail.jobs import files
from backtrail.model.errors import UnavailableError, WorkspaceError
from backtrail.model.v1.token_pb2 import Receipt, Removal, Token
from backtrail.store import Store, purging
from backtrail.workbench.kept import clip_objects, homes

# How long a hub gets to stop the guest's robots.
RELEASE_WAIT_S = 25.0


class Holding(NamedTuple):
    """A place other than the tables where a tenant has things. Each function takes the workspace and the tenant."""

    what: str
    count: Callable[[Path, str], int]  # type: ignore[assignment]
    remove: Callable[[Path, str], None]


def _count_files(workspace: Path, tenant: str) -> int:
    return sum(len(names) for _, _, names in os.walk(homes.home(workspace, tenant)))


def _remove_files(workspace: Path, tenant: str) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(homes.home(workspace, tenant))


def _remove_jobs(workspace: Path, tenant: str) -> None:
    for folder in files.of_tenant(workspace, tenant):
        shutil.rmtree(folder)


HOLDINGS = [
    Holding("files", _count_files, _remove_files),
    Holding("objects", clip_objects.count, clip_objects.remove),
    Holding("job folders", lambda workspace, tenant: len(files.of_tenant(workspace, tenant)), _remove_jobs),
]


def purge(store: Store, workspace: Path, token: Token) -> Receipt:
    """The token is revoked by now. Its row goes last, so a purge that was cut short can be run again."""
    tenant, again = token.tenant_id, f"The token is revoked. Run `backtrail token revoke {token.id} --purge` again."
    removed = {}
    try:
        with _released(homes.home(workspace, tenant), again):
            copies = _remove_copies(store.of_tenant(tenant), workspace, again)
            for holding in HOLDINGS:
                removed[holding.what] = holding.count(workspace, tenant)
                holding.remove(workspace, tenant)
                if stuck := holding.count(workspace, tenant):
                    raise UnavailableError(f"{stuck:,} {holding.what} of the guest's could not be removed. {again}")
            removed["files"] += copies
            rows = purging.delete(store.database, tenant)
    except OSError as error:
        raise WorkspaceError(f"{error.filename} cannot be removed: {error.strerror}. {again}") from None
    left = purging.count(store.database, tenant) | {each.what: each.count(workspace, tenant) for each in HOLDINGS}
    removals = [Removal(what=what, removed=n, left=left[what]) for what, n in sorted((rows | removed).items())]
    return Receipt(removals=removals, verified=not any(left.values()))


def _remove_copies(store: Store, workspace: Path, again: str) -> int:
    """Clips of the guest's that lie elsewhere in the workspace, from which its incidents would be picked up again."""
    home, paths = homes.home(workspace, store.tenant or ""), [Path(file.path) for file in store.clip_files()]
    if outside := [path for path in paths if not path.is_relative_to(workspace)]:
        # With PostgreSQL, another machine reaches the same rows and none of the files.
        raise WorkspaceError(
            f"The guest's clip {outside[0]} is not in {workspace}. {again} Do so in the hub's own workspace; "
            "if that has moved, run `backtrail list` there first."
        )
    copies = [path for path in paths if not path.is_relative_to(home) and path.exists()]
    for path in copies:
        path.unlink()
    return len(copies)


@contextmanager
def in_use(home: Path) -> Iterator[None]:
    """Makes a guest's folder, and keeps a purge waiting, in this process or another."""
    home.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _released(home: Path, again: str) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True)
    descriptor, deadline = os.open(home, os.O_RDONLY), time.monotonic() + RELEASE_WAIT_S
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise UnavailableError(f"The hub is still stopping the guest's robots. {again}") from None
                time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)
