"""Small recordings whose messages are known."""

import random
import sqlite3
from contextlib import closing

from mcap.writer import Writer as McapWriter
from rosbags.rosbag1 import Writer as BagWriter
from rosbags.typesys import Stores, get_typestore

QOS = "- durability: 1"


def some_messages(count, seed=0, sizes=(4, 30, 200)):
    """(topic, time_ns, data), with times that are not in order."""
    chance = random.Random(seed)
    return [
        (
            chance.choice(["/a", "/b"]),
            10**18 + n * 1000 + chance.randrange(5000),
            chance.randbytes(chance.choice(sizes)),
        )
        for n in range(count)
    ]


def write_db3(path, messages, page_bytes=1024):
    """In Humble's schema."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            PRAGMA page_size = {page_bytes}; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF;
            CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT);
            CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT,
                                offered_qos_profiles TEXT);
            CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
            CREATE INDEX timestamp_idx ON messages (timestamp ASC);
            INSERT INTO schema VALUES (3, 'humble');""")
        for topic in ("/a", "/b", "/quiet"):
            database.execute("INSERT INTO topics VALUES (NULL, ?, 'std_msgs/msg/String', 'cdr', ?)", (topic, QOS))
        insert(database, messages)
    return path


def insert(database, messages):
    database.executemany("INSERT INTO messages VALUES (NULL, (SELECT id FROM topics WHERE name = ?), ?, ?)", messages)


def write_metadata(folder, files, count=0):
    (folder / "metadata.yaml").write_text(
        "rosbag2_bagfile_information:\n  version: 5\n  storage_identifier: ''\n  duration: {nanoseconds: 1}\n"
        f"  message_count: {count}\n  topics_with_message_count:\n    - message_count: 1\n"
        f"  relative_file_paths: {list(files)}\n"
    )


def write_mcap(path, seconds=(1, 2), profile="ros2", library="libmcap 0.8.0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = McapWriter(file)
        writer.start(profile, library)
        channel = writer.register_channel("/a", "cdr", 0)
        for second in seconds:
            writer.add_message(channel, second * 10**9, b"data", second * 10**9)
        writer.finish()
    return path


def write_bag(path, messages, compression="none", chunk_bytes=4000):
    writer, store = BagWriter(path), get_typestore(Stores.ROS1_NOETIC)
    writer.chunk_threshold = chunk_bytes
    if compression != "none":
        writer.set_compression(BagWriter.CompressionFormat[compression.upper()])
    with writer:
        connections = {
            topic: writer.add_connection(topic, "std_msgs/msg/String", typestore=store, latching=int(topic == "/a"))
            for topic in ("/a", "/b", "/quiet")
        }
        for topic, time_ns, data in messages:
            writer.write(connections[topic], time_ns, data)
    return path
