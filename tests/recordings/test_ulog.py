import random
import re
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from pyulog import ULog
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import FINDING_KIND_GAP, SEVERITY_WARNING
from backtrail.recordings import open_recording
from backtrail.recordings.pieces import ReadOptions
from read_back import is_subsequence, read_back

PATH = Path("a.ulg")


def record(kind, body):
    return struct.pack("<HB", len(body), ord(kind)) + body


def subscribe(number, name, instance=0):
    return record("A", struct.pack("<BH", instance, number) + name.encode())


def sample(number, time_us, value=0):
    return record("D", struct.pack("<HQi", number, time_us, value))


def start(*formats, flags=0, appended_at=0):
    bits = record("B", struct.pack("<8x4Q", flags, appended_at, 0, 0))
    definitions = b"".join(record("F", text.encode()) for text in ("x:uint64_t timestamp;int32_t value;", *formats))
    return b"ULog\x01\x12\x35\x01" + bytes(8) + bits + definitions + subscribe(0, "x") + subscribe(1, "x", 1)


def read_bytes(content):
    PATH.write_bytes(content)
    return read_back(PATH)


def decoded(read, topic):
    """By rosbags, from the generated schema."""
    channel, store = read.channels[topic], get_typestore(Stores.EMPTY)
    name = channel.schema_name.replace("/", "/msg/")
    store.register(get_types_from_msg(channel.schema.decode(), name))
    return [store.deserialize_ros1(data, name) for own, _, data in read.messages if own == topic]


SAMPLES = [sample(n % 2, 1000 + n, n) for n in range(200)]
MESSAGES = [(["/x", "/x/1"][n % 2], (1000 + n) * 1000, struct.pack("<Qi", 1000 + n, n)) for n in range(200)]


@pytest.mark.parametrize("padding", [b"", b"\xee" * 3])
def test_nested_fields_keep_their_shape_and_the_top_timestamp_is_the_time(padding):
    formats = (
        "status:report[2] esc;uint64_t timestamp;float[2] q;bool armed;char[4] mode;uint8_t[3] _padding0;",
        "report:uint64_t timestamp;char[3] tag;uint8_t[1] _padding0;int16_t rpm;",
    )
    reports = struct.pack("<Q3sxh", 7, b"a\0z", -5) + struct.pack("<Q3sxh", 8, b"abc", 900)
    body = b"\2\0" + reports + struct.pack("<Q2f?4s", 55, 0.5, 2, True, b"on") + padding
    read = read_bytes(start(*formats) + subscribe(2, "status") + record("D", body))
    (status,) = decoded(read, "/status")
    assert [(esc.timestamp, esc.tag, esc.rpm) for esc in status.esc] == [(7, "a", -5), (8, "abc", 900)]
    assert (list(status.q), status.mode, read.messages[0][1], read.findings) == ([0.5, 2], "on", 55_000, [])
    assert status.armed is True
    assert b"_padding" not in read.channels["/status"].schema
    assert not open_recording(PATH, ReadOptions()).zero_is_a_time


