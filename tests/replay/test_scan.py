"""`scan` on a cart whose findings a bare MuJoCo loop can check."""

import json
import runpy
from itertools import combinations
from pathlib import Path

import mujoco
import numpy as np
import pytest
from mcap.reader import make_reader

import backtrail
from backtrail import Change, ReplayError, Tier, UsageError
from backtrail.cli import main
from backtrail.replay.scanning.guide import Guide
from gated_cart import RUNS, run, set_up, with_history
from manual_robot import edit, in_this_process

FIELDS = ["/estimate.x", "/estimate.angle", "/estimate.speed", "/estimate.rate", "/command.speed", "/force.newtons"]
HARSH = {"budget": 40, "size": 3}


def scanned(**options):
    with in_this_process():
        return backtrail.scan(**HARSH | options)


def messages(path, topic):
    with Path(path).open("rb") as file:
        return [(each.log_time, json.loads(each.data)) for _, _, each in make_reader(file).iter_messages([topic])]


def falls_after_s(finding, amount):
    model, policy = mujoco.MjModel.from_xml_path("cart.xml"), runpy.run_path("policy.py")["balance"]
    data, states = mujoco.MjData(model), messages(finding.recording, "/state")
    first = int(np.argmin([abs(time_ns - finding.time_ns) for time_ns, _ in states]))
    mujoco.mj_setState(model, data, np.array(states[first][1]["values"]), mujoco.mjtState.mjSTATE_INTEGRATION)
    for step, (_, command) in enumerate(messages(finding.recording, "/command")[first : first + 76]):
        if abs(data.qpos[1]) >= 0.6:
            return step * 0.02
        offset = amount * (step < 15) * (np.array(FIELDS) == finding.change.target)
        data.ctrl[:] = policy(np.array([*data.qpos, *data.qvel, command["speed"]]) + offset[:5])[0] + offset[5]
        mujoco.mj_step(model, data, 4)
    return None


def test_each_finding_falls_in_a_bare_loop_and_only_when_perturbed(capsys):
    with_history()
    assert main(["scan", "--budget", "40", "--size", "3", "--workers", "1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    scan = scanned()
    assert len(printed["findings"]) == len(scan.findings) >= 5
    assert scan.rerolls <= 40
    for finding in scan.findings:
        assert finding.tier == Tier.TIER_PHYSICS_VALIDATED
        assert falls_after_s(finding, finding.change.add) == pytest.approx(finding.failed_after_s)
        assert falls_after_s(finding, 0) is None
    for one, other in combinations(scan.findings, 2):
        assert one.recording != other.recording or abs(one.time_ns - other.time_ns) >= 10**9
    assert main(["scan", "--show", printed["id"][:5], "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == printed


def test_a_perturbation_is_sized_by_the_recorded_spread():
    with_history()
    scan = scanned()
    angles = [each["angle"] for seed in range(RUNS) for _, each in messages(f"run-{seed}.mcap", "/estimate")]
    spreads = {each.target: each.spread for each in scan.spreads}
    assert spreads["/estimate.angle"] == pytest.approx(np.std(angles), rel=0.02)
    for finding in scan.findings:
        assert abs(finding.change.add) == pytest.approx(3 * spreads[finding.change.target], rel=0.01)


def test_a_failure_that_the_unperturbed_rerun_has_too_is_no_finding():
    with_history()
    edit("cart.xml", 'ctrlrange="-15 15"', 'ctrlrange="-0.001 0.001"')
    scan = scanned(horizon_s=4)
    assert scan.failed_anyway and not scan.findings


def test_with_a_wrong_mass_nothing_is_validated():
    with_history()
    edit("cart.xml", 'mass="1"', 'mass="1.05"')
    scan = scanned()
    assert {finding.tier for finding in scan.findings} == {scan.tier} == {Tier.TIER_PHYSICS_REROLL}
    assert "left the recording" in scan.why_not_higher


def test_without_a_model_it_gives_the_policys_ranking_and_says_so(capsys):
    with_history()
    Path("cart.xml").unlink()
    scan = scanned()
    assert (scan.tier, scan.rerolls) == (Tier.TIER_POLICY_ONLY, 0)
    assert [each.score for each in scan.findings] == sorted((each.score for each in scan.findings), reverse=True)
    gains = dict(zip(FIELDS, (0, 45, 6, 5.6, 6, 0), strict=True))
    assert scan.findings[0].change.target == max(scan.spreads, key=lambda each: each.spread * gains[each.target]).target
    assert not any(each.HasField("failed_after_s") for each in scan.findings)
    main(["scan", "--show"])
    assert "No physics ran" in (out := capsys.readouterr().out) and "cart.xml" in out
    assert "\nrobot type cart\n" in out


def test_an_incidents_window_is_passed_over_and_a_changed_file_is_named():
    robot = with_history()
    (incident,) = run(robot, 9, Change(target="/estimate.angle", add=0.7, after_s=11), seconds=14)
    Path("run-0.mcap").write_bytes(Path("run-1.mcap").read_bytes())
    scan = scanned(budget=80)
    times = [each.time_ns for each in scan.findings if each.recording == incident.recording]
    assert times and max(times) + 1.5e9 < incident.outcome.time_ns - incident.window_ns
    assert scan.recordings == RUNS and "run-0.mcap has changed" in scan.left_out[0]


def test_a_clip_stands_in_for_a_recording_that_is_gone():
    (incident,) = run(set_up(), 9, Change(target="/estimate.angle", add=0.7, after_s=11), seconds=14)
    backtrail.bundle(incident.id, "fall.zip")
    Path("run-9.mcap").unlink()
    backtrail.import_bundle("fall.zip")
    assert {each.incident_id for each in scanned(size=8).findings} == {incident.id}


def test_it_reads_the_newest_and_counts_the_rest():
    with_history()
    scan = scanned(history_s=7.9)
    assert {Path(each.recording).name for each in scan.findings} == {"run-2.mcap"}
    assert "16 s of older running" in scan.left_out[0]


def test_the_guide_turns_from_the_ranking_to_what_physics_finds():
    rng = np.random.default_rng(0)
    guide = Guide(np.tile([3.0, 1, 1, 1], (60, 1)), rng.normal(size=(60, 3)))
    is_open, picked = np.ones((60, 4), bool), []
    for _ in range(8):
        for moment, kind in guide.choose(is_open, [np.array([at]) for at in range(60)], 4):
            is_open[moment, kind] = False
            guide.learn(moment, kind, 1.5 * (kind == 2))
            picked.append(kind)
    assert picked[0] == 0 and picked[-8:] == [2] * 8


def test_what_cannot_be_scanned_is_refused_with_the_way_out():
    set_up()
    with pytest.raises(ReplayError, match="no recording of 'cart'"):
        backtrail.scan()
    for bad in ({"budget": 0}, {"budget": 10**12}, {"size": float("nan")}, {"for_s": 9}, {"policy": "x"}):
        with pytest.raises(UsageError):
            backtrail.scan(**bad)
    with pytest.raises(UsageError, match="one of cart"):
        backtrail.scan("rover")
    assert main(["scan", "--show"]) == 2
