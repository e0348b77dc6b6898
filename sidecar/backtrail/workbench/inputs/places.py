"""Where a recording is: on this disk, or in S3. Nothing of S3 is loaded for the first."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import InputError
from backtrail.recordings import find, passed_over
from backtrail.workbench import paths
from backtrail.workbench.progress import Progress, part

if TYPE_CHECKING:
    from backtrail.model.s3_settings import S3
    from backtrail.workbench.inputs.fetching import Mirror, Remote
    from backtrail.workbench.inputs.reading import Learning, Reading

    Place = Path | Remote


def is_s3(given: object) -> bool:
    """Only text can be: a `Path` has lost the second slash."""
    return isinstance(given, str) and given[:5].lower() == "s3://"


def spelled(given: paths.StrPath) -> Path | str:
    return os.fspath(given) if is_s3(given) else paths.absolute(given)


def search(given: Sequence[Path | str], others: Sequence[Path], workspace: Path) -> tuple[list[Place], list[str]]:
    """The recordings, those on this disk first, and the tables that were passed over.

    `others` are files that a folder may hold and that are no recordings, such as what an earlier run wrote.
    """
    local = [each for each in given if isinstance(each, Path)]
    here = [path for path in find(local) if path in local or path not in others] or local
    found: dict[str, Place] = {str(path): path for path in here}
    tables = [table.name for table in passed_over(local, [*here, *others])]
    for url in (each for each in given if isinstance(each, str)):
        from backtrail.workbench.inputs import prefixes

        remotes, names = prefixes.search(url, _settings(workspace))
        found |= {str(remote): remote for remote in remotes}
        tables += names
    return list(found.values()), tables


def read(place: Place, reading_of: Callable[[Path, Progress], Reading | None], progress: Progress) -> Reading | None:
    """What is read from a copy names the recording's own address."""
    if isinstance(place, Path):
        return reading_of(place, progress)
    with _copied(place, part(progress, 0, 2)) as (path, mirror):
        if not (reading := reading_of(path, part(progress, 1, 2))):
            return None
    for message in chain([reading.recording], (incident for incident, _ in reading.incidents), reading.successes):
        mirror.rename(message)
    return replace(reading, again=lambda learning: read_again(place, reading, learning, lambda _: progress(1.0)))


def read_again(place: Place, first: Reading, learning: Learning, progress: Progress) -> Reading:
    from backtrail.workbench.inputs import reading

    def reading_of(path: Path, progress: Progress) -> Reading:
        return reading.read(first.robot.open(path), first.robot, progress, reported=first.reported, learning=learning)

    again = read(place, reading_of, progress)
    assert again is not None
    return again


@contextmanager
def on_disk(recording: paths.StrPath, workspace: Path, progress: Progress) -> Iterator[Path]:
    """One recording's path, for as long as the block lasts."""
    if isinstance(place := spelled(recording), Path):
        yield place
        return
    from backtrail.workbench.inputs import prefixes

    with _copied(prefixes.one(place, _settings(workspace)), progress) as (path, _):
        yield path


@contextmanager
def _copied(remote: Remote, progress: Progress) -> Iterator[tuple[Path, Mirror]]:
    from backtrail.workbench.inputs import fetching

    if not remote.objects:
        raise InputError(f"There is no recording at {remote}. Check the bucket and the prefix.")
    with fetching.mirror() as mirror:
        yield fetching.fetch(remote, mirror, progress), mirror


def _settings(workspace: Path) -> S3:
    from backtrail.model.settings import load_settings

    return load_settings(workspace).s3
