"""PX4's positions and attitudes. It has no tf, and its axes are north, east and down."""

from __future__ import annotations

import math
from typing import Any

from backtrail.viewers.rerun.geometry import Pose, has, unit

LOCAL, CENTRE, BODY = "PX4 local (east, north, up)", "PX4 centre", "PX4 body"
"""Position and attitude come in different messages, so a level frame at the centre joins them."""

_ENU_FROM_NED = Pose(rotation=(math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0))
_FRD_FROM_FLU = Pose(rotation=(1.0, 0.0, 0.0, 0.0))


def is_px4(schema_name: str) -> bool:
    return schema_name.startswith(("px4/", "px4_msgs/"))


def _type(schema_name: str) -> str:
    """A ULog says `vehicle_attitude` where px4_msgs says `VehicleAttitude`."""
    return schema_name.rpartition("/")[2].replace("_", "").lower() if is_px4(schema_name) else ""


def is_setpoint(schema_name: str) -> bool:
    return _type(schema_name) in ("trajectorysetpoint", "vehiclelocalpositionsetpoint")


def position(message: Any) -> Pose:
    north, east, down = (message.x, message.y, message.z) if has(message, "x") else message.position
    return Pose((float(east), float(north), -float(down)))


def links(schema_name: str, message: Any) -> list[tuple[str, str, Pose]]:
    """Each parent, child and pose that the message states."""
    kind, found = _type(schema_name), []
    if kind in ("vehiclelocalposition", "vehicleodometry"):
        found.append((LOCAL, CENTRE, position(message)))
    if kind in ("vehicleattitude", "vehicleodometry"):
        w, x, y, z = map(float, message.q)
        found.append((CENTRE, BODY, _ENU_FROM_NED.then(Pose(rotation=unit(x, y, z, w))).then(_FRD_FROM_FLU)))
    return found
