"""Takes a table reader's pieces apart, for the tests of CSV, JSON Lines and LeRobot."""

import json
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from backtrail.model.v1 import recording_pb2 as pb
from backtrail.recordings import tables
from backtrail.recordings.pieces import Batch, Channel, Episode, ReadOptions, Source


@dataclass
class Read:
    source: Source
    channels: dict = field(default_factory=dict)
    topics: list = field(default_factory=list)
    times: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    episodes: list = field(default_factory=list)
    warnings: str = ""
    losses: str = ""

    def column(self, name):
        return [row.get(name) for row in self.rows]

    def fields(self, topic):
        return json.loads(self.channels[topic].schema)["properties"]


def refuse(token):
    raise AssertionError(f"{token} is not JSON")


def take_apart(source):
    read, topics = Read(source), {}
    for piece in source.pieces():
        if isinstance(piece, Channel):
            topics[piece.id], read.channels[piece.topic] = piece.topic, piece
        elif isinstance(piece, Episode):
            read.episodes.append((piece.name, piece.task, len(read.rows)))
        elif isinstance(piece, Batch):
            read.topics += [topics[number] for number in array("I", piece.channels)]
            read.times += array("q", piece.times_ns)
            start = 0
            for size in array("I", piece.sizes):
                read.rows.append(json.loads(piece.data[start : start + size], parse_constant=refuse))
                start += size
        elif (piece.kind, piece.severity) == (pb.FINDING_KIND_DAMAGE, pb.SEVERITY_LOSS):
            read.losses += piece.text
        else:
            assert (piece.kind, piece.severity) == (pb.FINDING_KIND_FORMAT, pb.SEVERITY_WARNING)
            read.warnings += piece.text
    assert len(read.topics) == len(read.times) == len(read.rows)
    return read


def read_table(content, name="run.csv", column=None):
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return take_apart((tables.open_csv if path.suffix == ".csv" else tables.open_jsonl)(path, ReadOptions(column)))
