"""What a baseline is learned from, and how one is stored and pinned."""

import hashlib
import json
import random
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import backtrail
import cart
from backtrail import ConfigError, NotFoundError, Status, UsageError, WorkspaceError
from backtrail.cli import main
from backtrail.model.v1.baseline_pb2 import Baseline
from backtrail.workbench.attribution import weighing
from backtrail.workbench.inputs.baselines import export, list_baselines
from cart import plus, second
from scenes import STOP, config, decision, only, stop_scene, stream, write
from served import WORKSPACE
from store.stored import dump

FAULT = [("/estimate", 28, 30, plus(0.8))]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """45 s each, with a crash at 30 s."""
    folder = tmp_path_factory.mktemp("runs")
    return [cart.record(folder / f"{seed}.mcap", seed, 45, [30], FAULT) for seed in range(4)]


@pytest.fixture(autouse=True)
def robot(isolated):
    return config(cart.settings())


def in_force(workspace=WORKSPACE):
    (baseline,) = list_baselines(workspace=workspace)
    return baseline.summary


def exported(workspace=WORKSPACE):
    export(None, "cart.baseline", workspace=workspace)
    return Path("cart.baseline").read_bytes()


def weighed(incident):
    return incident.id, incident.baseline, incident.bindings, incident.chain, incident.refusal, incident.status


def test_any_order_of_files_and_calls_gives_the_same_baseline(runs):
    backtrail.attribute(runs)
    expected = exported()

    @settings(max_examples=6)
    @given(st.permutations([*runs, runs[0]]), st.sets(st.integers(1, 4)))
    def check(order, cuts):
        with tempfile.TemporaryDirectory() as workspace:
            for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
                backtrail.attribute(order[start:end], workspace=workspace)
            assert exported(workspace) == expected

    check()


def test_two_runs_on_one_clock_that_differ_in_one_message_both_count():
    config(decision("/cmd"))
    for name, blip in (("a.mcap", None), ("b.mcap", 3)):
        write(stream("/cmd", lambda now, blip=blip: {"v": 5 if now == blip else 1}, 0, 19), name)
    backtrail.attribute(["a.mcap", "b.mcap"], workspace="forward")
    backtrail.attribute(["b.mcap", "a.mcap"], workspace="backward")
    assert (in_force("forward").recordings, exported("forward")) == (2, exported("backward"))


def test_every_file_of_a_call_is_weighed_against_all_of_them(runs):
    forward, backward = (backtrail.attribute(order, store=False).incidents for order in (runs, runs[::-1]))
    assert list(map(weighed, forward)) == list(map(weighed, reversed(backward)))
    assert {incident.baseline.recordings for incident in forward} == {4}


def test_a_recording_counts_once_as_itself_a_copy_or_its_clip(runs):
    incident = only(backtrail.attribute(runs[0]))
    backtrail.clip(incident.id, "clip.mcap")
    copy = shutil.copy(runs[0], "renamed.mcap")
    for again in ([runs[0], runs[0]], [copy], ["clip.mcap"], ["clip.mcap", copy]):
        backtrail.attribute(again)
        assert in_force() == incident.baseline
    for each in ("clip.mcap", runs[0]):
        backtrail.attribute(each, workspace="clip first")
    assert in_force("clip first") == incident.baseline


def normal_spans():
    stretches = Baseline.FromString(exported()).stretches
    return sorted((second(each.start_ns), second(each.end_ns)) for each in stretches if not each.failure_kind)


def test_the_window_before_a_failure_is_no_normal_running(runs):
    backtrail.attribute(runs[0])
    assert not any(start < 30 and end > 25 for start, end in normal_spans())
    assert sum(end - start for start, end in normal_spans() if end <= 25) == approx(25, abs=0.1)


def test_a_failure_that_a_new_rule_finds_is_unlearned(runs):
    backtrail.attribute(runs[0], config=config(cart.settings().replace('"hit"', '"hit > 5"'), "blind.toml"))
    assert any(start < 30 and end > 25 for start, end in normal_spans())
    assert only(backtrail.attribute(runs[0])).baseline == only(backtrail.attribute(runs[0], store=False)).baseline


