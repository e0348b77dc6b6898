import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtrail
from backtrail import FailureClass, ResolutionState, UsageError
from backtrail.workbench.history.browsing import recurrence
from histories import HOUR_NS, NEW_YEAR_NS, at, failure, numbers, stored_run
from scenes import STOP, config, stop_scene, write
from served import attributed
from store.stored import sql


@pytest.fixture
def three():
    stored_run(0, 10, failure(1, 1), failure(2, 2), failure(3, 3))


def returned():
    return numbers(each for each in backtrail.list_incidents() if recurrence(each, None).returned)


def test_each_change_is_appended_and_what_is_not_said_stays(three, tmp_path):
    backtrail.resolve("0001", "Investigating", ticket="NAV-142", author="ops")
    backtrail.resolve("0001", cause="glass", failure_class="localization")
    for _ in range(2):
        now = backtrail.resolve("0001", fix="mapped it", ticket="", author="qa")
    history = [(r.state, r.cause, r.fix, r.ticket) for r in (*now.earlier_resolutions, now.resolution)]
    assert history == [(2, "", "", "NAV-142"), (2, "glass", "", "NAV-142"), (3, "glass", "mapped it", "")]
    assert (now.resolution.failure_class, now.resolution.author) == (FailureClass.FAILURE_CLASS_LOCALISATION, "qa")
    assert sql(tmp_path / ".backtrail", "SELECT count(*) FROM resolutions") == [(3,)]
    assert backtrail.resolve("0001", fix="mapped it twice").resolution.fixed_ns == now.resolution.fixed_ns
    assert backtrail.resolve("0001", "won't fix").resolution.fixed_ns == 0


def test_a_resolution_outlives_a_rerun_even_one_that_no_longer_finds_it():
    (stop,) = attributed(10)
    resolved = backtrail.resolve(stop.id, fix="new button")
    assert attributed(10)[0].resolution == resolved.resolution
    backtrail.attribute("runs/run.mcap", config=config(STOP + 'name = "e_stop on /estop"\nwhen = "data == 7"'))
    assert backtrail.show(stop.id).resolution == resolved.resolution


def test_a_clip_carries_the_resolution_to_another_workspace(tmp_path):
    (stop,) = backtrail.attribute(write(stop_scene(10)), config=config(STOP)).incidents
    backtrail.resolve(stop.id, "investigating")
    backtrail.resolve(stop.id, fix="new button")
    (tmp_path / "other").mkdir()
    backtrail.clip(stop.id, "other/stop.mcap")
    (there,) = backtrail.list_incidents(workspace="other", resolution="resolved")
    assert (there.resolution.fix, len(there.earlier_resolutions)) == ("new button", 1)
    stats = backtrail.stats(workspace="other")
    assert (stats.total.failures, stats.total.rated, stats.total.HasField("per_hour")) == (1, 0, False)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ({}, "Nothing was said"),
        ({"state": "done"}, "no resolution. Give one of open"),
        ({"failure_class": "gremlins"}, "no class"),
        ({"state": "duplicate"}, "Add --duplicate-of"),
        ({"duplicate_of": "0001"}, "same event"),
        ({"duplicate_of": "0002", "state": "open"}, "does not go with"),
        ({"fixed_in": "v2", "state": "open"}, "go with the state resolved"),
        ({"ticket": "JavaScript:alert(1)"}, "http or https link"),
        ({"fix": "x" * 10_001}, "over the limit"),
        ({"fixed_at": "12.5s"}, "no date since 2000"),
        ({"fixed_at": "2200-01-01"}, "over a year ahead"),
    ],
)
def test_a_resolution_that_makes_no_sense_is_refused(three, flags, says):
    with pytest.raises(UsageError, match=says):
        backtrail.resolve("0001", **flags)
    assert not backtrail.show("0001").HasField("resolution")


