"""The robot's topics through the port, and nothing the other way."""

import json
import struct

import pytest

import backtrail
from backtrail.model.v1.service_pb2 import PushRequest
from live.bridges import Kind, Sent, sent
from live.rig import BUMPS, driving, held, settings
from scenes import Raw, ns, stream, transforms
from served import eventually
from viewer_client import SUBPROTOCOLS, Refused

LOG, MARKERS, PLOT = "/backtrail/log", "/backtrail/markers", "/backtrail/plot"


def got(viewer, topic, count):
    viewer.values(topic, count)
    return [(heard.time_ns, heard.data) for heard in viewer.on(topic)]


def of(topic, messages):
    return [(message.time_ns, message.data) for message in messages if message.kind.topic == topic]


def test_a_viewer_gets_just_its_topics_byte_for_byte_on_the_robots_clock(rig):
    robot = rig(BUMPS, bridge=True)
    messages = sent(driving(0, 3) + stream("/tf", transforms("base_link"), 0, 3))
    robot.bridge.offer(messages)
    viewer = robot.viewer().subscribe("/tf").settle()
    robot.hear(messages)
    assert got(viewer, "/tf", 30) == of("/tf", messages)
    assert [heard.clock_ns for heard in viewer.on("/tf")][-1] == ns(2.9)
    channel = viewer.channels["/tf"]
    assert (channel["schemaName"], channel["schema"]) == ("tf2_msgs/msg/TFMessage", transforms().schema)
    assert not viewer.on("/cmd")


def test_a_late_viewer_gets_what_is_latched_and_no_old_trigger(rig):
    robot = rig(BUMPS, bridge=True)
    static = [(0, "/tf_static", transforms("laser")), (0.1, "/tf_static", transforms("camera"))]
    rare = [(0.2, "/map", {"v": 1}), (0.3, "/map", {"v": 2}), (1, "/bumper", {"hit": True})]
    messages = sent(static + rare + stream("/cmd", {"speed": 1}, 0, 3))
    robot.hear(messages)
    viewer = robot.viewer().subscribe("/tf_static", "/map", "/bumper", "/cmd").settle()
    assert got(viewer, "/tf_static", 2) == of("/tf_static", messages)
    assert viewer.values("/map") == [{"v": 2}]
    assert not viewer.on("/bumper") + viewer.on("/cmd")


def test_a_topic_that_the_config_leaves_out_flows_only_while_it_is_watched_and_is_not_recorded(rig):
    robot = rig(BUMPS + settings(more='exclude = ["/camera"]'), bridge=True)
    messages = sent([*driving(0, 8, bumps=[5]), (2, "/camera", {"frame": 1})])
    robot.bridge.offer(messages, unwanted=["/camera"])
    first = robot.viewer()
    eventually(lambda: "/camera" in first.channels)
    assert "/camera" not in robot.bridge.subscribed
    first.subscribe("/camera")
    eventually(lambda: "/camera" in robot.bridge.subscribed)
    robot.hear(messages, unwanted=["/camera"])
    with robot.viewer() as second:
        assert first.values("/camera") == second.subscribe("/camera").values("/camera") == [{"frame": 1}]
        first.unsubscribe("/camera")
        first.settle()
        assert "/camera" in robot.bridge.subscribed
    eventually(lambda: "/camera" not in robot.bridge.subscribed)
    (incident,) = eventually(lambda: [each for each in backtrail.list_incidents() if each.clip.path])
    assert {message.kind.topic for message in held(incident)} == {"/cmd", "/bumper"}
    assert (robot.counters.messages, robot.counters.malformed) == (160, 0)


def test_channels_come_go_and_change_their_type(rig):
    robot = rig(bridge=True)
    viewer, old, new = robot.viewer(), Kind("/a", schema_name="Old"), Kind("/a", schema_name="New")
    robot.bridge.advertise([old])
    eventually(lambda: viewer.channels.get("/a", {}).get("schemaName") == "Old")
    robot.bridge.withdraw("/a")
    eventually(lambda: "/a" not in viewer.channels)
    robot.bridge.advertise([new])
    viewer.subscribe("/a").settle()
    robot.hear([Sent(new, ns(1), b"[1]")])
    assert (viewer.values("/a"), viewer.channels["/a"]["schemaName"]) == ([[1]], "New")


