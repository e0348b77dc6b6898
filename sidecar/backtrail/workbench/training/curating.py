"""`curate`: builds slices, keeps their manifests in the workspace, and checks them against it."""

from __future__ import annotations

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backtrail.curation import manifests, slices
from backtrail.curation.splits import Groups
from backtrail.model.errors import NotFoundError, UsageError, WorkspaceError
from backtrail.model.v1.curation_pb2 import CheckSliceResponse, Slice
from backtrail.store import FILE_NAME, Store, history
from backtrail.store.history import History
from backtrail.workbench import paths
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath

FOLDER = "slices"
_GROUPS = "groups.json"


def curate(
    spec: StrPath | None = None,
    *,
    like: StrPath | None = None,
    out: StrPath | None = None,
    workspace: StrPath | None = None,
) -> Slice:
    """Builds a slice of the confirmed and trusted (decision, outcome) pairs, and keeps its manifest.

    `spec` is a TOML file, and `like` an earlier slice whose spec to use. `out` gets a copy of the manifest.
    """
    folder = paths.workspace_folder(workspace)
    text, name = _spec_text(spec, like), str(spec or "a spec")
    if out is not None:
        paths.check_output(paths.absolute(out), [folder / FILE_NAME, *([paths.absolute(spec)] if spec else [])])
    if like is not None:
        text = find(folder, like).spec
    with open_store(folder) as store:
        made = keep(folder, store, text, name)
    if out is not None:
        paths.write_whole(paths.absolute(out), manifests.lines(made))
    return made


def check_slice(slice_id: StrPath = "", *, workspace: StrPath | None = None) -> CheckSliceResponse:
    """Says how reviews and reruns have outdated a slice: an id, a manifest's path, or by default the latest."""
    folder = paths.workspace_folder(workspace)
    with open_store(folder) as store:
        return check(folder, store, find(folder, slice_id))


def check(workspace: Path, store: Store, made: Slice) -> CheckSliceResponse:
    return slices.compare(made, today(workspace, history.read(store.database), made))


def _spec_text(spec: StrPath | None, like: StrPath | None) -> str:
    if spec is not None and like is not None:
        raise UsageError("A spec and a slice to take one from were both given. Drop one.")
    return "" if spec is None else paths.read_settings(paths.absolute(spec))


def keep(workspace: Path, store: Store, text: str, name: str) -> Slice:
    folder = workspace / FOLDER
    with _locked(folder):
        known = _groups(folder)
        made, groups = slices.build(history.read(store.database), text, name, known)
        if groups != known:
            paths.write_whole(folder / _GROUPS, [json.dumps({"format_version": 1, "groups": groups}, indent=0)])
        paths.write_whole(folder / f"{made.id}.json", manifests.lines(made))
    return made


def today(workspace: Path, now: History, made: Slice) -> Slice:
    """What the slice's spec gives now. Nothing is kept."""
    return slices.build(now, made.spec, f"the spec of {made.id}", _groups(workspace / FOLDER), made.tenant_id)[0]


def is_id(given: StrPath) -> bool:
    return isinstance(given, str) and bool(re.fullmatch("[0-9a-fA-F]{0,20}", given.strip()))


def find(workspace: Path, given: StrPath) -> Slice:
    return by_id(workspace, str(given)) if is_id(given) else manifests.read(paths.absolute(given))


def by_id(workspace: Path, given: str) -> Slice:
    prefix = given.strip().lower()
    found = list((workspace / FOLDER).glob(f"{prefix}{'[0-9a-f]' * (20 - len(prefix))}.json")) if is_id(given) else []
    if not found:
        named = f" {given[:40]!r}" if prefix else " yet"
        raise NotFoundError(f"The workspace {workspace} has no slice{named}. `backtrail curate` builds one.")
    if prefix and len(found) > 1:
        names = ", ".join(sorted(file.stem for file in found)[:8])
        raise UsageError(f"Several slices start with {prefix!r}: {names}. Give more of the id.")
    return manifests.read(max(found, key=lambda file: file.lstat().st_mtime_ns))


def _groups(folder: Path) -> Groups:
    path = folder / _GROUPS
    try:
        return {str(run): str(group) for run, group in json.loads(path.read_bytes())["groups"].items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise WorkspaceError(
            f"{path} cannot be read. It keeps each run in its split. Restore it, or delete it: "
            "runs that have copies may then change splits."
        ) from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Two slices at once must not put one new run in two groups."""
    try:
        folder.mkdir(exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise WorkspaceError(f"Cannot write in {folder}: {error.strerror}. Fix that.") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
