"""The manual's robot, as recorders and sensors that are not perfect leave it."""

from pathlib import Path

import numpy as np
import onnx
import pytest

import backtrail
from backtrail import Change, Status, Tier
from backtrail.model import proofs
from backtrail.model.v1 import incident_pb2 as pb
from backtrail.replay.adapter import Place, read_adapter
from backtrail.replay.faults import faults, is_as_ever
from backtrail.replay.repairs import Mender
from backtrail.replay.scripts import Script
from backtrail.replay.tape import Tape
from manual_robot import FAULT_NS, column, edit, in_this_process, recorded, write_files

BIAS = "[0, 0.7 * (step >= 150), 0, 0]"
WRITE = "            writer.add_message(channel, time_ns, json.dumps(message).encode(), time_ns)\n"
# So that the robot is on the move when a message goes missing.
SWAYING = ("cart.xml", "<option ", '<option gravity="0.5 0 -9.81" ')
SORTED = (
    ("record.py", "model =", "import random\nrandom.seed(1)\nlog, past = [], []\nmodel ="),
    ("record.py", WRITE, "            log.append((time_ns, channel, json.dumps(message).encode()))\n"),
    (
        "record.py",
        "    writer.finish",
        "    for at, to, text in sorted(log):\n        writer.add_message(to, at, text, at)\n    writer.finish",
    ),
)


def logged(line):
    return "record.py", "            log.append", f"            {line}\n            log.append"


def sensing(line):
    """`past` has the true observations so far."""
    return (
        "record.py",
        "        seen = cart.observe(model, data)",
        f"        past.append(cart.observe(model, data))\n        seen = {line}",
    )


def proved(*edits):
    incident = recorded(SWAYING, *SORTED, *edits)
    with in_this_process():
        return backtrail.replay_incident(incident.id, leads=True).incident


def gists(incident):
    return [each.gist for each in incident.proof.repairs if each.gist]


@pytest.mark.parametrize(
    "line",
    [
        "time_ns += 3_000_000 * (order == 0)",
        "time_ns += 3_000_000 * (order == 1)",
        "time_ns += 3_000_000 * (order < 2)",
        "time_ns += random.randrange(2_000_000)",
        "if order == 0 and step % 2: continue",
        "if (order, step) in [(0, 20), (0, 21), (1, 30), (2, 10), (2, 40), (2, 153)]: continue",
    ],
)
def test_what_a_recorder_reorders_or_loses_is_no_fault_and_costs_no_tier(line):
    after = proved(logged(line))
    assert (after.proof.tier, after.status) == (Tier.TIER_PHYSICS_VALIDATED, Status.STATUS_TRUSTED)
    assert after.proof.validation.error < 1e-6
    assert gists(after) == ["/estimate angle was 0.7 too high"]


def test_an_action_that_the_robot_never_got_stays_a_fault():
    stall = "        action = held if 10 <= step < 13 else policy.balance(seen)\n        held = action\n"
    after = proved(
        ("record.py", "        action = policy.balance(seen)\n", stall),
        logged("if order == 2 and 10 <= step < 13: continue"),
    )
    assert after.proof.validation.error < 1e-9
    assert sorted(gists(after)) == ["/estimate angle was 0.7 too high", "/force newtons froze"]


def test_lost_states_do_not_hide_a_wrong_model():
    incident = recorded(SWAYING, *SORTED, logged("if order == 0 and step % 4: continue"))
    edit("cart.xml", 'mass="1"', 'mass="1.1"')
    with in_this_process():
        assert backtrail.replay_incident(incident.id).tier == Tier.TIER_PHYSICS_REROLL


SLOW, LATE = "past[step - step % 2]", "past[max(step - 1, 0)]"


@pytest.mark.parametrize("line", [SLOW, LATE])
def test_a_sensor_that_is_always_slow_or_late_is_not_part_of_the_fault(line):
    lead = proved(sensing(line)).bindings[0]
    assert (proofs.is_proved(lead), lead.repair.gist) == (True, "/estimate angle was 0.7 too high")
    assert lead.time_ns == pytest.approx(FAULT_NS, abs=2e7)


@pytest.mark.parametrize("line", [SLOW, LATE])
def test_a_changed_run_keeps_such_a_sensor(line):
    incident = recorded(SWAYING, *SORTED, sensing(line))
    before_s = (incident.outcome.time_ns - 10**9) / 1e9
    with in_this_process():
        result = backtrail.replay_incident(incident.id, [Change(target="gain", set=0.7)], before_s=before_s)
    truth = recorded(
        SWAYING, *SORTED, sensing(line), ("record.py", "= action\n", "= action[0] * (0.7 if step >= 50 else 1)\n")
    )
    assert column(result.changed.path, "/force", "newtons")[:140] == pytest.approx(
        column(truth.recording, "/force", "newtons")[:140], abs=1e-9
    )


