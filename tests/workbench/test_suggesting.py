"""`--within`: which moments are suggested, in which order, and what a partial reading leaves in the workspace."""

import json
import math
import random
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest

import backtrail
from backtrail import _core
from backtrail.cli import main
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.store import Store
from backtrail.workbench.inputs.baselines import list_baselines
from scenes import (
    START_NS,
    STOP,
    Raw,
    config,
    cut_short,
    messages_of,
    ns,
    odometry,
    only,
    presses,
    ros,
    stop_scene,
    stream,
    times,
    twist,
    write,
)


def imu(*jolts, tipped_from=math.inf):
    """`jolts` are times with a size."""
    chance = random.Random(0)

    def message(time):
        push = sum(size for at, size in jolts if at <= time < at + 0.1)
        turn = {"x": math.sqrt(0.5), "w": math.sqrt(0.5)} if time >= tipped_from else {"w": 1.0}
        return ros("sensor_msgs/Imu", orientation=turn, linear_acceleration={"x": chance.gauss(push, 0.2), "z": 9.8})

    return message


def scan(nearest):
    """The robot's own mast is always 10 cm behind the scanner."""
    return lambda time: ros("sensor_msgs/LaserScan", range_max=10, ranges=[nearest(time)] * 20 + [3] * 70 + [0.1] * 6)


def place(time):
    return ros("nav_msgs/Odometry", pose={"pose": {"position": {"x": 0.5 * min(time, 30)}}})


def log(level, text):
    return Raw(b"\0\1\0\0" + struct.pack("<B3xI", level, len(text) + 1) + text.encode() + b"\0", "a/msg/Log", LOG)


LOG = "uint8 level\nstring msg"
QUIET = stream("/tick", {"n": 1}, 0, 60, hz=1)
CRUISE = stream("/drive_cmd", twist(0.5), 0, 60, hz=5)


def stamped_switch(time):
    return Raw(b"\0\1\0\0" + struct.pack("<iII", *divmod(ns(time), 10**9), 30 <= time < 31), "acme/msg/Secret")


def search(scene, at="25s", within="10m", **options):
    return backtrail.attribute(write(scene), at=at, within=within, **{"store": False, **options})


SCENES = {
    "acceleration jumped by 12 m/s²": lambda: stream("/imu", imu((30, 12)), 0, 60, hz=20),
    "tipped 90°": lambda: stream("/imu", imu(tipped_from=30), 0, 60),
    "force jumped by 40 N": lambda: stream(
        "/ft", lambda t: ros("geometry_msgs/Wrench", force={"z": 5 + math.sin(3 * t) / 9 + 40 * (t == 30)}), 0, 60
    ),
    "joint effort jumped": lambda: stream(
        "/joint_states", lambda t: ros("sensor_msgs/JointState", effort=[2, math.sin(2 * t) + 30 * (t == 30)]), 0, 60
    ),
    "stop from 0.5 m/s while /drive_cmd still asked for 0.5 m/s": lambda: CRUISE + stream("/odom", place, 0, 60),
    "commanded an abrupt reversal, from 0.4 m/s to 0.2 m/s backward": lambda: stream(
        "/drive_cmd", lambda t: twist(0.4 if t < 30 else -0.2), 0, 60
    ),
    "closed to 0.2 m": lambda: stream("/scan", scan(lambda t: min(2, 0.2 + max(0, 30 - t, t - 31) / 2)), 0, 60, hz=5),
    '20 errors in 2 s, the first "motor 0 lost"': lambda: [
        *stream("/rosout", log(40, "no map yet"), 3, 60, hz=0.125),
        *[(30 + n / 20, "/rosout", log(40, f"motor {n} lost")) for n in range(20)],
    ],
    "/bump.data[1] went from 0 to 1": lambda: stream(
        "/bump", lambda t: ros("std_msgs/Int8MultiArray", data=[0, int(t < 2 or 30 <= t < 31)]), 0, 60
    ),
    "/safety/bumper, whose type is not known, changed: byte 8 went from 0 to 1": lambda: stream(
        "/safety/bumper", stamped_switch, 0, 60
    ),
}


