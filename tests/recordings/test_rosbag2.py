from pathlib import Path

import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from backtrail.model.errors import InputError
from backtrail.recordings import open_recording
from backtrail.recordings.pieces import ReadOptions
from read_back import read_back, zstd
from ros_writers import some_messages, write_db3, write_mcap, write_metadata

BAG = Path("bag")
MESSAGES = some_messages(110)
NAMES = [f"bag_{number}.db3" for number in range(11)]


@pytest.fixture
def split(isolated):
    for number, name in enumerate(NAMES):
        write_db3(BAG / name, MESSAGES[number * 10 :][:10])
    write_metadata(BAG, reversed(NAMES), len(MESSAGES))


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_what_rosbags_writes_is_read_back(storage):
    with Writer(BAG, version=9, storage_plugin=storage) as writer:
        store = get_typestore(Stores.ROS2_JAZZY)
        topics = {topic: writer.add_connection(topic, "std_msgs/msg/String", typestore=store) for topic in ("/a", "/b")}
        for topic, time_ns, data in MESSAGES:
            writer.write(topics[topic], time_ns, data)
    read = read_back(BAG)
    assert (read.messages, read.findings) == (MESSAGES, [])
    if storage == StoragePlugin.SQLITE3:
        assert (read.channels["/a"].schema_encoding, read.channels["/a"].schema) == ("ros2msg", b"string data\n")


def test_splits_are_read_in_the_order_of_their_numbers(split):
    read = read_back(BAG / "metadata.yaml")
    assert (read.messages, read.findings) == (MESSAGES, [])


@pytest.mark.parametrize("text", [None, "", "rosbag2_bagfile_information: [", "rosbag2_bagfile_information: 3", "\0"])
def test_missing_or_broken_metadata_only_warns(split, text):
    (BAG / "metadata.yaml").unlink() if text is None else (BAG / "metadata.yaml").write_text(text)
    read = read_back(BAG)
    assert (read.messages, read.losses, len(read.findings)) == (MESSAGES, [], 1)


def test_a_wrong_count_or_an_unlisted_split_loses_nothing(split):
    write_metadata(BAG, NAMES[:3], 9999)
    read = read_back(BAG)
    assert (read.messages, read.losses) == (MESSAGES, [])
    assert "9,999" in read.findings[0].text


@pytest.mark.parametrize("content", [None, b"", b"junk", b"SQLite format 3\0"])
def test_an_unusable_split_is_a_loss_and_the_others_are_read(split, content):
    (BAG / NAMES[1]).unlink() if content is None else (BAG / NAMES[1]).write_bytes(content)
    read = read_back(BAG)
    assert read.messages == MESSAGES[:10] + MESSAGES[20:]
    assert [NAMES[1] in text for text in read.losses] == [True]


def test_a_gap_in_the_numbers_is_a_loss_without_metadata(split):
    (BAG / NAMES[4]).unlink()
    (BAG / "metadata.yaml").unlink()
    assert "split 4 is missing" in read_back(BAG).losses[0]


def test_a_pointer_in_place_of_a_split_is_refused(split):
    (BAG / NAMES[3]).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match=r"bag_3\.db3 is a Git LFS pointer"):
        read_back(BAG)


def test_metadata_alone_is_refused():
    BAG.mkdir()
    write_metadata(BAG, NAMES[:1])
    with pytest.raises(InputError, match=r"no readable.*bag_0\.db3"):
        read_back(BAG)


@pytest.mark.parametrize("listed", ["bag_0.mcap", "bag_0.mcap.zstd"])
def test_a_compressed_twin_or_a_stray_clip_doubles_nothing(listed):
    plain = write_mcap(BAG / "bag_0.mcap")
    (BAG / "bag_0.mcap.zstd").write_bytes(zstd.compress(plain.read_bytes()))
    write_mcap(BAG / "clip.mcap")
    write_metadata(BAG, [listed])
    read = read_back(BAG)
    assert (read.counts, read.losses) == ({"/a": 2}, [])
    assert "clip.mcap" in read.findings[0].text


def test_the_fingerprint_survives_a_move_and_the_loss_of_metadata(split):
    before = open_recording(BAG, ReadOptions()).fingerprint
    (BAG / "metadata.yaml").unlink()
    assert open_recording(BAG.rename("moved"), ReadOptions()).fingerprint == before