def test_duplicates_never_form_a_cycle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cycles")
    stored_run(0, 10, *(failure(n, n) for n in range(1, 5)), workspace=folder)
    points_at = {}

    @given(st.integers(1, 4), st.integers(1, 4))
    def step(one, other):
        end = other
        while end != one and end in points_at:
            end = points_at[end]
        if end == one:
            with pytest.raises(UsageError):
                backtrail.resolve(f"000{one}", duplicate_of=f"000{other}", workspace=folder)
        else:
            backtrail.resolve(f"000{one}", duplicate_of=f"000{other}", workspace=folder)
            points_at[one] = other

    step()
    assert len(points_at) == 3


def test_the_list_is_filtered_by_resolution_class_pattern_and_site(three):
    stored_run(20, 30, failure(4, 21, "/cmd"), site="kiel")
    backtrail.resolve("0001", fix="x", failure_class="planning")
    backtrail.resolve("0002", "open")
    pattern = backtrail.similar("0001").pattern.id
    filters = ({"resolution": "open"}, {"failure_class": "planning"}, {"pattern": pattern[:5]}, {"site": "kiel"})
    assert [numbers(backtrail.list_incidents(**each)) for each in filters] == [[2, 3, 4], [1], [1, 2, 3], [4]]


def test_a_resolution_stays_in_sight_when_its_incident_is_linked_under_an_earlier_one():
    stop = failure(2, 1 + 0.5 / 3600, outcome={"kind": "e_stop", "rule": "stop"})
    stored_run(0, 2, stop)
    backtrail.resolve("0002", fix="guard rail")
    stored_run(0, 2, failure(1, 1), stop)
    assert numbers(backtrail.list_incidents(resolution="resolved")) == [1]
    assert numbers([backtrail.resolve("0002", "open")]) == [1]
    assert backtrail.show("0001").resolution.state == ResolutionState.RESOLUTION_STATE_OPEN


def test_only_what_happened_after_the_fix_is_a_return(three):
    backtrail.resolve("0001", fix="x", fixed_at=at(100))
    stored_run(50, 60, failure(4, 55))
    stored_run(0, 9, failure(5, 5), name="from-boot", is_dated=False)
    stored_run(110, 120, failure(6, 111, "/cmd"), failure(7, 112), failure(8, 113))
    backtrail.review("0008", exclude=True)
    assert returned() == [7]
    assert (backtrail.similar("0002").pattern.returns, backtrail.stats().returned_patterns) == (1, 1)


def test_a_clock_that_runs_ahead_makes_no_return_and_a_live_robot_without_dates_does(three):
    tomorrow = (time.time_ns() - NEW_YEAR_NS) / HOUR_NS + 24
    stored_run(tomorrow, tomorrow + 2, failure(4, tomorrow + 1))
    backtrail.resolve("0001", fix="x")
    stored_run(0, 9, failure(5, 5), name="session", is_dated=False, format="live")
    assert returned() == [5]


def test_a_robot_on_a_version_without_the_fix_is_no_return():
    stored_run(0, 5, policy_version="v0")
    stored_run(10, 15, failure(1, 11), policy_version="v1")
    backtrail.resolve("0001", fix="x", fixed_in="v2", fixed_at=at(20))
    for number, version in enumerate(("v0", "v1", "v2", "v3"), 2):
        stored_run(10 * number + 5, 10 * number + 9, failure(number, 10 * number + 6), policy_version=version)
    stored_run(0, 9, failure(6, 5), name="from-boot", is_dated=False, policy_version="v2")
    assert sorted(returned()) == [4, 5, 6]
    assert backtrail.similar("0001").pattern.returns == 3


def test_closing_an_old_incident_does_not_hide_a_return_and_fixing_the_return_does(three):
    backtrail.resolve("0001", fix="first try", fixed_at=at(20))
    stored_run(30, 40, failure(4, 35))
    backtrail.resolve("0003", fix="as the first")
    assert backtrail.stats().patterns[0].returns == 1
    backtrail.resolve("0004", fix="second try")
    (pattern,) = backtrail.stats().patterns
    assert (pattern.returns, pattern.fix.fix, returned()) == (0, "second try", [4])
