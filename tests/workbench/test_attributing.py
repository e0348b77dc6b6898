"""Many recordings, bad ones, and what a rerun does to the workspace."""

import shutil
from pathlib import Path

import pytest

import backtrail
from backtrail import Status
from backtrail.model.v1.incident_pb2 import Review
from backtrail.store import Store
from scenes import (
    START_NS,
    STOP,
    config,
    cut_short,
    odometry,
    only,
    run,
    stop_scene,
    stream,
    table,
    times,
    twist,
    warnings,
    write,
)


def review(incident, verdict):
    with Store.open(Path(".backtrail"), create=False) as store:
        store.add_review(incident, Review(verdict=verdict, topic="/cmd", time_ns=1, end_ns=2, reviewer="ops"))


def stored():
    return [incident.id for incident in backtrail.list_incidents()]


def test_a_second_run_adds_nothing():
    first, second = (run(stop_scene(10, 15), STOP, store=True) for _ in range(2))
    assert (first.added, second.added) == (2, 0)
    assert first.incidents == second.incidents == backtrail.list_incidents()


def test_a_rerun_replaces_the_engines_fields_and_keeps_reviews():
    review(only(run(stop_scene(10), STOP, store=True)), Status.STATUS_CONFIRMED)
    again = only(run(stop_scene(10), STOP + 'window = "1s"', store=True))
    assert (again.window_ns, again.engine_status) == (10**9, Status.STATUS_NEEDS_REVIEW)
    assert (again.status, [review.reviewer for review in again.reviews]) == (Status.STATUS_CONFIRMED, ["ops"])
    assert backtrail.show(again.id) == again


def test_what_a_named_rule_no_longer_finds_is_withdrawn_unless_reviewed_and_can_return():
    def with_rule(when):
        return run(stop_scene(10, 15), STOP + f'name = "stop"\nwhen = "{when}"', store=True)

    kept, other = with_rule("data").incidents
    review(kept, Status.STATUS_EXCLUDED)
    assert "now withdrawn" in with_rule("data > 1").notes[-1]
    assert stored() == [kept.id]
    with_rule("data == true")
    assert stored() == [kept.id, other.id]


def test_no_store_leaves_the_workspace_alone():
    assert times(run(stop_scene(10), STOP)) == [10]
    assert not Path(".backtrail").exists()


def test_the_workspace_is_the_argument_else_the_variable(monkeypatch):
    monkeypatch.setenv("BACKTRAIL_WORKSPACE", "from-variable")
    run(stop_scene(10), STOP, store=True)
    run(stop_scene(10, 15), STOP, store=True, workspace="from-argument")
    assert [len(backtrail.list_incidents(workspace=name)) for name in ("from-variable", "from-argument")] == [1, 2]


def test_the_store_keeps_the_recording_and_the_windows_numbers():
    scene = stop_scene(10) + stream("/odom", lambda time: odometry(time < 9), 0, 20)
    incident = only(run(scene, STOP + table("signals", topic="/odom"), store=True))
    Path("run.mcap").unlink()
    with Store.open(Path(".backtrail"), create=False) as store:
        values = {(series.topic, series.field): set(series.values) for series in store.excerpt(incident).series}
        assert store.recording("default", incident.origin.fingerprint).duration_ns == 19_900_000_000
    assert values == {
        ("/estop", "data"): {0, 1},
        ("/cmd", "linear.x"): {0.2, 0.9},
        ("/odom", "twist.twist.linear.x"): {0, 1},
    }


def test_a_cut_file_gives_the_incidents_of_its_readable_part():
    config(STOP)
    result = backtrail.attribute(cut_short(write(stop_scene(10, 90, end=100), chunk_size=2000), 0.5))
    assert (times(result), result.complete, len(stored())) == ([10], False, 1)
    assert backtrail.FindingKind.FINDING_KIND_DAMAGE in [finding.kind for finding in result.recordings[0].findings]


