"""Where a pattern keeps happening."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import Any

from backtrail.model.v1.incident_pb2 import Position
from backtrail.model.v1.memory_pb2 import Place

MOST = 5
# A place is a cell and the eight around it, so about 6 m across.
_CELL_M = 2.0
_AROUND = list(product((-1, 0, 1), repeat=2))
# Of the positions. On a busy floor a few always fall together by chance.
_LEAST_SHARE = 0.05


def places(positions: Sequence[Sequence[Any]]) -> list[Place]:
    """From `occurrences.positions`. Height is left out, and those of different sites or frames are never joined."""
    cells: dict[tuple[str, str, int, int], list[tuple[float, ...]]] = defaultdict(list)
    for site, frame, x, y, z in positions:
        cells[site, frame, round(x / _CELL_M), round(y / _CELL_M)].append((x, y, z))
    found, least = [], max(2, _LEAST_SHARE * len(positions))
    for site, frame, column, row in sorted(cells, key=lambda key: (-len(cells[key]), key)):
        if len(cells.get((site, frame, column, row), ())) * len(_AROUND) < least:
            continue
        near = [key for i, j in _AROUND if (key := (site, frame, column + i, row + j)) in cells]
        if sum(len(cells[key]) for key in near) >= least:
            points = [point for key in near for point in cells.pop(key)]
            x, y, z = map(fmean, zip(*points, strict=True))
            spread_m = math.sqrt(fmean(math.dist(point[:2], (x, y)) ** 2 for point in points))
            position = Position(x=x, y=y, z=z, frame=frame.partition("\n")[0])
            found.append(Place(site=site, position=position, spread_m=spread_m, incidents=len(points)))
    return sorted(found, key=lambda place: -place.incidents)[:MOST]
