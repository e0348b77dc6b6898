"""Where a pattern keeps happening."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from backtrail.model.v1.incident_pb2 import Position
from backtrail.model.v1.memory_pb2 import Place

MOST = 5
# A place is a cell with those up to this many away, so about 5 m across.
_REACH = 2
# Of the pattern's incidents with a position. On a busy floor a few always fall together by chance.
_LEAST_SHARE = 0.05


def places(cells: Sequence[Sequence[Any]]) -> list[Place]:
    """From `occurrences.cells`. Cells of different sites or frames are never joined."""
    left = {tuple(cell[:5]): cell[5:] for cell in cells}
    least = max(2, _LEAST_SHARE * sum(count for count, *_ in left.values()))
    found, steps = [], range(-_REACH, _REACH + 1)
    for site, frame, column, row, floor in list(left):
        if (site, frame, column, row, floor) not in left:
            continue
        near = ((site, frame, column + i, row + j, floor) for i, j in product(steps, steps))
        joined = [left.pop(key) for key in near if key in left]
        if (total := sum(count for count, *_ in joined)) >= least:
            x, y, z, square = (sum(cell[0] * cell[n] for cell in joined) / total for n in range(1, 5))
            position = Position(x=x, y=y, z=z, frame=frame.partition("\n")[0])
            spread_m = math.sqrt(max(square - x * x - y * y, 0))
            found.append(Place(site=site, position=position, spread_m=spread_m, incidents=total))
    return sorted(found, key=lambda place: -place.incidents)[:MOST]
