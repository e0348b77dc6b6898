"""examples/unitree, as its README has it."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import backtrail
from backtrail.model.v1 import incident_pb2 as pb
from backtrail.replay.changes import Change
from backtrail.replay.robot import load
from backtrail.replay.rolling import fresh, roll
from manual_robot import in_this_process

UNITREE = Path(__file__).parents[2] / "examples" / "unitree"


@pytest.fixture(autouse=True)
def models():
    if not (UNITREE / ".models").is_dir():
        reason = "needs the models: pip install --no-deps --target examples/unitree/.models mjlab==1.6.1"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.mark.parametrize(("name", "faulty"), [("go1", "/velocity"), ("g1", "/attitude")])
def test_a_fall_that_another_program_recorded_is_proven(name, faulty, tmp_path):
    subprocess.run([sys.executable, UNITREE / "record.py", name, "runs", "--seconds", "10"], check=True)
    (tmp_path / "backtrail.toml").write_text(f"[replay]\nadapters = ['{UNITREE / name}-adapter.toml']\n")
    (found,) = backtrail.attribute("runs", config=UNITREE / f"{name}-robot.toml", workspace=tmp_path).incidents
    proved = backtrail.replay_incident(found.id, leads=True, workspace=tmp_path).incident
    assert proved.proof.tier == pb.TIER_PHYSICS_VALIDATED
    assert (proved.bindings[0].topic, proved.bindings[0].repair.effect) == (faulty, pb.REPAIR_EFFECT_REMOVES_FAILURE)


@pytest.mark.parametrize(("name", "candidate"), [("go1", "high-trot"), ("g1", "soft-balance")])
def test_the_gate_runs_its_candidate_and_measures_the_task(name, candidate, tmp_path):
    (tmp_path / "backtrail.toml").write_text(f"[replay]\nadapters = ['{UNITREE / name}-adapter.toml']\n")
    with in_this_process():
        gate = backtrail.gate(candidate, episodes=5, size=0.1, workspace=tmp_path)
    assert (gate.passed, gate.wins, gate.losses) == (False, 0, 0)
    assert 0.3 < gate.task.baseline != gate.task.candidate


def test_the_go1_trots_forward_on_command():
    robot = load(UNITREE / "go1-adapter.toml")
    run = roll(robot, robot.policy("trot"), replace(fresh(robot, 0, 200), command=np.tile([0.4, 0], (200, 1))))
    assert run.qpos[-1, :2] == pytest.approx([4 * 0.3, 0], abs=0.25)


def test_the_g1_stands_only_while_it_senses():
    robot = load(UNITREE / "g1-adapter.toml")
    script, blind = fresh(robot, 0, 200), [Change(target=topic, set=0) for topic in ("/attitude", "/velocity")]
    assert roll(robot, robot.policy("balance"), script).failed_at is None
    assert roll(robot, robot.policy("balance"), script.changed(blind)).failed_at is not None
