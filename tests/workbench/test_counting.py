import shutil

import pytest

import backtrail
from backtrail import NotFoundError, UsageError
from backtrail.cli import training_text
from backtrail.memory import figures
from backtrail.model.v1 import memory_pb2 as memory
from backtrail.store import indexing
from histories import at, failure, matched, stored_run
from served import attributed, drive, robot, serving


def named(counts):
    return {each.name: each.incidents for each in counts}


def test_a_copy_a_rerun_and_a_clip_add_no_hours():
    (stop,) = attributed(10)
    once = backtrail.stats().total
    assert (once.failures, once.hours * 3600) == (1, pytest.approx(19.9))
    shutil.copy("runs/run.mcap", "copy.mcap")
    backtrail.clip(stop.id, "clip.mcap")
    backtrail.attribute(["runs/run.mcap", "copy.mcap", "clip.mcap"], config="runs/robot.toml")
    assert backtrail.stats().total == once


def test_a_sidecars_running_time_counts():
    with serving(config=robot()) as (_, client):
        client.push(drive(0, 36, bumps=[20]))
    total = backtrail.stats().total
    assert (total.failures, total.hours) == (1, pytest.approx(0.01, rel=0.01))


def test_time_that_one_robots_recordings_share_counts_once():
    stored_run(0, 10, failure(1, 1), format="live")
    stored_run(2, 3)
    stored_run(8, 12)
    stored_run(0, 5, robot_id="other")
    stored_run(0, 3, name="from-boot", is_dated=False)
    stats = backtrail.stats()
    assert [(each.name, each.hours) for each in stats.robots] == [("amr-07", pytest.approx(15)), ("other", 5)]
    assert stats.total.per_hour.value == pytest.approx(1 / 20)
    assert sum(each.hours for each in stats.periods) == pytest.approx(17)


def test_only_real_failures_count_and_an_event_counts_once():
    twin = failure(2, 1 + 1e-4, outcome={"kind": "e_stop", "rule": "stop"})
    odd = [failure(4, 4, outcome={"kind": "manual"}), *(failure(n, n, outcome={"suggested": True}) for n in (5, 6))]
    stored_run(0, 10, failure(1, 1), twin, failure(3, 3), *odd)
    backtrail.review("0003", exclude=True)
    backtrail.review("0006", confirm=1)
    stats = backtrail.stats()
    assert (stats.total.failures, stats.recurrences, stats.pattern_count) == (2, 1, 1)
    assert named(stats.left_out) == {"linked": 1, "excluded": 1, "manual": 1, "suggested": 1}


def test_a_withdrawn_incident_no_longer_counts():
    stored_run(0, 10, failure(1, 1), failure(2, 2))
    assert backtrail.stats().total.failures == 2
    stored_run(0, 10, failure(1, 1))
    assert (backtrail.stats().total.failures, len(backtrail.similar("0001").matches)) == (1, 0)


def test_filters_narrow_both_the_failures_and_the_hours():
    stored_run(0, 48, failure(1, 1), failure(2, 30), failure(3, 31, outcome={"kind": "e_stop"}), site="kiel")
    stored_run(0, 10, failure(4, 5), robot_id="b", site="ulm")
    stored_run(0, 2, failure(5, 1), name="from-boot", is_dated=False, site="kiel")
    filters = (
        {"since": "2025-01-02"},
        {"until": "2025-01-01 07:00", "tz": "Europe/Berlin"},
        {"robot": "b"},
        {"site": "kiel", "kind": "E-Stop"},
        {"since": "1d"},
    )
    totals = [backtrail.stats(**each).total for each in filters]
    assert [(each.failures, round(each.hours, 6)) for each in totals] == [(2, 24), (2, 12), (1, 10), (1, 50), (0, 0)]
    assert backtrail.stats(since="2025-01-02").recurrences == 1
    with pytest.raises(NotFoundError, match="No incident has the pattern"):
        backtrail.stats(pattern="zz")


