"""Passes the live robot's channels, clock and messages on to the viewers that want them."""

from __future__ import annotations

import asyncio
from collections.abc import Collection

from backtrail.viewers.foxglove.viewer import Viewer
from backtrail.workbench.live.relaying import Batch, Relay
from backtrail.workbench.sidecar import Sidecar

# About a viewer's frame rate while it has a topic of the robot's, and otherwise only enough to keep its clock.
_BUSY_S, _IDLE_S = 0.025, 0.1


async def relay_robot(sidecar: Sidecar, viewers: Collection[Viewer]) -> None:
    clock_ns = 0
    with sidecar.relay() as relay:
        while True:
            live = [viewer for viewer in viewers if viewer.playback is None]
            wanted = {topic for viewer in live for topic in viewer.subscriptions if topic in relay.channels}
            relay.want(wanted)
            batch = relay.take()
            if has_jumped := batch.time_ns < clock_ns:
                # A message from before the jump would run the viewers' clocks on again.
                batch = batch._replace(messages=[each for each in batch.messages if each.time_ns <= batch.time_ns])
            clock_ns = batch.time_ns
            for viewer in live:
                _pass_on(relay, batch, viewer, has_jumped)
            await asyncio.sleep(_BUSY_S if wanted else _IDLE_S)


def _pass_on(relay: Relay, batch: Batch, viewer: Viewer, has_jumped: bool) -> None:
    if batch.has_new_channels or not viewer.is_live:
        viewer.offer(relay.channels)
    if has_jumped or not viewer.is_live:
        viewer.jump(batch.time_ns)
    viewer.is_live = True
    for topic in viewer.take_fresh(relay.channels):
        # One that is in the batch as well follows in its turn.
        for message in relay.latched(topic):
            if message not in batch.messages:
                viewer.owe(topic, message.time_ns, message.data)
    for channel, time_ns, data in batch.messages:
        if relay.channels.get(channel.topic, channel).id == channel.id:
            viewer.send(channel.topic, time_ns, data)
    viewer.outbox.tick(batch.time_ns)
    if batch.dropped:
        viewer.outbox.warn_of_loss()
