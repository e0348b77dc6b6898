"""Measures `attribute --within 1m` and the clip after it, on a recording of 5 GB and on one of two minutes."""

from __future__ import annotations

import argparse
import sqlite3
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from mcap.reader import NonSeekingReader
from measuring import Cost, load, measure
from rosbags.rosbag1 import Writer as BagWriter
from rosbags.typesys import Stores, get_typestore

import backtrail

# At 180 MB a minute.
SHORT_S, LONG_S = 120, 1680
ROUNDS = 5


def messages(source: Path) -> Iterator[tuple[str, str, int, bytes]]:
    with source.open("rb") as file:
        for schema, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            yield channel.topic, schema.name if schema else "", message.log_time, message.data


def write_db3(source: Path, out: Path) -> None:
    with closing(sqlite3.connect(out)) as database, database:
        database.executescript("""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
            CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
            CREATE INDEX timestamp_idx ON messages (timestamp ASC);""")
        ids: dict[str, int | None] = {}
        for topic, type_name, time_ns, data in messages(source):
            if topic not in ids:
                ids[topic] = database.execute(
                    "INSERT INTO topics VALUES (NULL, ?, ?, 'cdr')", (topic, type_name)
                ).lastrowid
            database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (ids[topic], time_ns, data))


def write_bag(source: Path, out: Path) -> None:
    types = get_typestore(Stores.ROS2_HUMBLE)
    ros1 = get_typestore(Stores.ROS1_NOETIC)
    ros1.register({name: fields for name, fields in types.fielddefs.items() if name.startswith("tf2_msgs/")})
    with BagWriter(out) as writer:
        connections = {}
        for topic, type_name, time_ns, data in messages(source):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, type_name, typestore=ros1)
            writer.write(connections[topic], time_ns, types.cdr_to_ros1(data, type_name))


WRITERS: dict[str, Callable[[Path, Path], None]] = {"db3": write_db3, "bag": write_bag}


def recording(work: Path, seconds: int, suffix: str) -> Path:
    source = load(work, f"sensors-{seconds}s", "--seconds", str(seconds), "--sensors")
    out = source.with_suffix(f".{suffix}")
    if not out.exists():
        unfinished = out.with_name(f"unfinished.{suffix}")
        unfinished.unlink(missing_ok=True)
        WRITERS[suffix](source, unfinished)
        unfinished.rename(out)
    return out


def once(path: Path, seconds: int) -> tuple[Cost, Cost]:
    """With no config, in a new workspace. The span is the last two minutes, furthest from what was latched."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        command = [sys.executable, "-m", "backtrail", "--workspace", folder]
        found = measure([*command, "attribute", path, "--at", f"{seconds - 60}s", "--within", "1m"])
        incident = backtrail.list_incidents(workspace=folder)[-1]
        return found, measure([*command, "clip", incident.id, "--out", Path(folder, "clip.mcap")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder with room for 6 GB for each format")
    parser.add_argument("--formats", nargs="+", choices=["mcap", *WRITERS], default=["mcap"])
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print("| recording | GB | `attribute`, s | CPU s | MB | `clip`, s |\n| --- | --- | --- | --- | --- | --- |")
    for suffix in options.formats:
        paths = {seconds: recording(options.work, seconds, suffix) for seconds in (SHORT_S, LONG_S)}
        # In turns, so that a change in the machine's load falls on both.
        rounds = [{seconds: once(path, seconds) for seconds, path in paths.items()} for _ in range(ROUNDS)]
        for seconds, path in paths.items():
            rows = [
                (found.wall_s, found.cpu_s, found.peak_mb, cut.wall_s) for found, cut in (r[seconds] for r in rounds)
            ]
            wall_s, cpu_s, peak_mb, cut_s = map(statistics.median, zip(*rows, strict=True))
            size = f"{suffix}, {seconds // 60} min | {path.stat().st_size / 1e9:.1f}"
            print(f"| {size} | {wall_s:.2f} | {cpu_s:.2f} | {peak_mb:.0f} | {cut_s:.2f} |", flush=True)


if __name__ == "__main__":
    main()