@pytest.mark.parametrize(
    ("since", "said"),
    [("yesterday", "such as 2026-03-02"), ("01/02/2026", "such as 2026-03-02"), ("2026-03-02 09:00", "no time zone")],
)
def test_a_time_that_cannot_be_read_is_answered_with_a_form_that_can(since, said):
    attributed(10)
    with pytest.raises(UsageError, match=said):
        backtrail.stats(since=since)


def test_time_to_resolve_is_the_median_of_the_resolved():
    stored_run(0, 10, *(failure(n, n) for n in range(1, 6)))
    for number, hours in ((1, 2), (2, 5), (3, 100)):
        backtrail.resolve(f"000{number}", fix="x", fixed_at=at(number + hours))
    backtrail.resolve("0004", duplicate_of="0001")
    stats = backtrail.stats()
    assert (stats.hours_to_resolve.value, stats.hours_to_resolve.HasField("low")) == (5, False)
    assert named(stats.states) == {"resolved": 3, "duplicate": 1, "open": 1}


@pytest.mark.parametrize(
    ("after", "trend"),
    [
        ([100.5 + 10 * n for n in range(10)], memory.TREND_FEWER),
        ([100.5 + 3 * n for n in range(33)], memory.TREND_UNCLEAR),
        ([100.5 + n for n in range(100)], memory.TREND_MORE),
        # As many, but in one bad hour and a half.
        ([100.5 + n / 60 for n in range(100)], memory.TREND_UNCLEAR),
    ],
)
def test_a_version_is_called_better_or_worse_only_when_the_data_can_tell(after, trend):
    stored_run(0, 100, *(failure(n, 2.5 * n + 0.5) for n in range(40)), policy_version="v9")
    stored_run(100, 200, *(failure(n, hours) for n, hours in enumerate(after, 100)), policy_version="v10")
    found = backtrail.stats().comparison
    assert (found.before.name, found.trend, found.ratio.value) == ("v9", trend, pytest.approx(len(after) / 40))


def test_a_version_with_no_hours_of_its_own_is_not_compared():
    stored_run(0, 10, failure(1, 1), policy_version="v1")
    stored_run(20, 30, failure(2, 21, identity={"policy_version": "from-a-step"}))
    stats = backtrail.stats()
    assert not stats.HasField("comparison")
    assert {each.name for each in stats.policy_versions if each.rated} == {"v1"}
    with pytest.raises(UsageError, match=r"has no running time.*These have: v1"):
        backtrail.stats(compare=("v1", "from-a-step"))


def test_a_blind_run_is_named_and_is_no_good_run():
    stored_run(0, 10, detectors=[{"name": "bumper", "active": False}])
    stored_run(20, 30, failure(1, 21), detectors=[{"name": "bumper", "active": True}])
    stats = backtrail.stats()
    assert "In 10 h of these no detector was active" in " ".join(stats.notes)
    assert not stats.patterns[0].HasField("changes")


def test_part_of_a_recording_gives_no_rate_until_all_of_it_is_read():
    stored_run(0, 10, failure(1, 1), parts=[{"start_ns": at(0.9), "end_ns": at(1.1)}])
    assert (backtrail.stats().total.rated, backtrail.stats().total.hours) == (0, 0)
    stored_run(0, 10, failure(1, 1))
    assert backtrail.stats().total.per_hour.value == pytest.approx(0.1)


