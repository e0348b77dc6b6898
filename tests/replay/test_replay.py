"""A third robot, added from the manual, through every step."""

import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest

import backtrail
from backtrail import Change, ConfigError, Method, RefusalKind, ReplayError, Status, Tier, UsageError
from backtrail.cli import main
from backtrail.model.v1.incident_pb2 import PART_ORIGIN, REPAIR_EFFECT_REMOVES_FAILURE, REPAIR_EFFECT_STILL_FAILS
from manual_robot import FAULT_NS, column, edit, in_this_process, recorded

NO_BIAS = ("record.py", "0.7 * (step >= 150)", "0")
WHOLE = """import numpy
def whole(data):
    kind = mujoco.mjtState.mjSTATE_INTEGRATION
    mujoco.mj_getState(model, data, out := numpy.empty(mujoco.mj_stateSize(model, kind)), kind)
    return out.tolist()
"""
SEND = "        estimate = dict"


def also(line):
    """An edit that adds a line to the recording's loop, after the policy has chosen."""
    return "record.py", SEND, f"        {line}\n{SEND}"


def proved(*edits):
    incident = recorded(*edits)
    with in_this_process():
        return backtrail.replay_incident(incident.id, leads=True).incident


def test_the_manuals_robot_has_its_cause_proved_in_a_worker(capsys):
    incident = recorded()
    assert incident.status == Status.STATUS_NEEDS_REVIEW
    assert main(["replay", incident.id[:6], "--leads", "--out", "runs"]) == 0
    assert "/estimate angle was 0.7 too high" in capsys.readouterr().out
    after = backtrail.show(incident.id)
    lead = after.bindings[0]
    assert (after.status, lead.method, lead.topic) == (Status.STATUS_TRUSTED, Method.METHOD_REPLAY, "/estimate")
    assert lead.time_ns == pytest.approx(FAULT_NS, abs=2e7)
    assert (lead.repair.effect, lead.repair.tier) == (REPAIR_EFFECT_REMOVES_FAILURE, Tier.TIER_PHYSICS_VALIDATED)
    assert sum(each.credit for each in after.bindings) == pytest.approx(1)
    assert min(column("runs/unchanged.mcap", "/backtrail/replay/margin", "value")) < 0
    assert min(column("runs/changed.mcap", "/backtrail/replay/margin", "value")) > 0.8


@pytest.mark.parametrize(
    ("change", "force"),
    [
        (Change(target="gain", set=0.5), lambda forces: 0.5 * forces[-1]),
        (Change(target="/force", add=1), lambda forces: forces[-1] + 1),
        (Change(target="delay", set=0.04), lambda forces: forces[-3]),
    ],
)
def test_a_changed_run_is_what_a_bare_loop_gives(change, force):
    incident = recorded()
    with in_this_process():
        result = backtrail.replay_incident(incident.id, [change], before_s=(incident.outcome.time_ns - 10**9) / 1e9)
    model = mujoco.MjModel.from_xml_path("cart.xml")
    data, forces, angles = mujoco.MjData(model), [], []
    data.qpos[1] = 0.05
    for step in range(140):
        angles.append(data.qpos[1])
        forces.append(np.dot([2, 45, 4, 9], [*data.qpos, *data.qvel]))
        data.ctrl[:] = force(forces) if step >= 50 else forces[-1]
        mujoco.mj_step(model, data, 4)
    assert column(result.changed.path, "/estimate", "angle")[:140] == pytest.approx(angles, abs=1e-9)
    assert result.time_ns == pytest.approx(1e9, abs=1e5)


def test_a_change_that_cancels_a_lasting_fault_removes_the_failure():
    incident = recorded()
    before_s = (incident.outcome.time_ns - FAULT_NS) / 1e9
    with in_this_process():
        result = backtrail.replay_incident(incident.id, [Change(target="/estimate.angle", add=-0.7)], before_s=before_s)
    assert result.unchanged.failed and result.changed.margin > 0.9


def test_without_physics_it_gives_what_the_policy_would_have_chosen():
    incident = recorded(("adapter.toml", 'model = "cart.xml"', ""))
    with in_this_process():
        result = backtrail.replay_incident(incident.id, [Change(target="/estimate.x", add=0.5)], before_s=1)
    (force,) = (each for each in result.differences if each.topic == "/force")
    assert force.changed - force.unchanged == pytest.approx(2 * 0.5)
    assert "is not known" in result.finding


