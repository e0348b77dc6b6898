from pathlib import Path

from backtrail import Method
from backtrail.store import Store
from scenes import STOP, flag, presses, rule, run, seconds, stream, times, twist

HEARTBEAT = STOP + rule(topic="/alive", outcome_kind="heartbeat", cooldown=None)
COMMANDS = stream("/cmd", twist(1), 0, 100, hz=2)


def beats(start, end):
    return stream("/alive", flag(True), start, end + 1, hz=1)


def stretches(result):
    return [(seconds(success.start_ns), seconds(success.outcome.time_ns)) for success in result.successes]


def test_heartbeats_cover_their_stretch_in_parts_of_thirty_seconds_and_are_no_incidents():
    result = run(COMMANDS + presses() + beats(0, 70), HEARTBEAT)
    assert (stretches(result), result.incidents) == ([(0, 30), (30, 60), (60, 70)], [])
    (lead,) = result.successes[0].bindings
    assert (lead.topic, lead.method, lead.messages) == ("/cmd", Method.METHOD_COVERAGE, 60)


def test_one_missed_heartbeat_is_bridged_and_two_end_the_stretch():
    result = run(COMMANDS + presses() + beats(0, 5) + beats(7, 12) + beats(15, 20), HEARTBEAT)
    assert stretches(result) == [(0, 12), (15, 20)]


def test_the_moments_before_a_failure_and_while_it_holds_are_never_a_success():
    stop = [(0, "/estop", flag(False)), (33, "/estop", flag(True)), (75, "/estop", flag(False))]
    result = run(COMMANDS + stop + beats(0, 85), HEARTBEAT)
    assert (stretches(result), times(result)) == ([(0, 28), (75, 85)], [33])


def test_a_repeat_inside_the_cooldown_is_no_success_either():
    text = HEARTBEAT.replace('"e_stop"', '"e_stop"\ncooldown = "1m"')
    assert stretches(run(COMMANDS + presses(8, 20) + beats(0, 25), text)) == [(0, 3), (8.1, 15), (20.1, 25)]


def test_a_failure_reported_from_outside_is_cut_out_too():
    result = run(COMMANDS + presses() + beats(0, 40), HEARTBEAT, at="35s", window="20s")
    assert stretches(result) == [(0, 15), (35, 40)]


def test_a_task_success_is_bound_stored_and_marked_when_a_failure_overlaps_it():
    scene = COMMANDS + presses(52) + [(time, "/done", {"task": "dock"}) for time in (20, 50)]
    result = run(scene, STOP + rule(topic="/done", outcome_kind="task_success"), store=True)
    assert times(result) == [52]
    assert [(s.bindings[0].topic, s.overlaps_failure) for s in result.successes] == [("/cmd", False), ("/cmd", True)]
    with Store.open(Path(".backtrail"), create=False) as store:
        assert store.successes() == result.successes


def test_a_failed_result_does_not_spoil_the_next_task():
    results = [(20, "/done", {"ok": False}), (60, "/done", {"ok": True})]
    text = STOP + rule("not ok", "/done", fire="each") + rule("ok", "/done", "task_success", fire="each")
    assert [success.overlaps_failure for success in run(COMMANDS + presses() + results, text).successes] == [False]