def test_a_sensor_that_was_always_late_is_never_proved():
    after = proved(sensing("past[max(step - 5, 0)]"), ("record.py", BIAS, "0"), ("record.py", "= 0.05", "= 0.001"))
    assert after.proof.tier == Tier.TIER_PHYSICS_VALIDATED
    assert not any(map(proofs.is_proved, after.bindings))
    assert after.bindings[0].repair.gist.endswith("ms old all along")


def test_another_policy_that_does_better_proves_nothing_of_the_actions():
    incident = recorded(("record.py", BIAS, "0"), ("policy.py", "45 * angle", "11 * angle"))
    edit("policy.py", "11 * angle", "45 * angle")
    with in_this_process():
        result = backtrail.replay_incident(incident.id, leads=True)
    assert "may not be the one that ran" in result.why_not_higher
    assert not any(map(proofs.is_proved, result.incident.bindings))


@pytest.mark.parametrize(("given", "first"), [(["speed"], "/estimate"), ([], "/other")])
def test_a_proved_echo_stays_only_behind_an_origin_that_the_rerun_was_not_given(given, first):
    leads = [
        pb.Binding(topic="/other", score=0.6, part=pb.PART_ORIGIN),
        pb.Binding(topic="/estimate", score=0.3, part=pb.PART_ECHO),
    ]
    repairs = [
        pb.Repair(topic="/other", fields=given),
        pb.Repair(topic="/estimate", effect=pb.REPAIR_EFFECT_REMOVES_FAILURE),
    ]
    after = proofs.with_proof(pb.Incident(bindings=leads), pb.Proof(tier=pb.TIER_PHYSICS_VALIDATED, repairs=repairs))
    assert after.bindings[0].topic == first


def test_an_onnx_policy_with_two_inputs_takes_the_vector_in_their_order():
    made, number = onnx.helper, onnx.TensorProto.FLOAT
    graph = made.make_graph(
        [made.make_node("Concat", ["q", "v"], ["all"], axis=1), made.make_node("MatMul", ["all", "gains"], ["force"])],
        "balance",
        [made.make_tensor_value_info(name, number, ["batch", 2]) for name in "qv"],
        [made.make_tensor_value_info("force", number, ["batch", 1])],
        [onnx.numpy_helper.from_array(np.array([[2], [45], [4], [9]], "f"), "gains")],
    )
    onnx.save(made.make_model(graph, opset_imports=[made.make_opsetid("", 13)], ir_version=8), "two.onnx")
    assert proved(("adapter.toml", "policy.py:balance", "two.onnx")).status == Status.STATUS_TRUSTED


@pytest.mark.parametrize(("onset", "as_ever"), [(0, True), (100, False)])
def test_a_field_that_was_never_right_is_told_from_one_that_went_wrong(onset, as_ever):
    steps = np.arange(300)[:, None]
    error = (steps >= onset) * (steps % 40 < 25) * (1 + steps / 300)
    found = faults([Place("/gait", "phase")], np.sin(steps / 9), np.sin(steps / 9) + error, 0.02)
    assert {is_as_ever(each, error, 0.02) for each in found} == {as_ever}


def test_a_wrong_factor_is_one_fault_though_its_value_passes_zero():
    after = proved(("record.py", BIAS, "[0, -0.78 * data.qpos[1] * (step >= 10), 0, 0]"))
    assert gists(after) == ["/estimate angle was 0.22 times what it should be"]


@pytest.mark.parametrize(("earlier", "is_sure"), [([], True), ([50], True), ([50, 120], False)])
def test_a_commands_jump_proves_nothing_if_such_jumps_are_its_way(earlier, is_sure):
    write_files()
    edit("adapter.toml", "[[actions]]", '[[commands]]\ntopic = "/goal"\nfields = ["x"]\n[[actions]]')
    steps, none = np.arange(250), np.zeros((250, 1))
    goal = (steps / 1000 + sum(steps >= at for at in (*earlier, 200)))[:, None]
    tape = Tape(steps * 20_000_000, none, none, goal, none, none + 1)
    mender = Mender(read_adapter(Path("adapter.toml")), tape, Script(none[0], goal, none + 1), pb.Excerpt(), 0)
    assert [mend.is_sure for mend in mender.found if mend.first == 200] == [is_sure]


def test_a_policy_that_refuses_a_guess_at_a_lost_message_still_replays():
    after = proved(
        ("cart.py", "data.qvel]", "data.qvel.round(3)]"),
        ("record.py", BIAS, f"{BIAS}; seen[2] = seen[2].round(3)"),
        ("policy.py", "    return [", "    assert abs(speed - round(speed, 3)) < 1e-9\n    return ["),
        logged("if (order, step) == (1, 151): continue"),
    )
    assert after.proof.tier == Tier.TIER_PHYSICS_VALIDATED
