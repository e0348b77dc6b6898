"""Measuring clocks, and rewriting messages onto one."""

import json

from google.protobuf import descriptor_pb2, timestamp_pb2
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from backtrail.fleet.clocks import HubClock, RobotClock
from backtrail.fleet.rewriting import Rewriter
from backtrail.recordings import decoding
from backtrail.recordings.pieces import Channel

MS = 10**6
REWRITER = Rewriter("amr-2", "map", 1500 * MS)
delays = st.integers(0, 900 * MS)


@given(st.lists(st.tuples(delays, delays), min_size=1, max_size=20), st.integers(-(10**18), 10**18), st.integers(0, 20))
def test_the_hubs_clock_is_within_the_uncertainty_however_lopsided_the_link(trips, ahead_ns, restart):
    clock, now_ns = HubClock(), 0
    for number, (there_ns, back_ns) in enumerate(trips):
        ahead_ns += 3600_000 * MS * (number == restart)
        clock.see(now_ns, now_ns + there_ns + ahead_ns, now_ns := now_ns + there_ns + back_ns)
    forth, back = clock.on_hub(5), clock.from_hub(5 + ahead_ns)
    assert abs(forth.time_ns - 5 - ahead_ns) <= forth.uncertainty_ns <= 910 * MS
    assert abs(back.time_ns - 5) <= back.uncertainty_ns


@given(
    st.sampled_from([0.5, 1, 3]),
    st.integers(10**9, 2 * 10**18),
    st.lists(st.integers(0, 10 * MS), min_size=20, max_size=20),
    st.integers(200 * MS, 3700 * MS),
)
def test_a_robots_clock_is_read_back_at_any_speed(rate, first_ns, delays_ns, moment_ns):
    clock = RobotClock(100)
    for number, delay_ns in enumerate(delays_ns):
        clock.see(number * 200 * MS, first_ns + round(number * 200 * MS * rate) - delay_ns)
    read, true_ns = clock.at(moment_ns), first_ns + round(moment_ns * rate)
    # A delay that every message has cannot be seen.
    assert abs(read.time_ns - true_ns) <= read.uncertainty_ns + max(delays_ns)
    assert read.rate is None if rate == 1 else abs(read.rate - rate) < 0.02
    assert abs(clock.when(true_ns) - moment_ns) <= max(delays_ns) / rate + 3
    assert clock.at(-1) is clock.at(3801 * MS) is clock.when(0) is clock.when(first_ns + 10**11) is None


def test_a_paused_simulation_is_within_the_uncertainty_and_what_fires_after_it_is_placed_after_it():
    """It stands at 2 s from the wall's 2 s to its 8 s, while the core takes it to run on."""
    clock = RobotClock(100)
    for wall_ms in range(0, 12_000, 200):
        quiet_ms = wall_ms - 2000 if 2000 < wall_ms < 8000 else 0
        clock.see(wall_ms * MS, (wall_ms - 6000 * (wall_ms >= 8000)) * MS, quiet_ms * MS)
    for wall_ms in range(2000, 8000, 100):
        read = clock.at(wall_ms * MS)
        assert abs(read.time_ns - 2000 * MS) <= read.uncertainty_ns
    assert clock.when(3000 * MS) == 9000 * MS


def test_json_keeps_the_shared_frame_and_a_stamp_of_zero():
    message = {"header": {"frame_id": "/map", "stamp": {"sec": 0, "nanosec": 0}}, "note": "frame_id"}
    message["links"] = [{"child_frame_id": "base", "timestamp": {"sec": 7, "nsec": 600 * MS}}]
    assert json.loads(REWRITER.of(Channel(1, "/a", "json"))(json.dumps(message).encode())) == {
        "header": {"frame_id": "map", "stamp": {"sec": 0, "nanosec": 0}},
        "note": "frame_id",
        "links": [{"child_frame_id": "amr-2/base", "timestamp": {"sec": 9, "nsec": 100 * MS}}],
    }


def test_ros_1_is_rewritten_and_a_type_with_no_frame_is_left_alone():
    store, name = get_typestore(Stores.ROS1_NOETIC), "geometry_msgs/msg/PointStamped"
    header = store.types["std_msgs/msg/Header"](4, store.types["builtin_interfaces/msg/Time"](7, 0), "laser")
    data = store.serialize_ros1(store.types[name](header, store.types["geometry_msgs/msg/Point"](1, 2, 3)), name)
    channel = Channel(1, "/a", "ros1", "geometry_msgs/PointStamped", "ros1msg", store.generate_msgdef(name)[0].encode())
    got = store.deserialize_ros1(REWRITER.of(channel)(bytes(data)), name)
    assert (got.header.seq, got.header.frame_id, got.point.z) == (4, "amr-2/laser", 3)
    assert (got.header.stamp.sec, got.header.stamp.nanosec) == (8, 500 * MS)
    assert REWRITER.of(Channel(1, "/a", "cdr", "std_msgs/msg/Bool", "ros2msg", b"bool data")) is None


def test_protobuf_is_rewritten():
    files = descriptor_pb2.FileDescriptorSet()
    timestamp_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    link = [
        {"name": "timestamp", "number": 1, "type_name": ".google.protobuf.Timestamp", "type": "TYPE_MESSAGE"},
        {"name": "parent_frame_id", "number": 2, "type": "TYPE_STRING"},
    ]
    links = [{"name": "links", "number": 1, "type_name": ".Link", "type": "TYPE_MESSAGE", "label": "LABEL_REPEATED"}]
    types = [{"name": "Link", "field": link}, {"name": "Links", "field": links}]
    files.file.add(name="a.proto", syntax="proto3", dependency=[files.file[0].name], message_type=types)
    channel = Channel(1, "/a", "protobuf", "Links", "protobuf", files.SerializeToString())
    kind = decoding.protobuf_type(channel)
    data = kind(links=[{"timestamp": {"seconds": 7}, "parent_frame_id": "odom"}]).SerializeToString()
    moved = {"timestamp": {"seconds": 8, "nanos": 500 * MS}, "parent_frame_id": "amr-2/odom"}
    assert kind.FromString(REWRITER.of(channel)(data)) == kind(links=[moved])