@pytest.mark.parametrize("words", SCENES)
def test_each_kind_of_cue_is_found_by_type_and_told_in_its_units(words):
    config("")
    result = search(QUIET + SCENES[words]())
    assert times(result) == [pytest.approx(30, abs=0.35)]
    assert words in only(result).outcome.detail and only(result).outcome.suggested


def test_what_happens_all_the_time_does_not_stand_out():
    def speed(time):
        return 0.5 if time % 6 < 4 else 0.0

    scene = stream("/imu", imu(*((time, 8) for time in range(4, 60, 6))), 0, 60, hz=20)
    scene += stream("/drive_cmd", lambda t: twist(speed(t)), 0, 60) + stream(
        "/odom", lambda t: odometry(speed(t - 0.2)), 0, 60
    )
    result = search(scene)
    assert not result.incidents
    assert result.verdict.startswith("Nothing within 10m of 25s stands out") and "jolts" in result.verdict


def test_a_run_with_nothing_to_watch_does_not_look_healthy():
    assert "No topic has a type that shows one" in search(QUIET).verdict


def test_a_longer_span_is_advised_only_where_it_could_show_more():
    tried = ((CRUISE, "5s"), (CRUISE, "10m"), (QUIET, "5s"))
    assert ["longer --within" in search(scene, within=span).verdict for scene, span in tried] == [True, False, False]


def test_cues_that_agree_outrank_a_larger_lone_one_that_is_nearer_the_time():
    scene = stream("/imu", imu((20, 6), (45, 5)), 0, 60, hz=20)
    scene += stream("/scan", scan(lambda t: min(2, 0.2 + abs(t - 45) / 2)), 0, 60, hz=5)
    result = search(scene, at="20s", within="30s")
    assert times(result) == [45, 20]
    assert [incident.outcome.detail.split(":")[0] for incident in result.incidents] == [
        "Suggestion 1 of 2",
        "Weak suggestion 2 of 2",
    ]


def test_of_two_like_moments_the_nearer_comes_first():
    scene = stream("/imu", imu((20, 12), (45, 12)), 0, 60, hz=20)
    assert [times(search(scene, at=at, within="30s")) for at in ("22s", "40s")] == [[20, 45], [45, 20]]


def test_a_weak_moment_is_called_weak():
    result = search(SCENES["closed to 0.2 m"]())
    assert result.verdict.startswith("Nothing stands out") and only(result).outcome.detail.startswith("Weak")


def test_what_a_rule_found_comes_first_and_is_not_suggested_again():
    config(STOP)
    result = search(stop_scene(40, end=60) + stream("/imu", imu((20, 14), (39.5, 12)), 0, 60, hz=20), at="20s")
    assert [(i.outcome.kind, i.outcome.suggested) for i in result.incidents] == [("e_stop", False), ("failure", True)]
    assert times(result) == [40, 20]


def test_the_likeliest_is_a_plain_impact_and_not_a_lone_firing_listed_before_it():
    config(STOP)
    scene = stop_scene(10, end=60) + stream("/imu", imu((40, 14)), 0, 60, hz=20)
    result = search(scene)
    assert (times(result), result.best) == ([10, 40], result.incidents[1])
    assert f"The likeliest is {result.best.id}." in result.verdict
    # What the cues saw is not lost when a rule fired with them.
    result = search(scene + presses(39.5)[1:])
    assert times(result) == [39.5, 10] and "comes with this: a jolt on /imu" in result.verdict


def test_a_weak_suggestion_stays_in_the_baseline_and_a_clear_one_does_not():
    def learned(scene):
        config('[[decisions]]\ntopic = "/drive_cmd"')
        return only(search(CRUISE + scene)).baseline.seconds

    assert learned(SCENES["closed to 0.2 m"]()) > 55 > learned(SCENES["tipped 90°"]())


