import numpy as np
import pytest
from injections import PUSH, Case, case, kinds_of
from prove_causes import scored

from backtrail.model.v1 import incident_pb2 as pb
from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, episode
from backtrail.replay.robot import load
from backtrail.replay.rolling import roll


@pytest.fixture
def robot():
    return load(BUILT_IN["carrier"] / ADAPTER)


@pytest.mark.parametrize("kind", kinds_of("carrier")[::4])
def test_a_case_fails_by_its_cause_and_not_by_its_decoys(robot, kind):
    known = case(robot, kind, 0, np.random.default_rng(0))
    tried = ([known.cause], [known.cause, *known.decoys], known.decoys)
    runs = [roll(robot, robot.policy("v1"), known.script.changed(changes)) for changes in tried]
    assert known.decoys and [run.failed_at is not None for run in runs] == [True, True, False]


@pytest.mark.parametrize(
    ("kind", "target", "topic", "at_s", "is_right"),
    [
        ("bias", "/gyro.yaw_rate", "/gyro", 4.1, True),
        ("bias", "/gyro.yaw_rate", "/gyro", 3.5, False),
        ("bias", "/gyro.yaw_rate", "/torque", 4.1, False),
        ("delay", "delay", "/torque", 4.0, True),
        ("parameter", "gain", "/parameters", 4.0, True),
        (PUSH, "push.x", "/torque", 4.0, False),
    ],
)
def test_a_proof_is_right_only_on_the_causes_topic_and_in_its_time(robot, kind, target, topic, at_s, is_right):
    known = Case(kind, episode(robot, 0), Change(target=target, add=1, after_s=4, for_s=0.5), [])
    repair = pb.Repair(effect=pb.REPAIR_EFFECT_REMOVES_FAILURE)
    lead = pb.Binding(topic=topic, time_ns=known.script.start_ns + round(at_s * 1e9), repair=repair)
    score = scored(robot, known, pb.Incident(), pb.Incident(bindings=[lead]))
    assert (score["first before"], score["first after"], score["wrong proofs"]) == (False, is_right, not is_right)
