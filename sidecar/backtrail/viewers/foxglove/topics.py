"""The topics that the port itself publishes."""

from __future__ import annotations

from functools import cache

from backtrail import _core
from backtrail.recordings.pieces import Channel

UPDATES = "/backtrail/updates"
INCIDENTS = "/backtrail/incidents"
BINDINGS = "/backtrail/bindings"
LOG = "/backtrail/log"
PLOT = "/backtrail/plot"


@cache
def own_channels() -> dict[str, Channel]:
    return {channel.topic: channel for channel in _core.annotation_channels()}
