"""`--ros2` beside real rclpy publishers. The story is played once, since DDS is slow to start."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

import backtrail
from backtrail.cli import main
from backtrail.ros2 import listening
from backtrail.ros2.listening import Once
from backtrail.ros2.node import NotBuiltError, Qos, Taken, message_class
from scenes import messages_of

ROS = Path(__file__).parents[2] / ".venv-ros2"
CONFIG = """
[[decisions]]
topic = "/cmd_vel"
[[outcomes]]
topic = "/estop"
outcome_kind = "e_stop"
[[outcomes]]
topic = "/custom"
outcome_kind = "fault"
when = "id == 3"
[clip]
before = "1500ms"
after = "200ms"
exclude = ["/camera"]
[[clip.limits]]
topic = "/chatter"
max_rate = 2
"""


def played():
    """What story.py saw."""
    commands = (["unshare", "--net", "true"], ["unshare", "--net", "--map-root-user", "true"])
    alone = next((command[:-1] for command in commands if not subprocess.run(command).returncode), None)
    if not (ROS / "complete").exists() or not alone:
        reason = "needs `scripts/setup-ros2`, and the right to make a network namespace"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    Path("robot.toml").write_text(CONFIG)
    Path("overlay/share/std_msgs/msg").mkdir(parents=True)
    Path("overlay/share/std_msgs/msg/String.msg").write_text("string as_installed")
    paths = [Path(backtrail.__file__).parents[1], Path(__file__).parents[1]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    command = [*alone, sys.executable, Path(__file__).with_name("story.py"), ROS]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, start_new_session=True) as story:
        try:
            return json.loads(story.communicate(timeout=300)[0])
        finally:
            with suppress(ProcessLookupError):
                os.killpg(story.pid, signal.SIGKILL)


def by_topic(topics):
    return {each["topic"]: each for each in topics}


def test_a_real_publisher_triggers_a_clip_with_its_static_transforms():
    seen = played()
    (incident,) = backtrail.list_incidents()
    assert (incident.outcome.kind, incident.bindings[0].topic, seen["code"]) == ("e_stop", "/cmd_vel", 0)
    store, said, schemas = get_typestore(Stores.ROS2_JAZZY), {}, {}
    for schema, channel, message in messages_of(incident.clip.path):
        if channel.message_encoding == "cdr":
            said.setdefault(channel.topic, []).append(store.deserialize_cdr(message.data, schema.name))
            schemas[channel.topic] = schema.data.decode()
    # They were published once, before the sidecar started, and heard before the clip begins.
    assert sorted(each.child_frame_id for each in said["/tf_static"]) == ["camera", "laser"]
    assert schemas["/chatter"].strip() == "string as_installed"
    assert "/camera" not in said and seen["graph"]["camera"] == 0
    assert len(said["/chatter"]) <= 5 < len(said["/cmd_vel"])

    # A latched, a reliable and a best-effort publisher on one topic are each heard once.
    late, graph = by_topic(seen["late"]["topics"]), by_topic(seen["late"]["ros2"]["topics"])
    assert late["/mixed"]["messages"] == "21"
    assert graph["/mixed"]["subscriptions"] == [
        "best_effort, volatile",
        "reliable, transient_local",
        "reliable, volatile",
    ]

    assert (seen["late"]["ros2"]["domain_id"], seen["late"]["ros2"]["rmw"]) == (17, "rmw_fastrtps_cpp")
    assert "ros2: domain 17, rmw_fastrtps_cpp, as /backtrail_" in seen["printed"]
    assert "/estop has no publisher" in by_topic(seen["early"]["topics"])["/estop"]["problems"][0]
    assert "problems" not in late["/estop"] and "/cmd_vel has no publisher" in late["/cmd_vel"]["problems"][0]
    assert graph["/custom"]["not_built"] and "lifecycle_msgs/msg/State, is not built" in late["/custom"]["problems"][0]
    assert [each.get("active", False) for each in seen["late"]["detectors"]] == [True, False]

    assert seen["graph"]["publishes"] == seen["graph"]["serves"] == [[]]
    assert 'topic = "/cmd_vel"' in seen["init"] and "ROS 2 domain 17" in seen["init"] and "[bridge]" not in seen["init"]
    assert "/custom is not heard" in seen["init"]


@pytest.mark.parametrize("command", [["serve", "--ros2"], ["init", "--ros2", "--yes"]])
def test_without_rclpy_the_way_out_is_given(command, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert main(command) == 2
    assert "Source your ROS 2 workspace" in capsys.readouterr().err
    assert not Path(".backtrail").exists()


@pytest.mark.parametrize(("found_at", "waited"), [(0.1, 4), (3.2, 4), (6.2, 6.5), (99, 12)])
def test_discovery_outlasts_a_missed_announcement_and_gives_up_on_an_empty_graph(found_at, waited, monkeypatch):
    slept = []
    monkeypatch.setattr(listening, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    listening.discover(SimpleNamespace(topics=lambda: ["/a"], publishers=lambda _: ["one"] * (sum(slept) > found_at)))
    assert sum(slept) == waited


@pytest.mark.parametrize("name", ["this/msg/Thing", "json/decoder/JSONDecoder", "a.b/msg/C", "", "absent/msg/A"])
def test_a_type_name_imports_nothing_but_a_package_of_interfaces(name):
    with pytest.raises(NotBuiltError):
        message_class(name)
    assert "this" not in sys.modules


@given(st.lists(st.integers(1, 3), max_size=40), st.randoms())
def test_each_message_passes_once_however_many_subscriptions_hear_it(hearers, chance):
    kinds = [Qos(False, False), Qos(True, False), Qos(True, True)]
    copies = [(sent, kind) for sent, count in enumerate(hearers) for kind in kinds[:count]]
    chance.shuffle(copies)
    once = Once()
    passed = [sent for sent, kind in copies if once.is_new(Taken(0, sent, b"same"), kind)]
    assert sorted(passed) == list(range(len(hearers)))