def test_a_rerun_changes_nothing(runs):
    first, before = backtrail.attribute(runs).incidents, dump(WORKSPACE)
    assert (backtrail.attribute(runs).incidents, dump(WORKSPACE)) == (first, before)


def test_robot_types_and_tenants_learn_apart(runs):
    backtrail.attribute(runs[0])
    for path, text in ((runs[1], cart.settings(embodiment="arm")), (runs[2], 'tenant_id = "b"\n' + cart.settings())):
        assert only(backtrail.attribute(path, config=config(text, "other.toml"))).baseline.recordings == 1
    assert [each.robot_type for each in list_baselines()] == ["cart", "arm", "cart"]
    with pytest.raises(UsageError, match="Give an id"):
        export(None, "cart.baseline")


def test_an_old_version_can_be_pinned_by_id_or_file_and_then_nothing_is_learned(runs):
    first = only(backtrail.attribute(runs[0]))
    latest, version = only(backtrail.attribute(runs[1])).baseline, first.baseline.id
    assert latest.id != version
    export(version, "old.baseline")
    for pin in (version, version[:6].upper(), "old.baseline"):
        for store in (True, False):
            assert weighed(only(backtrail.attribute(runs[0], baseline=pin, store=store))) == weighed(first)
    assert weighed(only(backtrail.attribute(runs[0], baseline="old.baseline", workspace="new"))) == weighed(first)
    assert only(backtrail.attribute(runs[2], baseline=version)).baseline.id == version
    assert not only(backtrail.attribute(runs[3], baseline="none")).HasField("baseline")
    assert (in_force(), list_baselines(workspace="new")) == (latest, [])


def test_the_baseline_of_a_recording_too_short_to_learn_from_can_be_pinned():
    config(STOP)
    incident = only(backtrail.attribute(write(stop_scene(2, end=3))))
    assert (incident.baseline.seconds, incident.baseline.thin) == (0, True)
    assert only(backtrail.attribute("run.mcap", baseline=incident.baseline.id)) == incident


def test_a_pinned_baseline_of_another_robot_type_is_said_to_be_and_earns_no_trust():
    pin = cart.learned(Path("cart"))
    result = backtrail.attribute(write(stop_scene(10)), config=config('embodiment = "amr"\n' + STOP), baseline=pin)
    assert result.notes == ["The pinned baseline is of the robot type 'cart', not 'amr'."]
    assert only(result).status == Status.STATUS_NEEDS_REVIEW


def test_a_file_that_is_no_whole_baseline_is_refused_before_anything_is_stored(runs):
    backtrail.attribute(runs[0], workspace="first")
    whole, chance = exported("first"), random.Random(1)
    files = [b"", b"\xff" * 99, runs[0].read_bytes(), cart.settings().encode(), whole + b"\n", whole[:-34]]
    for at in [len(whole) - 1, *chance.sample(range(len(whole)), 20)]:
        files += [whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]]
    # With a checksum that fits, but too few values for its messages.
    uneven = Baseline.FromString(whole[:-34])
    uneven.stretches[0].traces[0].fields[0].values[:] = [1, 2]
    body = uneven.SerializeToString()
    for content in [*files, body + Baseline(checksum=hashlib.sha256(body).digest()).SerializeToString()]:
        Path("bad.baseline").write_bytes(content)
        with pytest.raises(ConfigError, match=r"bad\.baseline is (empty|no baseline).*backtrail baseline --out"):
            backtrail.attribute(runs[0], baseline="bad.baseline")
    for name in ("absent.baseline", "first", "f" * 300):
        with pytest.raises(ConfigError, match="cannot be read"):
            backtrail.attribute(runs[0], baseline=name)
    with pytest.raises(WorkspaceError):
        backtrail.attribute(runs[0], baseline="abcdef")
    with pytest.raises(NotFoundError, match="no baseline 'abcdef'"):
        backtrail.attribute(runs[0], baseline="abcdef", workspace="first")
    assert not WORKSPACE.exists()


