"""Outcomes from outside the recording."""

from pathlib import Path

import pytest

import backtrail
from backtrail import Method, RefusalKind, Status
from scenes import START_NS, STOP, config, decision, ns, only, run, stop_scene, stream, times, write


def reported(rows, text=STOP, scene=None):
    Path("tickets.csv").write_text(rows)
    return run(scene or stop_scene(), text, outcomes="tickets.csv")


@pytest.mark.parametrize(
    ("at", "tz"),
    [("10", None), ("+10s", None), ("1760000010", None), ("2025-10-09T08:53:30Z", None), ("10:53:30", "Europe/Berlin")],
)
def test_at_takes_an_offset_or_a_clock_time_and_echoes_it(at, tz):
    result = run(stop_scene(), STOP, at=at, tz=tz)
    incident = only(result)
    assert (times(result), incident.outcome.kind, incident.bindings[0].time_ns) == ([10], "failure", ns(8))
    assert "08:53:30" in result.notes[0]


def test_outcomes_from_outside_join_those_of_rules_in_time_order():
    result = run(stop_scene(10), STOP, at=["24s", "0s", "12s"], kind="Collision")
    assert times(result) == [0, 10, 12, 24]
    assert [incident.outcome.kind for incident in result.incidents] == ["collision", "e_stop", "collision", "collision"]


@pytest.mark.parametrize(("options", "window"), [({}, 5), ({"kind": "e_stop"}, 2), ({"window": "40s"}, 40)])
def test_the_window_is_the_given_one_else_that_of_the_kinds_rule(options, window):
    incident = only(run(stop_scene(end=60), STOP + 'window = "2s"', at="55s", baseline="none", **options))
    assert (incident.window_ns, incident.bindings[0].time_ns) == (window * 10**9, ns(55 - window))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"at": "26s"}, "lies outside the recording"),
        ({"at": "2025-10-09T08:53:10Z"}, "lies outside the recording"),
        ({"at": "2025-10-09 08:53:30"}, "zone"),
        ({"at": "soon"}, "soon"),
        ({"at": "1s", "window": "0s"}, "window"),
        ({"at": "1s", "kind": " "}, "kind is empty"),
        ({"kind": "collision"}, "Add --at"),
        ({"window": "5s"}, "go with --at"),
    ],
)
def test_an_at_that_makes_no_sense_is_refused(options, said):
    with pytest.raises(backtrail.UsageError, match=said):
        run(stop_scene(), STOP, **options)


def test_each_row_goes_to_the_recording_that_holds_it_and_the_rest_are_named():
    config(STOP)
    paths = [write(stop_scene(), f"{n}.mcap", start_ns=START_NS + n * 10**9) for n in (0, 100)]
    Path("t.jsonl").write_text("".join(f'{{"time": {1760000000 + n}, "kind": "jam"}}\n' for n in (110, 22, 10)))
    result = backtrail.attribute(paths, outcomes="t.jsonl", store=False)
    assert (times(result), [Path(i.recording).name for i in result.incidents]) == ([10, 110], ["0.mcap", "100.mcap"])
    assert "1 of 3 outcomes were left out (line 2)" in result.notes[0]


def test_among_several_recordings_an_offset_needs_its_recording_named():
    config(STOP)
    paths = [write(stop_scene(), f"r{n}.mcap", start_ns=START_NS + n * 10**9) for n in (0, 100)]
    with pytest.raises(backtrail.UsageError, match="several recordings"):
        backtrail.attribute(paths, at="10s")
    Path("t.csv").write_text("offset,kind,recording\n10,jam,r100.mcap\n")
    assert times(backtrail.attribute(paths, outcomes="t.csv", store=False)) == [110]


@pytest.mark.parametrize(
    ("column", "refusal"),
    [("tenant_id", RefusalKind.REFUSAL_KIND_OTHER_TENANT), ("boot_id", RefusalKind.REFUSAL_KIND_DIFFERENT_CLOCKS)],
)
def test_another_tenant_or_boot_binds_to_nothing(column, refusal):
    ours, theirs = reported(f"time,kind,{column}\n10,jam,a\n12,jam,b\n", f'{column} = "a"\n' + STOP).incidents
    assert (ours.status, theirs.status) == (Status.STATUS_NEEDS_REVIEW, Status.STATUS_UNATTRIBUTED)
    assert (theirs.refusal.kind, list(theirs.bindings)) == (refusal, [])


def test_another_robots_row_is_left_out():
    assert times(reported("time,kind,robot_id\n10,jam,a\n12,jam,b\n", 'robot_id = "a"\n' + STOP)) == [10]


def test_a_row_can_name_a_decision_or_a_place():
    scene = stream("/step", lambda time: {"id": f"s{time:g}", "at": {"x": time, "y": 0}}, 0, 30, hz=1)
    rows = "time,kind,decision_id,x,y,note\n20,jam,s3,,,belt\n25,jam,,7,0,\n"
    named, placed = reported(rows, decision("/step", id="id", position="at"), scene).incidents
    assert (named.status, named.bindings[0].time_ns, named.outcome.detail) == (Status.STATUS_TRUSTED, ns(3), "belt")
    assert [lead.time_ns for lead in placed.bindings if lead.method == Method.METHOD_SPATIAL] == [ns(7)]


def test_a_reported_success_is_no_incident():
    result = reported("time,kind\n10,task_success\n")
    assert (result.incidents, [success.outcome.time_ns for success in result.successes]) == ([], [ns(10)])


def test_a_time_after_the_last_message_is_echoed_as_such():
    inside, late = run(stop_scene(), STOP, at=["12", "21.9"]).notes
    assert "last message" not in inside
    assert late.endswith("2 s after the last message.")
