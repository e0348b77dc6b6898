"""Encodings, channels that come and go, and frames that make no sense."""

import json
import struct

import pytest
from google.protobuf import descriptor_pb2, wrappers_pb2

from live.bridges import Kind, MockBridge, SdkBridge, Sent, sent
from live.rig import BUMPS, assert_whole, driving, held, missing, on, settings, summary
from scenes import Raw, flag, ns, ros, rule, stream
from served import eventually


def forces(*readings):
    files = descriptor_pb2.FileDescriptorSet()
    wrappers_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    kind = Kind("/force", "protobuf", "google.protobuf.DoubleValue", "protobuf", files.SerializeToString())
    return [Sent(kind, ns(at), wrappers_pb2.DoubleValue(value=value).SerializeToString()) for at, value in readings]


@pytest.mark.parametrize(("kind", "subprotocol"), [(SdkBridge, "sdk"), (MockBridge, "websocket")])
def test_both_subprotocols_carry_cdr_json_and_protobuf(serve, open_bridge, kind, subprotocol):
    bridge = open_bridge(kind)
    sidecar = serve(BUMPS + rule("value > 50", "/force", "crush") + rule(None, "/estop", "e_stop") + settings(), bridge)
    scene = [*driving(0, 8, [3]), (1, "/estop", flag(False)), (5, "/estop", flag(True))]
    messages = sorted(sent(scene) + forces((1, 2), (4, 99)), key=lambda message: message.time_ns)
    sidecar.hear(bridge, messages)

    found = sidecar.finished(3)
    assert summary(found) == [("collision", 3), ("crush", 4), ("e_stop", 5)]
    assert sidecar.status().bridge.subprotocol == f"foxglove.{subprotocol}.v1"
    assert_whole(found[2], messages)


def test_nothing_but_subscriptions_is_ever_sent(serve, mock):
    sidecar = serve(BUMPS + settings(), mock)
    sidecar.hear(mock, sent(driving(0, 5, [2])))
    mock.raw(json.dumps({"op": "advertiseServices", "services": [{"id": 1, "name": "/reset", "type": "Empty"}]}))
    mock.withdraw("/cmd")
    mock.cut()
    sidecar.hear(mock, sent(driving(5, 8)))
    sidecar.client.save("now")
    assert len(sidecar.terminate()) == 2

    requests = [json.loads(frame) for frame in mock.heard]
    assert {(request["op"], *request) for request in requests} == {("subscribe", "op", "subscriptions")}
    assert sum(len(request["subscriptions"]) for request in requests) == 4


@pytest.mark.parametrize("kind", [SdkBridge, MockBridge])
def test_channels_are_followed_as_they_come_go_and_change_type(serve, open_bridge, kind):
    bridge = open_bridge(kind)
    sidecar = serve(rule("data", "/estop", "e_stop") + settings("5s"), bridge)
    first = sent(stream("/tick", {}, 0, 2))
    sidecar.hear(bridge, first)
    assert "the bridge does not offer /estop" in sidecar.problems()

    second = sent([(2, "/estop", {"data": False}), (2, "/site", {"old": 1}), (3, "/estop", {"data": True})])
    sidecar.hear(bridge, second)
    assert "does not offer" not in sidecar.problems()
    for topic in ("/estop", "/site"):
        bridge.withdraw(topic)
    eventually(lambda: "the bridge does not offer /estop" in sidecar.problems())

    changed = [(6, "/estop", flag(False)), (6, "/site", flag(True)), (20, "/estop", flag(True))]
    third = sent(changed + stream("/tick", {}, 5, 23))
    sidecar.hear(bridge, third)
    found = sidecar.finished(2)
    assert summary(found) == [("e_stop", 3), ("e_stop", 20)]
    assert sidecar.topic("/estop").schema == "std_msgs/msg/Bool"
    assert_whole(found[0], first + second + third)
    assert [message.data for message in on("/site", held(found[1]))] == [flag(True).data]


