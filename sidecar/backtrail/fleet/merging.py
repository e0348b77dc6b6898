"""Writes the clips of one event as one MCAP file."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

from mcap.reader import make_reader
from mcap.records import Message
from mcap.writer import Writer

from backtrail.fleet import timeline
from backtrail.fleet.rewriting import Rewriter
from backtrail.fleet.timeline import Side
from backtrail.model.errors import InputError
from backtrail.recordings.pieces import Channel

METADATA = "backtrail.group"


def merge(sides: Sequence[Side], out: BinaryIO) -> list[str]:
    """The first of `sides` fired. Returns what a reader must know."""
    present = [side for side in sides if side.clip]
    # A simulation's clock may have started after another robot's clip did, and MCAP has no time before zero.
    starts_ns = [side.incident.clip.start_ns - side.ahead_ns for side in present if side.incident]
    lift_ns = (-min(starts_ns) // 10**9 + 1) * 10**9 if min(starts_ns) < 0 else 0
    notes = dict.fromkeys([f"{lift_ns // 10**9} s is added to every time, so that none is below zero."] * bool(lift_ns))
    writer = Writer(out)
    writer.start("", "backtrail-group")
    for side in sides:
        facts = {"robot_id": side.part.robot_id, "remarks": " ".join(timeline.remarks(side, sides[0]))}
        if side.clip:
            facts |= {"incident_id": side.part.incident_id, "prefix": side.prefix}
            facts |= {"added_ns": str(lift_ns - side.ahead_ns), "uncertainty_ns": str(side.uncertainty_ns)}
        writer.add_metadata(METADATA, facts)
    streams = (_messages(side, lift_ns - side.ahead_ns, writer, notes) for side in present)
    for message in heapq.merge(*streams, key=lambda each: each.log_time):
        writer.add_message(message.channel_id, message.log_time, message.data, message.publish_time, message.sequence)
    writer.finish()
    return list(notes)


def _messages(side: Side, shift_ns: int, writer: Writer, notes: dict[str, None]) -> Iterator[Message]:
    rewriter = Rewriter(side.prefix, side.part.shared_frame, shift_ns)
    known: dict[int, tuple[int, str, Callable[[bytes], bytes] | None]] = {}
    schemas = {0: 0}

    def unchanged(topic: str) -> None:
        notes[f"{topic} cannot be decoded, so any frames and stamps in it are still {side.part.robot_id}'s own."] = None

    for schema, channel, message in _read(side):
        if channel.id not in known:
            described = (schema.name, schema.encoding, schema.data) if schema else ("", "", b"")
            if schema and schema.id not in schemas:
                schemas[schema.id] = writer.register_schema(*described)
            topic, encoding = f"/{side.prefix}/{channel.topic.removeprefix('/')}", channel.message_encoding
            own = writer.register_channel(topic, encoding, schemas[schema.id if schema else 0], channel.metadata)
            # A decoder may raise anything at all for bytes that a robot wrote.
            try:
                known[channel.id] = own, topic, rewriter.of(Channel(own, topic, encoding, *described))
            except Exception:
                known[channel.id] = own, topic, None
                unchanged(topic)
        message.channel_id, topic, rewrite = known[channel.id]
        try:
            message.data = rewrite(message.data) if rewrite else message.data
        except Exception:
            unchanged(topic)
        message.log_time = min(max(message.log_time + shift_ns, 0), 2**64 - 1)
        if 0 < message.publish_time + shift_ns < 2**64 and message.publish_time:
            message.publish_time += shift_ns
        yield message


def _read(side: Side) -> Iterator[tuple[Any, Any, Message]]:
    assert side.clip
    try:
        with side.clip.open("rb") as file:
            yield from make_reader(file, validate_crcs=True).iter_messages(log_time_order=True)
    # The reader has no base class for what a damaged file makes it raise.
    except Exception:
        raise InputError(f"The clip of {side.part.robot_id} is damaged, or has just been removed. Try again.") from None