def test_plain_and_tagged_text_is_on_one_topic():
    plain, tagged = b"3" + struct.pack("<Q", 5) + "größe".encode(), b"6" + struct.pack("<HQ", 9, 6) + b"bad \xff"
    read = read_bytes(start() + record("L", plain) + record("C", tagged))
    assert [(log.level, log.text) for log in decoded(read, "/log")] == [(3, "größe"), (6, "bad \ufffd")]
    assert [time_ns for _, time_ns, _ in read.messages] == [5000, 6000]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([(0, 10), (0, 30), (1, 5), (1, 20)], [5, 10, 20, 30]),
        ([(0, 10), (0, 30), (0, 25), (1, 20), (1, 40)], [10, 30, 20, 25, 40]),
        ([(0, 10), (0, 20), (1, 0), (0, 30)], [10, 20, 0, 30]),
        ([(0, 10), (0, 10**12), (0, 20), (0, 40), (1, 30)], [10, 10**12, 20, 30, 40]),
    ],
)
def test_topics_merge_by_time_and_each_keeps_its_order(written, expected):
    read = read_bytes(start() + b"".join(sample(*entry) for entry in written))
    assert [time_ns // 1000 for _, time_ns, _ in read.messages] == expected


def test_samples_appended_after_a_cut_record_are_read():
    before = b"".join(SAMPLES[:100]) + SAMPLES[100][:9]
    read = read_bytes(start(flags=1, appended_at=len(start() + before)) + before + b"".join(SAMPLES[100:]))
    assert (read.messages, read.findings) == (MESSAGES, [])


def test_changed_parameters_are_those_of_pyulog_without_its_repeats(public):
    path = public / "px4-dropouts/sample.ulg"
    read, log = read_back(path), ULog(str(path))
    known, expected = dict(log.initial_parameters), []
    for time_us, name, value in log.changed_parameters:
        expected += [(pytest.approx(time_us, abs=50_000), name, value)] * (known[name] != value)
        known[name] = value
    times_us = [time_ns // 1000 for topic, time_ns, _ in read.messages if topic == "/parameter_changes"]
    changes = decoded(read, "/parameter_changes")
    assert [(time_us, each.name, each.value) for time_us, each in zip(times_us, changes, strict=True)] == expected
    assert changes[0].change == "COM_AUTOS_PAR = 0 (was 1)"


def test_a_crash_dump_in_several_records_is_one_message_at_the_last_sample():
    def dump(text, is_continued):
        key = f"char[{len(text)}] hardfault_plain".encode()
        return record("M", bytes([is_continued, len(key)]) + key + text)

    parts = dump(b"Begin\n Type:Hard Fault in fi", False) + dump(b"le:a.c running task: ekf2\n r0:0", True)
    read = read_bytes(start() + sample(0, 10) + sample(0, 20) + parts)
    assert [fault.text for fault in decoded(read, "/hard_fault")] == ["Hard Fault in file:a.c running task: ekf2"]
    assert read.messages[-1][:2] == ("/hard_fault", 20_000)


def test_dropouts_are_one_warning():
    (finding,) = read_bytes(start() + record("O", b"\x1e\0") + SAMPLES[0] + record("O", b"\x0c\0")).findings
    assert (finding.kind, finding.severity) == (FINDING_KIND_GAP, SEVERITY_WARNING)
    assert "2 dropouts, of 42 ms" in finding.text


def test_a_record_of_a_later_version_is_skipped():
    read = read_bytes(start() + record("Z", b"future") + b"".join(SAMPLES))
    assert (read.messages, read.losses, len(read.findings)) == (MESSAGES, [], 1)


def test_unknown_incompatible_flags_are_refused():
    with pytest.raises(InputError, match="flags"):
        read_bytes(start(flags=2))


@pytest.mark.parametrize("definition", ["y:y again;", "y:absent inner;", "y:double[60000] values;"])
def test_an_impossible_format_costs_only_its_topic(definition):
    read = read_bytes(start(definition) + subscribe(2, "y") + sample(2, 1) + b"".join(SAMPLES))
    assert read.messages == MESSAGES
    assert ["/y" in text for text in read.losses] == [True]


def test_a_cut_gives_every_whole_sample_and_a_loss():
    content = start() + b"".join(SAMPLES)
    for cut in range(len(start()), len(content), 23):
        whole, rest = divmod(cut - len(start()), len(SAMPLES[0]))
        read = read_bytes(content[:cut])
        assert (read.messages, bool(read.losses)) == (MESSAGES[:whole], bool(rest))


def test_reading_resumes_after_a_damaged_stretch():
    chance = random.Random(1)
    for first in chance.sample(range(190), 30):
        junk = chance.choice([bytes(40), chance.randbytes(500)])
        read = read_bytes(start() + b"".join([*SAMPLES[:first], junk, *SAMPLES[first + 3 :]]))
        assert read.messages == MESSAGES[:first] + MESSAGES[first + 3 :]
        assert f"{len(start()) + first * len(SAMPLES[0]):,} to" in read.losses[0]


def test_random_damage_is_never_a_crash_a_print_or_a_silent_loss(capsys):
    chance, content = random.Random(2), start() + b"".join(SAMPLES)
    for at in [*range(7, len(start())), *chance.sample(range(len(start()), len(content)), 150)]:
        with suppress(InputError):
            read = read_bytes(content[:at] + chance.randbytes(2) + content[at + 2 :])
            assert len(read.messages) == len(MESSAGES) or read.losses, at
        with suppress(InputError):
            assert is_subsequence(read_bytes(content[:at]).messages, MESSAGES)
    assert capsys.readouterr().out == ""


def test_public_logs_hold_the_values_that_pyulog_reads(public):
    paths = sorted(public.rglob("*.ulg"))
    assert paths
    for path in paths:
        read, log = read_back(path), ULog(str(path))
        stamps = [time_ns for _, time_ns, _ in read.messages if time_ns]
        assert stamps == sorted(stamps)
        assert [entry.text for entry in decoded(read, "/log")] == [entry.message for entry in log.logged_messages]
        for topic in log.data_list:
            messages = decoded(read, f"/{topic.name}" + (f"/{topic.multi_id}" if topic.multi_id else ""))
            assert [message.timestamp for message in messages] == topic.data["timestamp"].tolist()
            for field in (f for f in topic.field_data if f.type_str != "char" and "_padding" not in f.field_name):
                value = messages[-1]
                for step in re.findall(r"\w+", field.field_name):
                    value = value[int(step)] if step.isdigit() else getattr(value, step)
                assert np.array_equal(value, topic.data[field.field_name][-1], equal_nan=True)