def test_a_rule_that_cannot_be_applied_shows_in_status_and_invents_nothing(serve, mock):
    rules = rule("hti", "/bumper") + rule("broken", "/lift") + rule(None, "/door") + rule("bad", "/arm", fire="each")
    sidecar = serve(rules + settings(), mock)
    unknown = Raw(b"\0\1\0\0\1", "acme/msg/Unknown")
    scene = [*driving(0, 3, [1]), *stream("/lift", unknown, 0, 3), *stream("/door", unknown, 0, 3)]
    sidecar.hear(mock, sent([*scene, (2, "/arm", {"bad": True})]))
    mock.withdraw("/arm")
    sidecar.hear(mock, sent(stream("/arm", ros("std_msgs/String", data="fine"), 3, 4)))

    for topic, words in {"/bumper": "hti", "/lift": "cannot be decoded", "/door": "Unknown.msg", "/arm": "bad"}.items():
        assert words in " ".join(sidecar.topic(topic).problems)
    assert summary(sidecar.terminate()) == [("fault", 2)]


def test_malformed_frames_and_messages_are_counted_and_survived(serve, mock):
    sidecar = serve(BUMPS + rule("data", "/estop") + settings(), mock)
    before = sent([*driving(0, 2), (0, "/estop", flag(False))])
    sidecar.hear(mock, before)
    frames = [
        b"",
        b"\1\0\0",
        struct.pack("<BIQ", 1, 999, ns(2)),
        "not json",
        "[]",
        '{"op": "advertise", "channels": 5}',
        '{"op": "advertise", "channels": [{"id": "x"}]}',
        '{"op": "unadvertise"}',
        "[" * 100_000,
    ]
    mock.raw(*frames, b"\x7fa later opcode", '{"op": "aLaterOp"}')
    mock.raw('{"op": "status", "level": 1, "message": "Send buffer limit reached"}')
    broken = [on(topic, before)[0]._replace(time_ns=ns(2), data=b"\0") for topic in ("/bumper", "/estop")]
    after = broken + sent(driving(2.1, 6.1, [4]))
    sidecar.hear(mock, after)

    (incident,) = sidecar.finished(1)
    assert summary([incident]) == [("collision", 4)]
    assert_whole(incident, before + after)
    assert "may have dropped messages" in missing(incident)
    assert (sidecar.counters.malformed, sidecar.counters.bridge_losses) == (len(frames) + len(broken), 0)
    for words in ("not of the Foxglove protocol", "do not fit the type", "Send buffer limit reached"):
        assert words in sidecar.problems()


def test_a_message_without_a_time_fires_nothing_and_is_not_the_start_of_the_run(serve, mock):
    sidecar, messages = serve(BUMPS + settings(), mock), sent(driving(0, 5, [3]))
    hit = Sent(Kind("/bumper"), 0, b'{"hit": true}')
    sidecar.hear(mock, [Sent(Kind("/tf_static"), 0, b"{}"), hit, hit._replace(time_ns=2**64 - 1), *messages])

    (incident,) = sidecar.finished(1)
    assert (incident.origin.start_ns, incident.outcome.time_ns) == (ns(0), ns(3))
    assert "jumped" not in missing(incident)
    assert len(on("/tf_static", held(incident))) == 1
    assert "time of zero" in sidecar.problems()


def test_a_message_of_the_window_that_arrives_after_a_later_one_is_in_the_clip(serve, mock):
    sidecar = serve(BUMPS + settings(after="3s"), mock)
    stragglers = [Sent(Kind("/tf"), ns(time), b"{}") for time in (4.9, 5.1, 4.95)]
    sidecar.hear(mock, sent(driving(0, 4.8, [2])) + stragglers + sent(driving(5.2, 6)))
    (incident,) = sidecar.finished(1)
    assert on("/tf", held(incident)) == stragglers[::2]
