import re
import socket
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtrail
from backtrail import _core
from backtrail.model.v1.recording_pb2 import Topic
from backtrail.workbench.setup.sampling import Sample, Traffic
from backtrail.workbench.setup.wizard import WHOLE, Setup
from steady_bridge import Offer, bridge


def active(text):
    return "\n".join(line for line in text.splitlines() if not line.startswith("#"))


def stream(name, size, rate_hz, schema="pkg/msg/Blob"):
    return Traffic(Topic(topic=name, schema=schema, count=10, size_bytes=10 * size), rate_hz)


def setup(*traffic, **choices):
    return Setup(Sample("ws://127.0.0.1:8765", "ws://127.0.0.1:8765", 5 * 10**9, list(traffic)), **choices)


def test_silent_topics_get_rules_only_where_their_type_makes_it_plain():
    offers = [
        Offer("/estop", "std_msgs/msg/Bool"),
        Offer("/estop_ok", "std_msgs/msg/Bool"),
        Offer("/bumper", "base/msg/Bumper", schema="uint8 LEFT = 0\nuint8 PRESSED=1\nuint8 bumper\nuint8 state # 1"),
        Offer("/collision", "base/msg/Contacts", schema="bool valid\nfloat32[] forces"),
        Offer("/takeover", "", schema={"type": "object", "properties": {"active": {"type": "boolean"}}}),
        Offer("/goal_pose", "geometry_msgs/msg/PoseStamped"),
    ]
    with bridge(*offers) as robot:
        text = backtrail.init(bridge=robot.url, listen="1s", out="robot.toml")
    assert Path("robot.toml").read_text() == text
    rules = re.findall(r'\[\[outcomes]]\ntopic = "(.*)"\noutcome_kind = "(.*)"\nwhen = "(.*)"', active(text))
    assert rules == [
        ("/bumper", "collision", "state != 0"),
        ("/estop", "e_stop", "data"),
        ("/takeover", "teleop_takeover", "active"),
    ]
    assert '[[decisions]]\ntopic = "/goal_pose"' in text
    assert "No message came" in text
    assert _core.Config(text, "robot.toml").bridge_url == robot.url


def test_a_bridge_with_no_topic_writes_nothing():
    with bridge() as robot, pytest.raises(backtrail.InputError, match="offers no topic"):
        backtrail.init(bridge=robot.url, listen="1s", out="robot.toml")
    assert not Path("robot.toml").exists()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({}, backtrail.InputError, "No connection to the bridge"),
        ({"listen": "0s"}, backtrail.UsageError, "from 1s to 10m"),
        ({"listen": "soon"}, backtrail.UsageError, "Cannot read the duration"),
        ({"recording": "run.mcap"}, backtrail.UsageError, "only one of"),
        ({"out": "mine.toml"}, backtrail.UsageError, "exists"),
    ],
)
def test_what_cannot_work_is_refused(options, error, words):
    Path("mine.toml").write_text("# mine")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(error, match=words):
            backtrail.init(bridge=f"ws://127.0.0.1:{deaf.getsockname()[1]}", **options)
    assert Path("mine.toml").read_text() == "# mine"


def test_small_messages_cost_forty_bytes_more_and_a_latched_one_counts_once():
    latched = Traffic(Topic(topic="/map", count=1, size_bytes=6_000_000), 0)
    assert setup(stream("/tick", 10, 1000), latched, memory_mb=16).held_s() == pytest.approx(200, rel=0.001)


def test_a_rate_limit_lowers_the_cost_and_never_raises_it():
    camera = stream("/camera", 999_960, 10)
    assert setup(camera, max_rates_hz={"/camera": 2}).held_s() == pytest.approx(128, rel=0.001)
    assert setup(camera, max_rates_hz={"/camera": 50}).held_s() == pytest.approx(25.6, rel=0.001)


@given(st.lists(st.tuples(st.integers(1, 10**7), st.floats(0.1, 1000)), min_size=1, max_size=6), st.integers(1, 2000))
def test_the_advised_memory_holds_a_whole_clip(streams, memory_mb):
    traffic = [stream(f"/t{index}", *each) for index, each in enumerate(streams)]
    chosen = setup(*traffic, memory_mb=memory_mb, max_rates_hz={each.name: WHOLE for each in traffic})
    advised = re.search(r'max_memory = "(\d+)MB"', chosen.verdict())
    assert (int(advised[1]) if advised else memory_mb) * 1e6 >= 65 * sum((size + 40) * hz for size, hz in streams)


@given(st.text(min_size=1, max_size=20).filter(lambda name: name.isprintable() and name == name.strip()))
def test_any_name_makes_a_config_that_loads(name):
    text = setup(stream(f"/x{name}", 100, 1, "sensor_msgs/msg/Image"), robot_id=name).draft().text()
    assert _core.Config(text, "robot.toml").robot_id == name
