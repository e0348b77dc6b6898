"""Tells the splits of one rosbag2 run from a folder of separate runs."""

from __future__ import annotations

import re
from itertools import pairwise
from pathlib import Path

from backtrail.recordings import mcap

METADATA = "metadata.yaml"
METADATA_KEY = "rosbag2_bagfile_information"

MAX_OVERLAP_NS = 1_000_000_000
MAX_PAUSE_NS = 5_000_000_000
"""Between two splits in a folder whose name does not vouch for them."""

_STORAGE = re.compile(r"([^.].*?)\.(?:db3|mcap)(?:\.zstd?)?", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+)_(0|[1-9][0-9]{0,5})")


def natural(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts run_2 before run_10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def stem(name: str) -> str | None:
    """`run_0` of `run_0.db3.zstd`, and None of a file that is not rosbag2's storage."""
    match = _STORAGE.fullmatch(name)
    return match[1] if match else None


def numbered(name: str) -> tuple[str, int] | None:
    """`("run", 0)` of `run_0.db3`. rosbag2 never pads the number."""
    match = _NUMBERED.fullmatch(stem(name) or "")
    return (match[1], int(match[2])) if match else None


def storage_files(folder: Path) -> list[Path]:
    """In natural order, where a file comes before its compressed twin."""
    files = (entry for entry in folder.iterdir() if stem(entry.name) and not entry.is_dir())
    return sorted(files, key=lambda file: natural(file.name))


def has_metadata(folder: Path) -> bool:
    """Other tools write a metadata.yaml too, so its content decides."""
    path = folder / METADATA
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return METADATA_KEY.encode() in file.read(4096)


def infer(folder: Path) -> list[Path]:
    """The splits of a rosbag2 folder that lost its metadata.yaml; none for any other folder."""
    runs: dict[str, dict[int, Path]] = {}
    files = storage_files(folder)
    for file in files:
        if split := numbered(file.name):
            runs.setdefault(split[0], {}).setdefault(split[1], file)
    own_name = folder.resolve().name
    named_alike = own_name in runs
    if not named_alike and (len(runs) != 1 or not all(numbered(file.name) for file in files)):
        return []
    run = runs[own_name] if named_alike else next(iter(runs.values()))
    if all(".db3" in file.suffixes for file in run.values()):
        is_one = named_alike or 0 in run
    else:
        is_one = 0 in run and (named_alike or len(run) > 1) and _is_one_mcap_run(run, named_alike)
    return list(run.values()) if is_one else []


def _is_one_mcap_run(run: dict[int, Path], named_alike: bool) -> bool:
    # The last split of a run that crashed may be empty, and then says nothing either way.
    outlines = {number: outline for number, file in run.items() if (outline := mcap.outline(file))}
    if not outlines:
        return named_alike
    if any(o.profile != "ros2" or not (named_alike or o.library.startswith("libmcap")) for o in outlines.values()):
        return False
    spans = [(number, outline.span_ns) for number, outline in outlines.items() if outline.span_ns]
    for (number, (start_ns, end_ns)), (next_number, (next_start_ns, _)) in pairwise(spans):
        pause_ns = next_start_ns - end_ns
        if pause_ns < -MAX_OVERLAP_NS or (next_start_ns == start_ns and not named_alike):
            return False
        if pause_ns > MAX_PAUSE_NS and not named_alike and next_number == number + 1:
            return False
    return True