def test_a_time_of_day_is_found_after_midnight_in_the_one_recording_of_a_folder_that_has_it():
    midnight_ns = START_NS + (13 * 3600 + 6 * 60 + 40) * 10**9  # In Berlin.
    for name, start_s in (("evening", -7200), ("night", -20), ("morning", 20_000)):
        write(stream("/imu", imu((45, 12)), 0, 60, hz=20), f"logs/{name}.mcap", start_ns=midnight_ns + start_s * 10**9)
    for at in ("00:01", "23:58"):
        result = backtrail.attribute("logs", at=at, tz="Europe/Berlin", within="5m", store=False)
        assert only(result).summary.startswith("00:00:25, perhaps a failure")
        assert [Path(each.path).name for each in result.recordings] == ["night.mcap"]
    with pytest.raises(
        backtrail.UsageError, match=r"(?s)Nothing was recorded within 5m of 03:00.*night\.mcap runs from"
    ):
        backtrail.attribute("logs", at="03:00", tz="Europe/Berlin", within="5m", store=False)


def test_a_moment_after_the_clock_jumped_back_is_attributed_on_its_own_clock():
    scene = stream("/imu", imu(), 0, 60, hz=20) + stream("/imu", imu((30, 12)), 10, 60, hz=20)
    result = backtrail.attribute(write(scene, sort=False), at="25s", within="1m", store=False)
    assert (times(result), only(result).origin.clock_jumps) == ([30], 1)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"at": []}, "Give --at once"),
        ({"at": ["1s", "2s"]}, "Give --at once"),
        ({"within": "0s"}, "between zero and 12 hours"),
        ({"within": "13h"}, "between zero and 12 hours"),
        ({"within": "soon"}, "Cannot read the duration"),
        ({"at": "02:14"}, "no time zone"),
        ({"kind": "task_success"}, "looks for failures"),
        ({"at": "3h"}, "Nothing was recorded"),
    ],
)
def test_what_cannot_be_searched_is_refused(options, said):
    with pytest.raises(backtrail.UsageError, match=said):
        search(QUIET, **options)


@pytest.mark.parametrize("share", [1, 0.999])
def test_a_span_in_which_the_recorder_was_paused_does_not_look_healthy(share):
    path = cut_short(write(QUIET + stream("/tick", {"n": 1}, 600, 660, hz=1)), share)
    with pytest.raises(backtrail.UsageError, match="has no message then"):
        backtrail.attribute(path, at="300s", within="1m", store=False)


def test_a_map_from_long_before_is_in_the_clip_although_nothing_says_that_it_is_latched():
    scene = [(0, "/map", ros("nav_msgs/OccupancyGrid")), *stream("/imu", imu((280, 12)), 0, 300, hz=10)]
    incident = only(backtrail.attribute(write(scene, chunk_size=5000), at="270s", within="20s"))
    backtrail.clip(incident.id, "clip.mcap")
    assert [channel.topic for _, channel, _ in messages_of("clip.mcap")].count("/map") == 1


def test_a_suggestion_is_never_trusted_whatever_its_evidence():
    lead = contract.Binding(method=contract.METHOD_EVIDENCE, score=0.99)
    incidents = [contract.Incident(bindings=[lead], reported={"suggested": each}) for each in (False, True)]
    plain, suggested = (contract.Incident.FromString(_core.recalibrate(i.SerializeToString(), None)) for i in incidents)
    assert (plain.status, suggested.status) == (contract.STATUS_TRUSTED, contract.STATUS_NEEDS_REVIEW)
    assert suggested.refusal.kind == contract.REFUSAL_KIND_SUGGESTED


def test_a_clip_of_a_suggestion_gives_the_same_suggestion():
    incident = only(search(CRUISE + stream("/imu", imu((30, 12)), 0, 60, hz=20), store=True))
    backtrail.clip(incident.id, "clip.mcap")
    again = only(backtrail.attribute("clip.mcap", store=False))
    assert (again.id, again.outcome.suggested, again.outcome.detail) == (incident.id, True, incident.outcome.detail)


def test_reruns_keep_one_incident_a_moment_and_what_a_person_said_of_it():
    path = write(CRUISE + stream("/imu", imu((20, 12), (45, 11)), 0, 60, hz=20))
    first, second = backtrail.attribute(path, at="25s", within="10m").incidents
    for within, kind in (("8s", None), ("30s", "collision"), ("40s", None)):
        backtrail.attribute(path, at="25s", within=within, kind=kind)
    stored = backtrail.list_incidents()
    assert [incident.outcome.time_ns for incident in stored] == [first.outcome.time_ns, second.outcome.time_ns]

    assert not backtrail.review(stored[0].id, confirm=1).outcome.suggested
    backtrail.review(stored[1].id, exclude=True)
    result = backtrail.attribute(path, at="25s", within="1m", kind="fall")
    assert (only(result).id, only(result).outcome.suggested) == (stored[0].id, False)
    assert "1 moment that a review ruled out" in result.verdict and len(backtrail.list_incidents()) == 2


