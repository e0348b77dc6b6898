"""A stored incident's clip, played to the viewer that asks."""

import time

import pytest

import backtrail
from scenes import STOP, config, messages_of, ns, stop_scene, stream, transforms, write
from served import eventually
from viewer_client import Refused

UPDATES, INCIDENTS = "/backtrail/updates", "/backtrail/incidents"


@pytest.fixture
def stop(rig):
    static = [(0, "/tf_static", transforms("laser")), (1, "/tf_static", transforms("camera"))]
    path = write(stop_scene(10) + static + stream("/tf", transforms("base_link"), 0, 20), "runs/run.mcap")
    return backtrail.attribute(path, config=config(STOP, "runs/robot.toml")).incidents[0]


def finished(viewer):
    return eventually(lambda: next((each for each in viewer.values(UPDATES) if each.playback.finished), None))


def test_a_clip_is_played_whole_and_paced_to_one_viewer_only(rig, stop):
    port = rig()
    viewer, other = port.viewer().subscribe(UPDATES), port.viewer().subscribe(UPDATES)
    viewer.call("play", incident_id=stop.id[:6], speed=0.01)
    viewer.subscribe("/cmd", "/backtrail/markers", "/backtrail/excerpts", INCIDENTS).settle()
    viewer.call("review", review={"incident_id": stop.id, "verdict": "STATUS_EXCLUDED"})
    began, viewer.heard = time.monotonic(), []
    playback = viewer.call("play", incident_id=stop.id, speed=15)["playback"]
    assert (playback["start_ns"], playback["end_ns"]) == (str(ns(0)), str(ns(15)))
    assert finished(viewer).playback.time_ns == ns(15)
    assert time.monotonic() - began >= 1
    recorded = [(m.log_time, m.data) for _, c, m in messages_of("runs/run.mcap") if c.topic == "/cmd"][:151]
    played = viewer.on("/cmd")[-151:]
    assert [(heard.time_ns, heard.data) for heard in played] == recorded
    assert all(0 <= heard.time_ns - heard.clock_ns < 2_000_000 for heard in played)
    assert viewer.values(INCIDENTS)[-1].status == backtrail.Status.STATUS_EXCLUDED
    assert viewer.values("/backtrail/markers")[-1]["entities"][-1]["texts"][0]["text"] == "Failure: e stop"
    assert viewer.values("/backtrail/excerpts")[-1].series[0].topic == "/estop"
    assert "/cmd" not in other.channels
    assert not any(update.HasField("playback") for update in other.values(UPDATES))


def test_playing_from_a_moment_is_a_seek_that_brings_what_was_in_force(rig, stop):
    viewer = rig().viewer()
    viewer.call("play", incident_id=stop.id, from_ns=str(ns(2)), speed=0.01)
    viewer.subscribe("/tf_static", "/estop").settle()
    assert len(viewer.values("/tf_static", 2)) == 2
    viewer.heard, viewer.clock = [], []
    viewer.call("play", incident_id=stop.id, from_ns=str(ns(10.05)), speed=0.01)
    viewer.values("/tf_static", 2)
    assert [heard.time_ns for heard in viewer.on("/estop")][:1] == [ns(10)]
    # Viewers clear their panels only when the clock steps back.
    assert ns(10.05) == viewer.clock[viewer.clock.index(ns(10.05) + 1) + 1]


def test_an_empty_id_returns_to_the_live_robot(rig, stop):
    viewer = rig().viewer().subscribe(UPDATES)
    viewer.call("play", incident_id=stop.id, from_ns=str(ns(99)))
    finished(viewer)
    assert "playback" not in viewer.call("play")
    eventually(lambda: "/cmd" not in viewer.channels and not viewer.values(UPDATES)[-1].HasField("playback"))
    assert abs(eventually(lambda: viewer.clock[-1] > ns(99) and viewer.clock[-1]) - time.time_ns()) < 120 * 10**9


def test_what_cannot_be_played_is_refused_and_changes_nothing(rig, stop):
    port = rig()
    viewer = port.viewer()
    for request, says in [
        ({"incident_id": "ffff"}, "no incident"),
        ({"incident_id": stop.id, "speed": -1}, "Give from 0.01 to 100"),
        ({"incident_id": stop.id, "speed": "NaN"}, "Give from 0.01 to 100"),
    ]:
        with pytest.raises(Refused, match=says):
            viewer.call("play", **request)
    clip = port.sidecar.clip_file(stop.id)
    clip.write_bytes(clip.read_bytes()[:-50])
    (clip.parents[2] / "runs/run.mcap").unlink()
    with pytest.raises(Refused, match=r"\.mcap"):
        viewer.call("play", incident_id=stop.id)
    assert "/cmd" not in viewer.settle().channels