def test_a_louder_and_nearer_decoy_loses_rank():
    after = proved(also("action[0] += 60 * (step == 160)"))
    assert after.bindings[0].topic == "/estimate"
    decoy = next(lead for lead in after.bindings if lead.topic == "/force" and lead.repair.gist)
    assert decoy.repair.effect == REPAIR_EFFECT_STILL_FAILS
    assert [link.topic for link in after.chain if link.part == PART_ORIGIN] == ["/estimate"]
    assert decoy.score < min(each.score for each in after.proof.unproved_bindings if each.time_ns == decoy.time_ns)


def test_a_push_from_outside_proves_nothing():
    after = proved(
        NO_BIAS,
        also("action[0] += 3 * (step == 140)"),
        also("data.qfrc_applied[1] = 3 * (step >= 150)"),
        ("record.py", "[*data.qpos, *data.qvel]", "whole(data)"),
        (
            "record.py",
            "model =",
            WHOLE + "model =",
        ),
        ("robot.toml", "values[1]", "values[2]"),
    )
    assert (after.proof.tier, after.proof.validation.error) == (Tier.TIER_PHYSICS_VALIDATED, 0)
    assert after.status == Status.STATUS_NEEDS_REVIEW
    assert after.proof.finding.startswith("No repair removes the failure")


def test_a_push_that_was_not_recorded_is_not_validated():
    after = proved(NO_BIAS, also("data.qfrc_applied[1] = 3 * (step >= 150)"))
    assert (after.proof.tier, after.status) == (Tier.TIER_PHYSICS_REROLL, Status.STATUS_NEEDS_REVIEW)
    assert list(after.bindings) == list(after.proof.unproved_bindings)


def test_two_faults_that_each_suffice_are_named_together_and_neither_is_cleared():
    after = proved(also("action[0] += 40 * (step >= 150)"))
    assert "together do" in after.proof.finding
    assert after.status == Status.STATUS_NEEDS_REVIEW
    assert not any(lead.repair.effect == REPAIR_EFFECT_STILL_FAILS for lead in after.bindings if lead.repair.gist)


def test_a_rerun_that_is_not_validated_moves_a_lead_up_and_gives_no_trust():
    incident = recorded()
    edit("cart.xml", 'mass="1"', 'mass="1.1"')
    with in_this_process():
        after = backtrail.replay_incident(incident.id, leads=True).incident
    assert (after.bindings[0].topic, after.bindings[0].repair.tier) == ("/estimate", Tier.TIER_PHYSICS_REROLL)
    assert after.refusal.kind == RefusalKind.REFUSAL_KIND_REPLAY_NOT_VALIDATED


def test_a_proof_outlasts_a_new_attribution_a_bundle_and_a_machine_with_no_physics():
    after = proved()
    assert backtrail.attribute("run.mcap").incidents[0] == after
    backtrail.bundle(after.id, out="one.zip")
    backtrail.import_bundle("one.zip", workspace="theirs")
    theirs = backtrail.show(after.id, workspace="theirs")
    assert (theirs.proof, theirs.status, theirs.HasField("reach")) == (after.proof, Status.STATUS_TRUSTED, False)
    Path("cart.xml").unlink()
    with in_this_process():
        assert backtrail.replay_incident(after.id, leads=True).incident.proof == after.proof


def test_a_review_overrules_a_proof():
    after = proved()
    backtrail.review(after.id, exclude=True)
    with in_this_process():
        assert backtrail.replay_incident(after.id, leads=True).incident.status == Status.STATUS_EXCLUDED


