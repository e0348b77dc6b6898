"""Copies a clip for a bundle. The robot's messages stay as they are, and the incident and config in it are replaced."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.stream_reader import StreamReader
from mcap.writer import Writer

from backtrail.bundles import scrubbing
from backtrail.model.errors import InputError
from backtrail.model.v1.bundle_pb2 import MessageRange
from backtrail.model.v1.incident_pb2 import Incident

_INCIDENTS, _INCIDENT, _CONFIG = "/backtrail/incidents", "backtrail.v1.Incident", "robot.toml"


class Ranges:
    """The log times of a clip's messages, by topic."""

    def __init__(self, times_ns: dict[str, list[int]] | None = None) -> None:
        self._times_ns = {topic: sorted(times) for topic, times in sorted((times_ns or {}).items())}

    def whole(self) -> list[MessageRange]:
        return [self._range(topic, 0, len(times)) for topic, times in self._times_ns.items()]

    def within(self, topic: str, start_ns: int, end_ns: int) -> MessageRange | None:
        times = self._times_ns.get(topic, [])
        first, after = bisect_left(times, start_ns), bisect_right(times, max(start_ns, end_ns))
        return self._range(topic, first, after) if after > first else None

    def _range(self, topic: str, first: int, after: int) -> MessageRange:
        times = self._times_ns[topic]
        return MessageRange(
            topic=topic, first_index=first, count=after - first, start_ns=times[first], end_ns=times[after - 1]
        )


def copy(clip: Path, incident: Incident, out: BinaryIO) -> Ranges:
    writer, encoded = Writer(out), incident.SerializeToString()
    schemas: dict[int, int] = {0: 0}
    channels: dict[int, tuple[int, str]] = {}
    times_ns: dict[str, list[int]] = defaultdict(list)
    by_publish_time = False
    for record in _records(clip):
        if isinstance(record, records.Message):
            channel, topic = channels[record.channel_id]
            data = encoded if topic == _INCIDENTS else record.data
            writer.add_message(channel, record.log_time, data, record.publish_time, record.sequence)
            times_ns[topic].append(min(record.publish_time if by_publish_time else record.log_time, 2**63 - 1))
        elif isinstance(record, records.Header):
            writer.start(record.profile, record.library)
        elif isinstance(record, records.Schema) and record.id not in schemas:
            schemas[record.id] = writer.register_schema(record.name, record.encoding, record.data)
        elif isinstance(record, records.Channel) and record.id not in channels:
            schema = schemas.get(record.schema_id, 0)
            own = writer.register_channel(record.topic, record.message_encoding, schema, record.metadata)
            channels[record.id] = own, record.topic
        elif isinstance(record, records.Metadata):
            writer.add_metadata(record.name, record.metadata)
        elif isinstance(record, records.Attachment):
            data = encoded if record.name == _INCIDENT else record.data
            if record.name == _CONFIG:
                text = scrubbing.config_text(data.decode(errors="replace"))
                data, by_publish_time = text.encode(), 'source = "publish_time"' in text
            writer.add_attachment(record.create_time, record.log_time, record.name, record.media_type, data)
    writer.finish()
    return Ranges(times_ns)


def _records(clip: Path) -> Iterator[records.McapRecord]:
    try:
        with clip.open("rb") as file:
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, records.DataEnd):
                    return
                yield record
    # The reader has no base class for what a damaged file makes it raise.
    except Exception:
        raise InputError("Its clip is damaged, or has just been removed.") from None
