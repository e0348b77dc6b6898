"""Reading a stretch by the index gives what a whole reading gives, in every format that has one."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from mcap.reader import make_reader
from mcap.writer import IndexType, Writer
from rosbags.rosbag1 import Writer as BagWriter
from rosbags.typesys import Stores, get_typestore

import backtrail
from backtrail.recordings import db3_index
from ros_writers import write_db3, write_metadata
from scenes import START_NS, config, cut_short, decision, messages_of, ns, only, rule, times, warnings

STRING = "std_msgs/msg/String"
TOPICS = ("/a", "/b", "/quiet", "/map", "/tf_static")
CONFIG = decision("/b") + decision("/quiet") + rule('data == "stop"')


def text(value, format_name):
    data = value.encode() + (b"" if format_name == "bag" else b"\0")
    return (b"" if format_name == "bag" else b"\0\1\0\0") + len(data).to_bytes(4, "little") + data


def scene(stops, seed=0, end=1000):
    """Two static transforms and a goal at the start, a map that is replaced, and two busy topics."""
    chance = random.Random(seed)
    once = [(0, "/tf_static", "base"), (30, "/tf_static", "laser"), (2, "/map", "old"), (100, "/map", "new")]
    busy = [(n + chance.random() / 4, "/b", f"{chance.random():.9f}") for n in range(1, end)]
    flags = [(n + 0.5, "/a", "stop" if n in stops else "go") for n in range(end)]
    return sorted([*once, (3, "/quiet", "goal"), *busy, *flags])


def write_mcap(path, messages, **options):
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=800, **options)
        writer.start("ros2")
        schema = writer.register_schema(STRING, "ros2msg", b"string data")
        latched = {"offered_qos_profiles": "- durability: 1"}
        channels = {t: writer.register_channel(t, "cdr", schema, latched if t == "/map" else {}) for t in TOPICS}
        for time, topic, value in messages:
            writer.add_message(channels[topic], ns(time), text(value, "mcap"), ns(time))
        writer.finish()
    return path


def write_sqlite(path, messages):
    write_db3(path, [])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE topics SET offered_qos_profiles = ''")
        for topic in TOPICS[3:]:
            database.execute("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', '- durability: 1')", (topic, STRING))
        rows = [(TOPICS.index(topic) + 1, ns(time), text(value, "db3")) for time, topic, value in messages]
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows)
    return path


def write_bag(path, messages):
    writer, types = BagWriter(path), get_typestore(Stores.ROS1_NOETIC)
    writer.chunk_threshold = 1500
    with writer:
        connections = {t: writer.add_connection(t, STRING, typestore=types, latching=int(t == "/map")) for t in TOPICS}
        for time, topic, value in messages:
            writer.write(connections[topic], ns(time), text(value, "bag"))
    return path


def write(format_name, messages):
    suffix, _, is_split = format_name.partition(" ")
    writer = {"mcap": write_mcap, "db3": write_sqlite, "bag": write_bag}[suffix]
    if not is_split:
        return writer(Path(f"run.{suffix}"), messages)
    Path("run").mkdir()
    size = len(messages) // 4 + 1
    files = [writer(Path(f"run/run_{n}.{suffix}"), messages[n * size : (n + 1) * size]) for n in range(4)]
    # Its duration is wrong, and so is its order.
    write_metadata(Path("run"), [file.name for file in reversed(files)])
    return Path("run")


FORMATS = ["mcap", "mcap split", "db3", "db3 split", "bag"]


@pytest.fixture(autouse=True)
def configured(isolated):
    config(CONFIG)


def within(path, at, span, **options):
    return backtrail.attribute(path, at=f"{at}s", within=f"{span}s", baseline="none", **options)


@pytest.mark.parametrize("format_name", FORMATS)
def test_any_span_gives_the_whole_readings_incidents_from_a_fraction_of_the_messages(format_name):
    chance = random.Random(format_name)
    stops = set(chance.sample(range(2, 998, 2), 60))
    path = write(format_name, scene(stops))
    whole = {incident.id: incident for incident in backtrail.attribute(path, store=False, baseline="none").incidents}
    for at in (0, 250, 1000, *(chance.randrange(1000) for _ in range(3))):
        result = within(path, at, 30, store=False)
        assert sorted(times(result)) == [stop + 0.5 for stop in sorted(stops) if abs(stop + 0.5 - at) <= 30]
        for incident in result.incidents:
            expected = whole[incident.id]
            assert (incident.bindings, incident.clip) == (expected.bindings, expected.clip)
            assert incident.origin == expected.origin
        assert result.recordings[0].messages < 200
        assert {topic.topic for topic in result.recordings[0].topics} >= {"/map", "/quiet"}
        assert result.complete and not any("was read" in note for note in result.notes)


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_clip_by_the_index_holds_its_window_and_what_was_in_force(format_name):
    messages = scene({900})
    backtrail.clip(only(within(write(format_name, messages), 890, 30)).id, "clip.mcap")
    clipped = [(c.topic, m.data) for _, c, m in messages_of("clip.mcap") if not c.topic.startswith("/backtrail")]
    carried = [("/tf_static", "base"), ("/quiet", "goal"), ("/tf_static", "laser"), ("/map", "new")]
    inside = [(topic, value) for time, topic, value in messages if 840.5 <= time <= 905.5]
    assert clipped == [(topic, text(value, format_name)) for topic, value in carried + inside]


def test_damage_is_met_only_in_the_chunks_that_the_span_needs():
    path = write("mcap", scene({300, 900}))
    with path.open("rb") as file:
        chunks = make_reader(file).get_summary().chunk_indexes
    chunk = next(chunk for chunk in chunks if chunk.message_end_time > ns(320))
    with path.open("r+b") as file:
        file.seek(chunk.chunk_start_offset + chunk.chunk_length - 20)
        file.write(b"\xff" * 10)
    far, near = within(path, 900, 30), within(path, 300, 30)
    assert (times(far), far.complete) == ([900.5], True)
    assert (times(near), near.complete) == ([300.5], False)
    assert not backtrail.clip(only(far).id, "clip.mcap").clip.missing


def unindexed_bag(messages):
    content = write("bag", messages).read_bytes()
    at = content.index(b"index_pos=") + 10
    Path("run.bag").write_bytes(
        content[:at] + bytes(8) + content[at + 8 : int.from_bytes(content[at : at + 8], "little")]
    )
    return "run.bag"


def unindexed_db3(messages):
    with closing(sqlite3.connect(write("db3", messages))) as database:
        database.execute("DROP INDEX timestamp_idx")
    return "run.db3"


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda messages: cut_short(write("mcap", messages), 0.8), "has no index"),
        (lambda messages: write_mcap(Path("a.mcap"), messages, use_chunking=False), "messages that no index lists"),
        (lambda messages: write_mcap(Path("a.mcap"), messages, index_types=IndexType.CHUNK), "which topics"),
        (lambda messages: write_mcap(Path("a.mcap"), messages, repeat_channels=False), "damaged or incomplete"),
        (unindexed_bag, "has no whole index"),
        (unindexed_db3, "has no index"),
    ],
)
def test_without_an_index_all_is_read_and_the_run_says_why(make, why):
    result = within(make(scene({100, 500})), 490, 30)
    assert times(result) == [500.5]
    assert any(note.startswith("All of ") and why in note for note in result.notes)
    assert "Rules found 1 more outside the span" in "".join(result.notes)
    assert not result.recordings[0].parts


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_clock_that_jumps_back_is_read_whole_and_both_passes_of_the_time_count(format_name):
    again = [message for message in scene({510}, seed=1, end=600) if message[0] > 400]
    result = within(write(format_name, scene({500}, end=700) + again), 500, 30)
    assert sorted(
        (incident.origin.clock_jumps, time) for incident, time in zip(result.incidents, times(result), strict=True)
    ) == [
        (0, 500.5),
        (1, 510.5),
    ]
    assert any("jumps back" in note for note in result.notes)


def test_a_jump_inside_one_chunk_is_noticed_while_reading():
    messages = scene({500})
    at = next(place for place, message in enumerate(messages) if message[0] > 510)
    messages[at:at] = [message for message in messages if 505 < message[0] <= 510]
    with Path("run.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        schema = writer.register_schema(STRING, "ros2msg", b"string data")
        channels = {topic: writer.register_channel(topic, "cdr", schema) for topic in TOPICS}
        for time, topic, value in messages:
            writer.add_message(channels[topic], ns(time), text(value, "mcap"), ns(time))
        writer.finish()
    result = within("run.mcap", 500, 30)
    assert times(result) == [500.5] and any("jumps back" in note for note in result.notes)


def test_a_last_split_that_was_cut_short_costs_the_others_nothing():
    path = write("mcap split", scene({100, 800}))
    cut_short(path / "run_3.mcap", 0.6)
    early, late = within(path, 100, 30), within(path, 800, 30)
    assert (times(early), early.complete, early.recordings[0].messages < 200) == ([100.5], True, True)
    assert (times(late), late.complete) == ([800.5], False)


def test_a_db3_says_when_its_search_for_earlier_messages_was_cut_short(monkeypatch):
    monkeypatch.setattr(db3_index, "ROWS_BEFORE", 50)
    monkeypatch.setattr(db3_index, "ROWS_AT_START", 20)
    result = within(write("db3", scene({900})), 900, 30)
    assert times(result) == [900.5] and "no index by topic" in warnings(result)
    assert {topic.topic for topic in result.recordings[0].topics} == set(TOPICS)


@pytest.mark.parametrize("format_name", ["mcap", "bag"])
def test_a_corrupt_index_never_changes_the_answer(format_name):
    path = write(format_name, scene({200}, end=300))
    content, chance = path.read_bytes(), random.Random(1)
    tail = content.index(b"index_pos=") + 10 if format_name == "bag" else len(content) - 28
    index_at = int.from_bytes(content[tail : tail + 8], "little")
    # A ROS 1 index has no checksum, and its connections are believed by a whole reading too.
    index_at = content.index(b"op=\x06", index_at) if format_name == "bag" else index_at
    for _ in range(25):
        at = chance.randrange(index_at, len(content) - 4)
        path.write_bytes(content[:at] + chance.randbytes(4) + content[at + 4 :])
        assert [i.outcome.time_ns - START_NS for i in within(path, 200, 20, store=False).incidents] == [200_500_000_000]