def test_an_output_replaces_neither_a_pinned_file_nor_the_store(runs):
    backtrail.attribute(runs[0])
    whole = exported()
    with pytest.raises(UsageError, match="is an input"):
        backtrail.attribute(runs[0], baseline="cart.baseline", out="cart.baseline")
    with pytest.raises(UsageError, match="is an input"):
        export(None, WORKSPACE / "backtrail.db")
    assert Path("cart.baseline").read_bytes() == whole == exported()


def test_no_store_neither_uses_nor_changes_the_workspace(runs):
    alone = only(backtrail.attribute(runs[1], store=False))
    assert not WORKSPACE.exists()
    backtrail.attribute(runs[0])
    before = dump(WORKSPACE)
    assert (only(backtrail.attribute(runs[1], store=False)), dump(WORKSPACE)) == (alone, before)


@pytest.mark.parametrize("room", [1, 3000])
def test_windows_that_do_not_fit_in_memory_give_the_same_incidents(runs, monkeypatch, room):
    paths = [cart.record("many.mcap", 9, 70, [20, 40, 60], FAULT), *runs[:2]]
    backtrail.attribute(paths, workspace="roomy", report="roomy.html")
    monkeypatch.setattr(weighing, "WINDOW_ROOM", room)
    backtrail.attribute(paths, workspace="tight", report="tight.html")
    assert backtrail.list_incidents(workspace="tight") == backtrail.list_incidents(workspace="roomy")
    assert Path("tight.html").read_bytes() == Path("roomy.html").read_bytes()


def test_a_file_that_is_gone_before_its_second_reading_keeps_its_incident_and_says_so(runs, monkeypatch):
    monkeypatch.setattr(weighing, "WINDOW_ROOM", 1)
    copy = Path(shutil.copy(runs[0], "copy.mcap"))
    result = backtrail.attribute([copy, runs[1]], progress=lambda share: share == 1 and copy.unlink(missing_ok=True))
    gone, kept = result.incidents
    assert (gone.HasField("baseline"), kept.bindings[0].topic) == (False, "/estimate")
    assert "no baseline was used" in gone.caveats[-1]
    assert "copy.mcap changed while it was read" in result.notes[0]


def test_a_calibration_is_applied_by_a_later_run_and_can_be_pinned_or_turned_off(runs):
    crashes = range(20, 660, 20)
    reviewed = cart.record("long.mcap", 9, 660, crashes, [("/estimate", t - 2, t, plus(0.8)) for t in crashes])
    for incident in backtrail.attribute(reviewed).incidents:
        backtrail.review(incident.id, confirm=1)
    Path("runs").mkdir()
    (result,) = backtrail.calibrate(out="runs/calibration.jsonl")
    shutil.copy(runs[0], "runs")

    def calibrated(**options):
        incident = only(backtrail.attribute("runs", **options))
        return incident.calibration_id, incident.bindings[0].calibration_reviews

    assert calibrated() == (result.calibration.id, len(crashes))
    assert calibrated(calibration="runs/calibration.jsonl", store=False) == (result.calibration.id, len(crashes))
    assert calibrated(calibration="none") == calibrated(store=False) == ("", 0)
    before = dump(WORKSPACE)
    with pytest.raises(ConfigError, match="no calibration for the robot type 'arm'"):
        backtrail.attribute(runs, config=config(cart.settings(embodiment="arm")), calibration="runs/calibration.jsonl")
    assert dump(WORKSPACE) == before


def test_the_command_lists_and_writes_baselines(runs, capsys):
    backtrail.attribute(runs[0], baseline="none")
    assert (main(["baseline"]), main(["baseline", "--out", "cart.baseline"])) == (0, 2)
    assert capsys.readouterr().err.count("no baseline yet") == 2
    version = only(backtrail.attribute(runs[0])).baseline.id
    assert main(["baseline"]) == 0
    line = rf"{version}  cart: 34\.\d s of normal running from 1 recording, which is thin\n"
    assert re.fullmatch(line, capsys.readouterr().out)
    assert main(["baseline", version[:5], "--out", "cart.baseline", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["summary"]["id"] == version
    assert main(["attribute", str(runs[1]), "--baseline", "cart.baseline", "--calibration", "none", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["baseline"]["id"] == version
