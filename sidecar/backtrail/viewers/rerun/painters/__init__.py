"""A painter draws one topic. Which ones a topic gets depends on its first message's shape, never on its name."""

from backtrail.viewers.rerun.painters.cameras import Camera
from backtrail.viewers.rerun.painters.grids import Grid
from backtrail.viewers.rerun.painters.joints import Joints
from backtrail.viewers.rerun.painters.logs import Diagnostics, Log
from backtrail.viewers.rerun.painters.markers import Markers, SceneUpdates
from backtrail.viewers.rerun.painters.numbers import Numbers
from backtrail.viewers.rerun.painters.painter import Painter
from backtrail.viewers.rerun.painters.poses import Footprint, Path, Poses
from backtrail.viewers.rerun.painters.ranges import Cloud, Scan

PAINTERS: tuple[type[Painter], ...] = (
    Camera,
    Grid,
    Scan,
    Cloud,
    Markers,
    SceneUpdates,
    Log,
    Diagnostics,
    Path,
    Footprint,
    Poses,
    Joints,
    Numbers,
)
"""Tried in order, up to the first that fits and `is_whole`."""