def test_a_corrupt_chunk_costs_only_its_own_messages_and_is_no_dropout():
    config(STOP + table("outcomes", preset="dropout", topic="/cmd"))
    content = bytearray(write(stop_scene(10, 90, end=100), chunk_size=8000).read_bytes())
    chunks = [at for at in range(len(content)) if content.startswith(b"\x28\xb5\x2f\xfd", at)]
    content[chunks[len(chunks) // 2] + 40] ^= 0xFF
    Path("run.mcap").write_bytes(content)
    result = backtrail.attribute("run.mcap", store=False)
    assert (times(result), result.complete) == ([10, 90], False)
    assert "Left out: 1 firing" in warnings(result)


def test_a_missing_split_is_no_dropout_and_a_real_one_beside_it_is_kept():
    config(table("outcomes", preset="dropout", topic="/cmd"))
    write(stream("/cmd", twist(), 0, 10), "bag/bag_0.mcap")
    write(stream("/cmd", twist(), 20, 25) + stream("/odom", odometry(), 20, 30), "bag/bag_2.mcap")
    names = [f"bag_{n}.mcap" for n in range(3)]
    Path("bag/metadata.yaml").write_text(f"rosbag2_bagfile_information:\n  relative_file_paths: {names}\n")
    result = backtrail.attribute("bag", store=False)
    assert (times(result), result.complete) == ([25.9], False)


def test_bad_files_among_many_do_not_stop_the_rest():
    config(STOP + 'when = "data"')
    Path("empty.mcap").touch()
    write([(0, "/estop", twist())], "misfit.mcap")
    result = backtrail.attribute(["empty.mcap", "absent.mcap", "misfit.mcap", write(stop_scene(10))])
    assert (times(result), result.complete, len(stored())) == ([10], False, 1)
    assert all(name in error for name, error in zip(("empty", "absent", "misfit"), result.unread, strict=True))


def test_a_folder_stands_for_its_recordings_and_a_copy_counts_once():
    config(STOP)
    write(stop_scene(10), "logs/b/second.mcap", start_ns=START_NS + 100 * 10**9)
    shutil.copy(write(stop_scene(10), "logs/a.mcap"), "logs/copy.mcap")
    for _ in range(2):
        result = backtrail.attribute("logs", out="logs/incidents.jsonl")
        assert (sorted(times(result)), len(result.recordings), result.complete) == ([10, 110], 3, True)


def test_a_rules_topic_may_be_absent_from_one_recording_but_not_from_all():
    config(STOP)
    without = write([(0, "/cmd", twist()), (1, "/e_stop", twist())], "without.mcap")
    with pytest.raises(backtrail.ConfigError, match=r"line 6: .*/estop.*nearest topic is /e_stop"):
        backtrail.attribute(without)
    result = backtrail.attribute([without, write(stop_scene(10))])
    assert (times(result), result.complete) == ([10], True)
    assert "/estop, which is not recorded" in warnings(result)


def test_a_refused_config_stores_nothing():
    with pytest.raises(backtrail.ConfigError):
        run(stop_scene(10), STOP + table("outcomes", topic="/typo", outcome_kind="fault"), store=True)
    assert stored() == []


def test_a_config_with_no_rule_says_that_nothing_can_be_found():
    assert "no failure can be found" in run(stop_scene(10), "").notes[0]


def test_a_rule_that_floods_is_refused():
    Path("a.csv").write_text("t,x,y\n" + "".join(f"{n},1,1\n" for n in range(1, 200_100)))
    config(table("outcomes", topic="/a", outcome_kind="fault"))
    with pytest.raises(backtrail.ConfigError, match="more than 200000 times"):
        backtrail.attribute("a.csv", store=False)


@pytest.mark.parametrize("option", ["out", "report"])
@pytest.mark.parametrize("target", ["run.mcap", "robot.toml", "link.md", "nowhere/a.md", "."])
def test_an_output_never_replaces_an_input_and_is_checked_first(option, target):
    inputs = {path: path.read_bytes() for path in (config(STOP), write(stop_scene(10)))}
    Path("link.md").symlink_to("run.mcap")
    with pytest.raises(backtrail.UsageError):
        backtrail.attribute("run.mcap", **{option: target})
    assert {path: path.read_bytes() for path in inputs} == inputs
    assert not Path(".backtrail").exists()


def test_progress_rises_to_one():
    config(STOP)
    shares = []
    backtrail.attribute([write(stop_scene(n), f"{n}.mcap") for n in (9, 10)], store=False, progress=shares.append)
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert 0.5 in shares


def test_tables_that_a_folder_passes_over_are_named():
    write(stop_scene(10), "logs/run.mcap")
    Path("logs/motor.csv").write_text("time_s,current\n1,2\n")
    Path("logs/outcomes.csv").write_text("time,kind\n3,collision\n")
    config(STOP)
    (note,) = backtrail.attribute("logs", outcomes="logs/outcomes.csv", store=False).notes
    assert note.endswith(": motor.csv.")
    assert backtrail.attribute(["logs", "logs/motor.csv", "logs/outcomes.csv"], store=False).notes == []


@pytest.mark.parametrize(("kind", "notes"), [("task_sucess", 1), ("task_failure", 0), ("heartbeat_lost", 0)])
def test_a_mistyped_success_is_pointed_out(kind, notes):
    assert len(run(stop_scene(10), STOP.replace("e_stop", kind)).notes) == notes


def test_a_table_split_by_spaces_is_refused_for_that_reason():
    Path("log.csv").write_text("time speed\n1 0.5\n")
    with pytest.raises(backtrail.InputError, match="Separate columns by commas"):
        backtrail.attribute("log.csv", store=False)