def test_a_stop_that_ended_in_an_impact_is_a_collision_everywhere():
    def stop(number, hours):
        return failure(number, hours, outcome={"kind": "protective_stop", "rule": "stop", "topic": "/stop"})

    stored_run(0, 10, stop(1, 1), failure(2, 1 + 1e-4), stop(3, 3), failure(4, 4))
    every, collisions = backtrail.stats(), backtrail.stats(kind="collision")
    assert (every.total.failures, collisions.total.failures) == (3, 2)
    assert len(backtrail.list_incidents(kind="collision")) == 2
    assert {each.name: each.rated for each in every.kinds} == {"collision": 2, "protective_stop": 2}
    assert any("each kind's row" in note for note in every.notes)
    assert [(each.kind, each.incidents) for each in every.patterns] == [("collision", 2), ("protective_stop", 1)]
    assert every.patterns[0].title.startswith("Collision after")
    assert backtrail.stats(kind="protective_stop").total.failures == 2
    assert matched(backtrail.similar("0004", kind="collision")) == [1]

    backtrail.review("0002", exclude=True)
    assert backtrail.stats(kind="collision").total.failures == 1
    assert [each.incidents for each in backtrail.stats().patterns if each.kind == "protective_stop"] == [2]


def test_a_filter_that_names_nothing_is_not_passed_off_as_a_clean_record():
    stored_run(0, 10, failure(1, 1), site="north")
    stored_run(0, 10, robot_id="amr-08", site="south")
    assert "Nothing here has the kind 'colision'. There are: collision." in backtrail.stats(kind="colision").notes
    assert "Nothing here has the robot 'amr-7'. There are: amr-07, amr-08." in backtrail.stats(robot="amr-7").notes
    assert "Nothing here has the site 'North'. There are: north, south." in backtrail.stats(site="North").notes
    assert not backtrail.stats(robot="amr-08", site="south", kind="collision").notes


def test_no_failure_is_not_passed_off_as_good_news_where_none_could_be_seen():
    stored_run(0, 10, topics=[{"topic": "/frames"}])
    stored_run(20, 30, detectors=[{"outcome_kind": "stall", "active": True}, {"outcome_kind": "collision"}])
    said = " ".join(backtrail.stats().notes)
    assert "In 10 h of these no detector was active" in said
    assert "may be too low: collision (1 of 1)." in said
    assert "too low" not in " ".join(backtrail.stats(kind="stall").notes)


def test_a_fix_cannot_be_in_the_version_that_failed():
    stored_run(0, 10, failure(1, 1), failure(2, 2), policy_version="v1")
    with pytest.raises(UsageError, match="itself happened on v1"):
        backtrail.resolve("0001", fixed_in="v1")
    backtrail.resolve("0001", fixed_in="v2")
    assert backtrail.stats().returned_patterns == 0


def test_uploads_names_a_misspelt_safety_kind():
    stored_run(0, 10, failure(1, 1))
    assert "Did you mean collision?" in " ".join(backtrail.plan_uploads(max_requests=1, safety=["colision"]).notes)


def test_a_fix_that_is_dated_before_its_failure_is_not_called_unresolved():
    stored_run(0, 10, failure(1, 5))
    backtrail.resolve("0001", fix="x", fixed_at=at(1))
    assert figures.headlines(backtrail.stats())[-1][1:] == ("-", "each fix is dated before its failure")


def test_an_empty_slice_says_why():
    stored_run(0, 10)
    assert "There is no failure or success to choose from." in training_text.curated(backtrail.curate(), False)


def test_the_demos_failures_are_pointed_out_beside_real_ones():
    stored_run(0, 10, failure(1, 1), robot_id="simulated", tenant_id="demo")
    assert "demo" not in " ".join(backtrail.stats().notes)
    stored_run(0, 10, failure(2, 2))
    assert "simulated robots account for 1 of the failures" in " ".join(backtrail.stats().notes)
    assert "demo" not in " ".join(backtrail.stats(robot="amr-07").notes)


def test_an_incident_that_arrives_between_the_two_views_is_in_neither_half(monkeypatch):
    stored_run(0, 10, failure(1, 1), failure(2, 5))
    expected, mark = backtrail.stats(), indexing.mark

    def then_another(connection):
        monkeypatch.setattr(indexing, "mark", mark)
        marked = mark(connection)
        stored_run(20, 30, failure(3, 25))
        assert backtrail.stats().total.failures == 3
        return marked

    monkeypatch.setattr(indexing, "mark", then_another)
    assert backtrail.stats() == expected
