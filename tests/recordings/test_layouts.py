"""The bundled layouts, on db3 files that carry no definitions. rosbags writes the messages."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from backtrail import _core
from backtrail.recordings import layouts, ros_types
from backtrail.recordings.definitions import Definitions
from backtrail.recordings.layouts.fitting import fits
from backtrail.recordings.pieces import Channel
from read_back import read_back
from ros_writers import insert, write_db3

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CDR = b"\0\1\0\0"


def recorded(topic, type_name, *messages, folders=()):
    path = write_db3(Path("bag_0.db3"), [])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', '')", (topic, type_name))
        insert(database, [(topic, n + 1, message) for n, message in enumerate(messages)])
    return Definitions(folders).complete(read_back(path).channels[topic])


def tree_log(has_uid):
    store = get_typestore(Stores.ROS2_HUMBLE)
    uid = "uint16 uid\n" * has_uid
    change = f"builtin_interfaces/Time timestamp\nstring node_name\n{uid}string previous_status\nstring current_status"
    store.register(get_types_from_msg(change, "n/msg/Change"))
    store.register(get_types_from_msg("builtin_interfaces/Time timestamp\nChange[] event_log", "n/msg/Log"))
    time = store.types["builtin_interfaces/msg/Time"](1, 2)
    event = store.types["n/msg/Change"](time, "FollowPath", *[7] * has_uid, "RUNNING", "FAILURE")
    return bytes(store.serialize_cdr(store.types["n/msg/Log"](time, [event]), "n/msg/Log"))


@pytest.mark.parametrize("pack", [bytes, zstd.compress])
@pytest.mark.parametrize("has_uid", [False, True])
def test_the_bytes_choose_the_layout_whatever_distribution_is_stated(has_uid, pack):
    message = tree_log(has_uid)
    channel = recorded("/behavior_tree_log", "nav2_msgs/msg/BehaviorTreeLog", pack(message))
    assert _core.read_fields(channel, ["event_log[0].current_status"], message) == [["FAILURE"]]


@pytest.mark.parametrize(
    ("topic", "size", "failsafe_at"),
    [("vehicle_status", 71, 46), ("vehicle_status", 84, 56), ("vehicle_status_v1", 80, 56), ("a_v4", 84, 58)],
)
def test_a_px4_layout_follows_the_size_and_the_topics_version(topic, size, failsafe_at):
    message = CDR + bytes(at == failsafe_at for at in range(size))
    channel = recorded(f"/fmu/out/{topic}", "px4_msgs/msg/VehicleStatus", message)
    assert _core.read_fields(channel, ["failsafe"], message) == [[1]]


@pytest.mark.parametrize(
    ("topic", "body"),
    [("/vehicle_status", bytes(96)), ("/vehicle_status_v9", bytes(80)), ("/vehicle_status_v1", b"\7" * 80)],
)
def test_a_topic_that_fits_no_layout_stays_undecoded(topic, body):
    assert not recorded(topic, "px4_msgs/msg/VehicleStatus", CDR + body).schema


def test_where_two_layouts_fit_only_the_fields_they_share_are_given():
    lines = recorded("/vehicle_command", "px4_msgs/msg/VehicleCommand", CDR + bytes(56)).schema.decode().splitlines()
    assert "uint32 command" in lines
    assert lines[-1] == "uint8 source_system"


def test_the_users_own_definition_comes_first():
    Path("msgs/nav2_msgs/msg").mkdir(parents=True)
    Path("msgs/nav2_msgs/msg/SpeedLimit.msg").write_text("uint8 ours")
    assert recorded("/t", "nav2_msgs/msg/SpeedLimit", CDR + b"\1", folders=[Path("msgs")]).schema == b"uint8 ours\n"


def test_a_topic_with_no_messages_is_still_declared():
    assert b"action_type" in recorded("/state", "nav2_msgs/msg/CollisionMonitorState").schema


@pytest.mark.parametrize(("name", "is_known"), [("CollisionMonitorState", True), ("BehaviorTreeLog", False)])
def test_with_no_message_to_look_at_only_a_layout_that_never_changed_is_used(name, is_known):
    assert bool(Definitions([]).complete(Channel(0, "/t", "cdr", f"nav2_msgs/msg/{name}")).schema) == is_known


def test_every_bundled_layout_is_whole():
    for file in Path(layouts.__file__).parent.glob("*.toml"):
        for line in (line for line in file.read_text().splitlines() if line.startswith("[")):
            name = f"{file.stem}/{line.strip('[]')}"
            releases = layouts.candidates(name, "/t")
            assert releases
            for release in releases:
                channel = Channel(0, "/t", "cdr", name, metadata={layouts.FITTING_KEY: release})
                assert get_types_from_msg(Definitions([]).complete(channel).schema.decode(), name)


@given(st.integers(0, 70), st.binary(max_size=8), st.binary(min_size=4, max_size=8))
def test_a_cut_or_lengthened_message_does_not_fit_and_a_changed_one_raises_nothing(at, noise, tail):
    name, message = "nav2_msgs/BehaviorTreeLog", tree_log(False)
    types = layouts.candidates(name, "/t")["humble"]

    def find(used):
        return types.get(used) or ros_types.standard(used, "humble")

    assert fits(message, name, find)
    assert not fits(message[: min(at, len(message) - 1)], name, find)
    assert not fits(message + tail, name, find)
    fits(message[:at] + noise + message[at + len(noise) :], name, find)
