"""Simulates warehouse robots and writes the recordings that `backtrail demo` uses.

    python scripts/make_demo.py [FOLDER]

Each robot drives in closed loop on its own estimate of where it is. Today's shift has a wrong estimate, a pallet in an
aisle, jammed wheels and a pressed button. An earlier one that day has no fault. The weeks before are the history.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from mcap.writer import IndexType, Writer

from warehouse.floor import PALLET
from warehouse.recorder import Recorder
from warehouse.robot import Robot
from warehouse.shifts import (
    Errand,
    get_lost,
    go_to,
    hang,
    meet_the_pallet,
    run_errands,
    work_a_shift,
    work_an_uneventful_shift,
)

OUT = Path(__file__).parents[1] / "sidecar/backtrail/demo_data"
SHIFT, EARLIER_SHIFT = "warehouse.mcap", "earlier-shift.mcap"
START_NS = 1_772_443_800 * 10**9  # 2026-03-02 09:30 UTC
EARLIER_START_NS, EARLIER_S = START_NS - 3 * 3600 * 10**9, 540
# What robot.toml names. Earlier shifts keep no more, to stay small.
NAMED = {"/goal", "/plan", "/amcl_pose", "/cmd_vel", "/mode", "/odom", "/bumper", "/result", "/estop", "/heartbeat"}
MAX_BEAMS = {"nav-2.2": 120, "nav-2.3": 40}

# A folder is named ROBOT_SITE_VERSION, from which the demo writes its config. A station's name is a plain errand.
HISTORY: list[tuple[str, str, list[str | Errand]]] = [
    ("2026-02-02T08:10", "amr-07_north_nav-2.2", ["inbound", "packing", "rack D3", "rack A2", "outbound"]),
    ("2026-02-04T14:35", "amr-12_south_nav-2.2", ["rack A3", "outbound", hang, "inbound", "rack D2"]),
    ("2026-02-06T10:20", "amr-12_south_nav-2.2", ["inbound", "packing", meet_the_pallet, "charger", "rack B2"]),
    ("2026-02-09T07:45", "amr-07_north_nav-2.2", ["rack C3", "inbound", "packing", "rack A1", "rack D4"]),
    ("2026-02-12T11:05", "amr-07_north_nav-2.3", ["inbound", partial(get_lost, at_x=9.4, by=0.9), "rack A3"]),
    ("2026-02-16T15:50", "amr-03_north_nav-2.3", ["rack A2", "inbound", partial(get_lost, at_x=10.3, by=-0.7)]),
    ("2026-02-17T09:15", "amr-12_south_nav-2.3", ["inbound", "packing", meet_the_pallet, "outbound", "rack B3"]),
    ("2026-02-19T13:25", "amr-03_north_nav-2.3", ["inbound", partial(get_lost, at_x=10.0, by=0.75), "rack D3"]),
    ("2026-02-24T08:40", "amr-03_north_nav-2.3", ["rack D1", "inbound", "packing", meet_the_pallet, "charger"]),
    ("2026-02-26T16:00", "amr-12_south_nav-2.3", ["rack A4", "rack C2", "inbound", "packing", "charger"]),
]


@contextmanager
def recording(path: Path, start_ns: int, only: Collection[str] | None = None) -> Iterator[Recorder]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        # An index of each message would double the size of a recording that has only small ones.
        writer = Writer(file, index_types=IndexType.CHUNK if only else IndexType.ALL)
        writer.start("ros2", "backtrail make_demo")
        yield Recorder(writer, start_ns, only)
        writer.finish()


def write_history(folder: Path) -> dict[str, dict[str, int]]:
    """Returns the events of each recording, by its file's name."""
    events = {}
    for index, (start, setup, errands) in enumerate(HISTORY):
        began = datetime.fromisoformat(start).replace(tzinfo=timezone.utc)
        path = folder / "history" / setup / f"{began.date()}.mcap"
        with recording(path, int(began.timestamp()) * 10**9, {*NAMED, "/parameter_events"}) as out:
            out.parameters("/amcl", {"max_beams": MAX_BEAMS[setup.split("_")[2]], "max_particles": 2000})
            robot = Robot(out, 100 + index, *([PALLET] if meet_the_pallet in errands else []))
            run_errands(robot, 1000 + 340 * index, [go_to(e) if isinstance(e, str) else e for e in errands])
        events[path.name] = robot.events
    return events


def write(folder: Path) -> dict[str, dict[str, int]]:
    """Writes every recording, and returns the log time of each event, by the file's name."""
    with recording(folder / EARLIER_SHIFT, EARLIER_START_NS, NAMED) as out:
        work_an_uneventful_shift(Robot(out, 8), random.Random(1), EARLIER_S)
    with recording(folder / SHIFT, START_NS) as out:
        work_a_shift(robot := Robot(out, 7, PALLET))
    return {**write_history(folder), SHIFT: robot.events}


if __name__ == "__main__":
    for name, events in write(Path(sys.argv[1]) if sys.argv[1:] else OUT).items():
        print(f"{name}: {', '.join(events) or 'uneventful'}")