def stored_recording(result):
    with Store.open(Path(".backtrail"), create=False) as store:
        return store.recording("default", result.recordings[0].fingerprint)


@pytest.fixture
def long_run():
    config(STOP)
    return write(
        stream("/cmd", lambda t: {"speed": math.sin(t)}, 0, 900, hz=2) + presses(100, 500, 800), chunk_size=2000
    )


def test_a_partial_reading_takes_nothing_from_what_the_whole_one_stored(long_run):
    whole = backtrail.attribute(long_run)
    before = backtrail.list_incidents(), list_baselines(), stored_recording(whole)
    result = backtrail.attribute(long_run, at="490s", within="30s")
    assert times(result) == [500] and result.recordings[0].duration_ns == 60 * 10**9
    assert (backtrail.list_incidents(), list_baselines(), stored_recording(whole)) == before


def test_time_that_was_read_twice_counts_once_until_the_whole_is_read(long_run):
    for at in ("100s", "130s", "500s", "500s"):
        result = backtrail.attribute(long_run, at=at, within="30s")
    stored = stored_recording(result)
    assert [(part.start_ns, part.end_ns) for part in stored.parts] == [(ns(70), ns(160)), (ns(470), ns(530))]
    assert stored.duration_ns == 150 * 10**9
    stored = stored_recording(backtrail.attribute(long_run))
    assert (len(stored.parts), stored.duration_ns) == (0, ns(899.5) - START_NS)


def test_the_command_prints_the_verdict_and_keeps_json_apart_from_it(capsys):
    write(stream("/imu", imu((20, 14), (45, 11)), 0, 60, hz=20))
    line = ["attribute", "run.mcap", "--at", "30s", "--within", "1m", "--kind", "collision"]
    assert main([*line, "--report", "report.md"]) == 0
    for text in (capsys.readouterr().out, Path("report.md").read_text()):
        assert "2 moments stand out" in text and "Collision (suggested)" in text.replace("\\", "")
        assert text.index("Suggestion 1 of 2") < text.index("Suggestion 2 of 2")
    assert main([*line, "--json"]) == 0
    out, err = capsys.readouterr()
    assert [json.loads(each)["outcome"]["suggested"] for each in out.splitlines()] == [True, True]
    assert "2 moments stand out" in err
    assert main([*line, "--view", "--no-store"]) == 2


def test_view_opens_the_best_incident(monkeypatch):
    opened = []
    monkeypatch.setattr("backtrail.cli.viewing._view", lambda options, _: opened.append(options.id))
    write(stream("/imu", imu((20, 6), (45, 14)), 0, 60, hz=20))
    assert main(["attribute", "run.mcap", "--at", "30s", "--within", "1m", "--view"]) == 0
    assert [backtrail.show(each).outcome.time_ns for each in opened] == [ns(45)]


@pytest.mark.parametrize("has_bumper", [True, False])
def test_a_real_bump_is_the_first_suggestion(public, has_bumper):
    path = shutil.copyfile(next((public / "neato-wall-bump").rglob("*.db3")), "run.db3")
    with closing(sqlite3.connect(path)) as database, database:
        bumper = "SELECT id FROM topics WHERE name = '/bump' AND NOT ?"
        database.execute(f"DELETE FROM messages WHERE topic_id IN ({bumper})", (has_bumper,))
    first = backtrail.attribute(path, at="21s", within="10m", store=False).incidents[0]
    assert abs(first.outcome.time_ns - 1758673646238627124) < 10**9
    assert ("/bump" in first.outcome.detail) == has_bumper and "reversal" in first.outcome.detail


@pytest.mark.parametrize("name", ["neato-clean", "tb3-gazebo-clock", "px4-sitl-rtl"])
def test_in_a_healthy_real_run_nothing_stands_out(public, name):
    assert backtrail.attribute(public / name, at="12s", within="10m", store=False).verdict.startswith("Nothing")
