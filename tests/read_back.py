"""Reads a recording's pieces back as plain values, with Python's `mcap` standing in for the Rust core."""

import io
import sys
from array import array
from collections import Counter
from dataclasses import dataclass, field

from mcap import records
from mcap.stream_reader import StreamReader

from backtrail.model.v1.recording_pb2 import FINDING_KIND_DAMAGE, SEVERITY_LOSS, Finding
from backtrail.recordings import open_recording
from backtrail.recordings.pieces import Batch, Channel, McapFile, ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@dataclass
class ReadBack:
    channels: dict = field(default_factory=dict)
    messages: list = field(default_factory=list)
    """(topic, time_ns, data)"""
    findings: list = field(default_factory=list)
    batches: int = 0

    @property
    def counts(self):
        return dict(Counter(topic for topic, _, _ in self.messages))

    @property
    def losses(self):
        return [f.text for f in self.findings if (f.kind, f.severity) == (FINDING_KIND_DAMAGE, SEVERITY_LOSS)]


def read_back(path):
    result, topics, progress = ReadBack(), {}, 0.0
    for piece in open_recording(path, ReadOptions()).pieces():
        if isinstance(piece, Channel):
            topics[piece.id], result.channels[piece.topic] = piece.topic, piece
        elif isinstance(piece, Finding):
            result.findings.append(piece)
        elif isinstance(piece, McapFile):
            result.messages += mcap_messages(piece.path)
        elif isinstance(piece, Batch):
            at, columns = 0, (array("I", piece.channels), array("q", piece.times_ns), array("I", piece.sizes))
            for channel, time_ns, size in zip(*columns, strict=True):
                result.messages.append((topics[channel], time_ns, piece.data[at : at + size]))
                at += size
            assert at == len(piece.data)
            assert progress <= piece.progress <= 1
            progress, result.batches = piece.progress, result.batches + 1
    return result


def mcap_messages(path):
    content, topics = path.read_bytes(), {}
    for record in StreamReader(io.BytesIO(zstd.decompress(content) if path.suffix == ".zstd" else content)).records:
        if isinstance(record, records.Channel):
            topics[record.id] = record.topic
        elif isinstance(record, records.Message):
            yield topics[record.channel_id], record.log_time, record.data


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(item in remaining for item in part)