def test_pushed_topics_are_relayed_and_a_jump_back_is_a_seek(rig):
    robot = rig()

    def push(*times):
        messages = [backtrail.Message(topic="/n", log_time_ns=ns(time), json=str(time)) for time in times]
        robot.sidecar.push(PushRequest(messages=messages))

    push(*range(20, 40))
    viewer = robot.viewer().subscribe("/n").settle()
    push(40)
    assert viewer.values("/n") == [40]
    push(5)
    assert viewer.values("/n", 2) == [40, 5]
    assert [heard.clock_ns for heard in viewer.on("/n")] == [ns(40), ns(5)]


@pytest.mark.parametrize("subprotocol", SUBPROTOCOLS)
def test_built_in_panels_get_a_log_markers_on_the_base_frame_and_a_plot(rig, subprotocol):
    robot = rig(BUMPS, bridge=True)
    robot.hear(sent(driving(0, 1) + stream("/tf", transforms("wheel", "amr/base_link"), 0, 1)))
    viewer = robot.viewer(subprotocols=[subprotocol]).subscribe(LOG, MARKERS, PLOT).settle()
    robot.hear(sent(driving(1, 8, bumps=[5])))
    entities = {each["texts"][0]["text"]: each for each in viewer.values(MARKERS)[0]["entities"]}
    failure = entities.pop("Failure: collision")
    assert (failure["frame_id"], failure["timestamp"]) == ("amr/base_link", {"sec": ns(5) // 10**9, "nsec": 0})
    assert any(label.startswith("Lead 1: /cmd") for label in entities)
    assert viewer.values(LOG)[-1]["message"].endswith("impact; cause unknown")
    assert [heard.time_ns for heard in viewer.on(PLOT) if heard.value["failure"]] == [ns(5)]
    assert (
        max(point["lead_1_score"] for point in viewer.values(PLOT)) == backtrail.list_incidents()[0].bindings[0].score
    )
    names = [viewer.channels[topic]["schemaName"] for topic in (LOG, MARKERS)]
    assert names == ["foxglove.Log", "foxglove.SceneUpdate"]


def test_nothing_that_a_viewer_sends_reaches_the_robot(rig):
    robot = rig(BUMPS, bridge=True)
    robot.hear(sent(driving(0, 1)))
    before, viewer = list(robot.bridge.heard), robot.viewer().subscribe("/cmd")
    assert sorted(viewer.info["capabilities"]) == ["services", "time"]
    for request in (
        {"op": "advertise", "channels": [{"id": 1, "topic": "/cmd", "encoding": "json", "schemaName": "Cmd"}]},
        {"op": "setParameters", "parameters": [{"name": "max_speed", "value": 9}]},
        {"op": "getParameters", "parameterNames": []},
        {"op": "fetchAsset", "uri": "package://robot/base.stl", "requestId": 1},
        {"op": "subscribeConnectionGraph"},
    ):
        viewer.socket.send(json.dumps(request))
    viewer.socket.send(struct.pack("<BI", 1, 1) + b'{"speed": 9}')
    with pytest.raises(Refused, match="robot's own services are not offered"):
        viewer.answer(viewer.ask(99, b"{}"))
    viewer.settle()
    robot.hear(sent(driving(1, 2)))
    assert (robot.bridge.heard, robot.counters.messages) == (before, 40)
    assert ["reaches the robot" in status for status in viewer.statuses].count(True) == 1


def test_with_five_viewers_and_one_stalled_the_ring_and_the_other_four_lose_nothing(rig):
    robot = rig(BUMPS + settings(before="20s"), bridge=True, queue_bytes=4 << 20, stall_s=3)
    camera = stream("/camera", lambda time: Raw(str(time).encode().ljust(200_000), encoding="jpeg"), 0, 12)
    messages = sent(driving(0, 12, bumps=[10]) + camera)
    robot.bridge.offer(messages)
    *viewers, stalled = [robot.viewer(max_queue=1).subscribe("/camera") for _ in range(5)]
    stalled.settle().stall()
    for second in range(12):
        robot.hear(messages[30 * second : 30 * second + 30])
        for viewer in viewers:
            viewer.values("/camera", 10 * second + 10)
    assert all(got(viewer, "/camera", 120) == of("/camera", messages) for viewer in viewers)
    (incident,) = eventually(lambda: [each for each in backtrail.list_incidents() if each.clip.path])
    assert held(incident) == [message for message in messages if message.time_ns <= ns(11)]
    eventually(lambda: robot.counters.stalled_clients)
    status = robot.sidecar.status()
    assert (status.counters.stalled_clients, status.counters.dropped) == (1, 0)
    assert not any(topic.overwritten or topic.limited for topic in status.topics)
    stalled.resume()
    eventually(lambda: stalled.is_closed)
    assert not any(viewer.is_closed or viewer.statuses for viewer in viewers)