def test_a_colleagues_bundle_replays_from_its_clip_with_their_own_adapter():
    incident = recorded()
    backtrail.bundle(incident.id, out="one.zip")
    Path("run.mcap").unlink()
    backtrail.import_bundle("one.zip", workspace="theirs")
    with pytest.raises(ReplayError, match="no adapter"):
        backtrail.replay_incident(incident.id, workspace="theirs")
    shutil.copy(".backtrail/backtrail.toml", "theirs")
    with in_this_process():
        assert backtrail.replay_incident(incident.id, workspace="theirs").tier == Tier.TIER_PHYSICS_VALIDATED


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("policy.py", "return [", "1 / 0\n    return [", "ZeroDivisionError at line 3 of policy.py"),
        ("policy.py", "return [", "return [float('nan') + ", "returned NaN"),
        ("policy.py", "return [", "return [0, ", "gave 2 numbers"),
        ("policy.py", "return [", "return None and [", "returned NaN"),
        ("policy.py", "def balance", "import sys; sys.exit(3)\ndef balance", "SystemExit at line 1"),
        ("policy.py", "def balance", "def balanced", "no function or class `balance`"),
        ("cart.py", "def margin", "def margins", "no function margin"),
        ("cart.py", "return 1 -", "return np.nan -", "gave NaN"),
        ("cart.py", ", data.qvel]", "]", "gave 2 numbers"),
        ("cart.py", "data.ctrl[:] =", "data.qvel[:] = 1e12 *", "diverged"),
        ("cart.py", 'parameters["gain"]', 'parameters["gian"]', "KeyError at line 9 of cart.py"),
        ("cart.xml", "<actuator>", "<actuatr>", "cannot load"),
        ("cart.xml", '"0.005"', '"0.003"', "no whole number"),
        ("cart.xml", '<joint name="hinge"', '<joint axis="1 0 0"/><joint name="hinge"', "recorded state has 4"),
        ("adapter.toml", '"rate"]', '"rat"]', "rat"),
    ],
)
def test_what_breaks_fails_the_job_with_its_cause_and_earns_no_tier(file, old, new, said):
    incident = recorded()
    edit(file, old, new)
    with in_this_process(), pytest.raises(ReplayError, match=said):
        backtrail.replay_incident(incident.id, leads=True)
    assert not backtrail.show(incident.id).HasField("proof")
    assert not Path("MUJOCO_LOG.TXT").exists()


def test_a_policy_that_hangs_fails_its_job():
    incident = recorded()
    edit("policy.py", "    return [", "    while True: pass\n    return [")
    edit(".backtrail/backtrail.toml", "[replay]", '[jobs]\nstuck_after = "2s"\n[replay]')
    with pytest.raises(backtrail.BacktrailError, match="stuck"):
        backtrail.replay_incident(incident.id, leads=True)
    assert not backtrail.show(incident.id).HasField("proof")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--set gian=1", "did you mean `gain`"),
        ("--set gain=0,5", "as in --set gain=0.8"),
        ("--set gain", "as in --set gain=0.8"),
        ("--set gain=nan", "finite"),
        ("--delay 60", "with its unit"),
        ("--delay 1ms", "at least one"),
        ("--policy ../evil.py:run", "loaded only from there"),
        ("--leads --set gain=1", "Drop it"),
        ("--set gain=1 --before 60s", "no decision then"),
        ("--set gain=1 --before 1h", "120 s"),
        ("--for 1s", "there is none"),
    ],
)
def test_a_wrong_flag_says_the_way_out(flags, said, capsys):
    incident = recorded()
    with in_this_process():
        assert main(["replay", incident.id, *flags.split()]) == 2
    error = " ".join(capsys.readouterr().err.split())
    assert said in error and "playback" not in error


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("period", "peroid", "line 4: unknown key `peroid`.*did you mean `period`"),
        ('"20ms"', "0.02", "line 4: `period` must be a duration"),
        ('"speed", "rate"', '"speed", "speed"', "/estimate.speed` is named twice"),
        ('"rate"]', '"rate[0:9999]"]', "at most 4,096"),
        ("policy.py:balance", "policy.py", "line 21: `source` must be a function"),
    ],
)
def test_a_faulty_adapter_is_named_by_line_and_lists_still_work(old, new, said):
    incident = recorded()
    edit("adapter.toml", old, new)
    with pytest.raises(ConfigError, match=said):
        backtrail.replay_incident(incident.id)
    assert "adapter.toml" in backtrail.list_incidents()[0].reach.why_not_higher


def test_a_misspelt_field_is_shown_beside_those_of_its_topic():
    with in_this_process(), pytest.raises(ReplayError, match=r"`angle`\? Fields there: x, angle, speed, rate\. Mend"):
        backtrail.replay_incident(recorded(("adapter.toml", '"angle"', '"angel"')).id)


def test_a_change_must_say_what_to():
    with pytest.raises(UsageError, match="does not say what to"):
        backtrail.replay_incident(recorded().id, [Change(target="gain")])


def test_a_misspelt_robot_type_is_shown_beside_those_that_have_an_adapter():
    with pytest.raises(ReplayError, match="'cart', only for 'Cart'"):
        backtrail.replay_incident(recorded(("adapter.toml", '"cart"', '"Cart"')).id)
