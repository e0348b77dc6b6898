"""A sidecar that hears a recording finds what `attribute` finds in it."""

from pathlib import Path

import backtrail
from backtrail.model.v1.incident_pb2 import STATUS_TRUSTED
from backtrail.workbench.inputs.baselines import export
from live.bridges import recorded, sent
from live.rig import assert_whole, on, settings, summary
from scenes import config, decision, flag, odometry, ros, rule, stream, table, twist, write

DEMO = Path(backtrail.__file__).parent / "demo_data"
RULES = (
    'robot_id = "amr-07"\n'
    + decision("/cmd_vel")
    + decision("/goal", id="id")
    + rule("data", "/bumper", "collision")
    + rule("data", "/estop", "e_stop", cooldown="3s")
    + rule("celsius > 80", "/heat", "overheat", for_="4s")
    + rule("not ok", "/result", "downstream_failure", fire="each", decision_id="goal")
    + table("outcomes", preset="dropout", topic="/scan", silence="15s")
    + table("outcomes", preset="stall", stale="10s")
    + settings("20s", "3s")
)


def transform(child):
    return ros("tf2_msgs/TFMessage", transforms=[{"child_frame_id": child}])


SCENE = [
    (0, "/tf_static", transform("laser")),
    (0.5, "/tf_static", transform("camera")),
    (1, "/site", {"name": "dock 4"}),
    *stream("/cmd_vel", lambda time: twist(0.2 if time % 20 < 8 else 0.9), 0, 200, hz=5),
    *stream("/odom", lambda time: odometry(0 if 170 <= time < 180 else 0.5), 0.01, 200.01, hz=5),
    *stream("/bumper", lambda time: flag(time in (110, 111, 114.2)), 0, 200, hz=5),
    *stream("/estop", lambda time: flag(time in (112, 113, 114)), 0, 200, hz=2),
    *stream("/heat", lambda time: {"celsius": 90 if 30 <= time < 32 or 125 <= time < 135 else 60}, 0, 200, hz=1),
    *stream("/scan", {"near": 1}, 0, 135, hz=2),
    *stream("/scan", {"near": 2}, 160, 200, hz=2),
    (100, "/goal", {"id": "g1"}),
    (140, "/goal", {"id": "g2"}),
    (145, "/result", {"goal": "g1", "ok": False}),
]


def pinned(recording, text):
    """The recording's incidents, and the flag that pins the baseline that they were weighed against."""
    incidents = backtrail.attribute(recording, config=config(text), workspace="laptop").incidents
    export(None, "pinned.baseline", workspace="laptop")
    return incidents, "--baseline=pinned.baseline"


def findings(incident):
    fields = ("id", "outcome", "bindings", "status", "refusal", "repeats", "window_ns", "caveats", "identity")
    fields += ("chain", "baseline")
    clip = incident.clip
    return {name: getattr(incident, name) for name in fields} | {"clip": (clip.start_ns, clip.end_ns, clip.missing)}


def test_a_scripted_run_gives_the_incidents_of_its_file_and_whole_clips(serve, sdk):
    expected, pin = pinned(write(SCENE), RULES)
    sidecar, messages = serve(RULES, sdk, pin), sent(SCENE)
    sidecar.hear(sdk, messages)
    found = sidecar.finished(8)

    assert summary(found) == [
        ("collision", 110),
        ("collision", 111),
        ("e_stop", 112),
        ("collision", 114.2),
        ("overheat", 125),
        ("downstream_failure", 145),
        ("dropout", 149.5),
        ("stall", 170.01),
    ]
    assert (found[2].repeats, found[5].status) == (2, STATUS_TRUSTED)
    assert list(map(findings, found)) == list(map(findings, expected))
    assert sidecar.status().bridge.subprotocol == "foxglove.sdk.v1"
    for incident in found:
        assert incident.clip.start_ns == incident.outcome.time_ns - 20 * 10**9
        assert incident.clip.end_ns >= incident.outcome.time_ns + 3 * 10**9
        carried = assert_whole(incident, messages)
        for topic in ("/tf_static", "/site"):
            assert [message.data for message in on(topic, carried)] == [message.data for message in on(topic, messages)]
        assert incident.id in [again.id for again in backtrail.attribute(incident.clip.path, store=False).incidents]


def test_the_demo_recording_gives_the_incidents_of_its_file_and_whole_clips(serve, sdk):
    text = (DEMO / "robot.toml").read_text()
    expected, pin = pinned(DEMO / "warehouse.mcap", text)
    sidecar, messages = serve(text, sdk, pin), recorded(DEMO / "warehouse.mcap")
    sidecar.hear(sdk, messages)
    found = sidecar.finished(len(expected))

    assert len(found) >= 4
    assert list(map(findings, found)) == list(map(findings, expected))
    for incident in found:
        assert_whole(incident, messages)
    counters = sidecar.counters
    assert (counters.messages, counters.dropped, counters.late, counters.malformed) == (len(messages), 0, 0, 0)


def test_a_clip_carries_the_old_value_that_its_rule_reads_on_another_topic(serve, sdk):
    rules = rule("hit and /mode.auto", "/bumper", "collision") + rule("broken", "/mode") + settings()
    modes = stream("/mode", {"auto": True, "broken": False}, 0, 2)
    sidecar = serve(rules, sdk)
    sidecar.hear(sdk, sent(modes + stream("/bumper", lambda time: {"hit": time == 30}, 0, 32)))
    (incident,) = sidecar.finished(1)
    assert [again.id for again in backtrail.attribute(incident.clip.path, store=False).incidents] == [incident.id]
