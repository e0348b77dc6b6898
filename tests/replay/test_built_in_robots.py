"""The two robots in the wheel: they work, their policies differ as their adapters say, and their faults are found."""

from dataclasses import replace

import numpy as np
import pytest

import backtrail
from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, CONFIG, config_for, episode, record
from backtrail.replay.hashes import policy_hash
from backtrail.replay.robot import load
from backtrail.replay.rolling import roll

PUSH = {"carrier": ("push.x", 50, 150), "trotter": ("push.y", 10, 55)}
FAULT = {"carrier": ("/attitude", "pitch", 0.4), "trotter": ("/velocity", "left", 0.9)}


@pytest.fixture(params=BUILT_IN)
def robot(request):
    return load(BUILT_IN[request.param] / ADAPTER)


def test_it_goes_where_it_is_told_with_each_policy(robot):
    script = episode(robot, 0, 4)
    for policy in robot.adapter.policies:
        ahead, turning = (
            roll(robot, robot.policy(policy.name), replace(script, command=np.tile(command, (len(script), 1))))
            for command in ([0.4, 0.0], [0.0, 0.5])
        )
        assert ahead.failed_at is None and turning.failed_at is None
        assert ahead.qpos[-1, 0] == pytest.approx(1.6, abs=0.8), policy.name
        assert 2 * np.arctan2(turning.qpos[-1, 6], turning.qpos[-1, 3]) == pytest.approx(2, abs=1), policy.name


def test_it_falls_when_its_sensors_say_nothing(robot):
    blind = [Change(target=topic, set=0) for topic in ("/attitude", "/gyro", FAULT[robot.adapter.embodiment][0])]
    nudge = Change(target=PUSH[robot.adapter.embodiment][0], add=15, after_s=1, for_s=0.2)
    script = episode(robot, 0).changed([nudge])
    assert roll(robot, robot.policy("v1"), script).failed_at is None
    assert roll(robot, robot.policy("v1"), script.changed(blind)).failed_at is not None


def test_pushes_fell_hasty_most_and_steady_least(robot):
    axis, least, most = PUSH[robot.adapter.embodiment]
    scripts = [
        episode(robot, seed, 2.5).changed([Change(target=axis, add=force, after_s=0.5 + seed / 50, for_s=0.2)])
        for seed, force in enumerate(np.linspace(least, most, 20))
    ]
    hasty, v1, steady = (
        sum(roll(robot, robot.policy(name), script, states=False).failed_at is not None for script in scripts)
        for name in ("hasty", "v1", "steady")
    )
    assert hasty > v1 > steady


def test_its_config_is_bound_to_the_first_policy(robot):
    assert (robot.adapter.path.parent / CONFIG).read_text() == config_for(robot.adapter), "run scripts/train_robots.py"


def test_a_recorded_fault_is_the_first_lead(robot, tmp_path):
    topic, field, size = FAULT[robot.adapter.embodiment]
    record(tmp_path / "well.mcap", robot, episode(robot, 0, 30))
    script = episode(robot, 1)
    record(tmp_path / "fall.mcap", robot, script, [Change(target=f"{topic}.{field}", add=size, after_s=4)])
    found = backtrail.attribute(tmp_path, config=robot.adapter.path.with_name(CONFIG), store=False)
    (incident,) = found.incidents
    assert incident.identity.model_hash == policy_hash(robot.adapter.policies[0])
    assert incident.bindings[0].topic == topic
    assert incident.bindings[0].time_ns - script.start_ns == pytest.approx(4e9, abs=4e7)
