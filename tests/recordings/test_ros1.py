import random
import re
import struct
from pathlib import Path

import pytest
from rosbags.rosbag1 import Reader

from read_back import is_subsequence, read_back
from ros_writers import some_messages, write_bag

MESSAGES = some_messages(300)


@pytest.fixture(scope="module", params=["none", "bz2", "lz4"])
def bag(request, tmp_path_factory):
    """The bytes of a bag, and by rosbags' reading its index's place and each chunk's (start, end, messages)."""
    path = write_bag(tmp_path_factory.mktemp("bag") / "a.bag", MESSAGES, request.param)
    with Reader(path) as reader:
        places = [(reader.chunks[info.pos], sum(info.connection_counts.values())) for info in reader.chunk_infos]
    content = path.read_bytes()
    (index_at,) = struct.unpack_from("<Q", content, content.index(b"index_pos=") + 10)
    return content, index_at, [(chunk.datapos, chunk.datapos + chunk.datasize, count) for chunk, count in places]


def read_bytes(content):
    Path("a.bag").write_bytes(content)
    return read_back(Path("a.bag"))


def unindexed(content):
    return re.sub(b"(?s)(?<=index_pos=).{8}", bytes(8), content, count=1)


def test_messages_come_as_written_with_their_connections(bag):
    read = read_bytes(bag[0])
    assert (read.messages, read.findings) == (MESSAGES, [])
    assert read.channels["/a"].metadata["latching"] == "1"
    assert read.channels["/b"].metadata.get("latching") != "1"
    assert (read.channels["/quiet"].schema_name, read.channels["/quiet"].schema) == (
        "std_msgs/String",
        b"string data\n",
    )


@pytest.mark.parametrize("compression", ["none", "bz2", "lz4"])
def test_chunks_larger_than_a_batch_are_read(compression):
    messages = [("/a", n, bytes([n]) * 900_000) for n in range(5)]
    read = read_back(write_bag(Path("a.bag"), messages, compression, chunk_bytes=3 << 20))
    assert (read.messages, read.findings) == (messages, [])


def test_a_missing_or_cut_index_only_warns(bag):
    content, index_at, _ = bag
    for variant in (unindexed(content[:index_at]), content[:index_at], content[:-3]):
        read = read_bytes(variant)
        assert (read.messages, read.losses) == (MESSAGES, [])
        assert "index" in read.findings[0].text


def test_the_open_chunk_of_a_killed_recorder_is_read(bag):
    content, _, chunks = bag
    start, end, _ = chunks[-1]
    content = bytearray(unindexed(content[:end]))
    size_at = content.rindex(b"size=", 0, start) + 5
    content[size_at : size_at + 4] = content[start - 4 : start] = bytes(4)
    read = read_bytes(content)
    assert (read.messages, read.losses) == (MESSAGES, [])
    assert read_bytes(content[:-20]).losses


def test_a_cut_gives_a_prefix_and_a_loss(bag):
    content, index_at, chunks = bag
    for cut in [*random.Random(1).sample(range(100, index_at), 60), 20, chunks[2][1]]:
        read = read_bytes(content[:cut])
        assert read.messages == MESSAGES[: len(read.messages)]
        assert len(read.messages) >= sum(count for _, end, count in chunks if end <= cut)
        assert "cut short" in read.losses[0]


def test_a_cut_inside_a_plain_chunk_loses_only_the_cut_message():
    content = write_bag(Path("whole.bag"), MESSAGES).read_bytes()
    last = next(n for n in range(100, 300) if len(MESSAGES[n][2]) > 20)
    assert read_bytes(content[: content.index(MESSAGES[last][2]) + 5]).messages == MESSAGES[:last]


def test_a_corrupt_chunk_is_skipped_even_if_it_declared_the_topics(bag):
    content, _, chunks = bag
    for start, end, count in chunks:
        for first in (start, start - 30):
            read = read_bytes(content[:first] + b"\xff" * (end - first) + content[end:])
            assert is_subsequence(read.messages, MESSAGES)
            assert len(read.messages) == len(MESSAGES) - count
            assert read.losses


def test_a_huge_length_costs_at_most_its_chunk(bag):
    content, _, chunks = bag
    for start, _, count in chunks:
        read = read_bytes(content[: start - 4] + b"\xf0\xff\xff\xff" + content[start:])
        assert is_subsequence(read.messages, MESSAGES)
        assert len(read.messages) >= len(MESSAGES) - count


def test_random_damage_is_never_a_crash_or_a_silent_loss(bag):
    chance = random.Random(2)
    for _ in range(150):
        damaged, at = bytearray(bag[0]), chance.choice([chance.randrange(13, 90), chance.randrange(4100, len(bag[0]))])
        damaged[at : at + 4] = chance.randbytes(4)
        read = read_bytes(damaged)
        assert len(read.messages) == len(MESSAGES) or read.losses, at


def test_public_bags_read_as_rosbags_reads_them(public):
    paths = [path for path in public.rglob("*.bag") if "unindexed" not in path.name]
    assert paths
    for path in paths:
        with Reader(path) as reader:
            expected = sorted((c.topic, time_ns, bytes(data)) for c, time_ns, data in reader.messages())
        assert sorted(read_back(path).messages) == expected
