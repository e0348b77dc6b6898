"""The speed of a reroll against a bare MuJoCo loop with the same policy, and of a job on one worker and on two."""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime

from backtrail.jobs import driving
from backtrail.jobs.job import Job
from backtrail.model.job_settings import Jobs
from backtrail.model.job_states import check_done
from backtrail.model.v1.job_pb2 import JobRequest, JobResult
from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, episode
from backtrail.replay.loading import load_callable
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot, load
from backtrail.replay.rolling import Script, as_recorded, fresh, roll
from backtrail.replay.tape import Numbers
from backtrail.store import Store
from backtrail.workbench.background import jobs


def unchecked_policy(robot: Robot) -> Act:
    """As its owner would call it, with none of Backtrail's code in between."""
    source = robot.adapter.policies[0].source
    if source.function:
        return load_callable(source.path, source.function)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(source.path), options)
    return lambda inputs: session.run(["torques"], {"inputs": inputs.astype(np.float32)[None]})[0][0]


def bare(robot: Robot, policy: Act, script: Script) -> Numbers:
    """It changes, checks and keeps nothing, and only stops at a failure. Gives the last qpos."""
    model, data, code = robot.model_with(robot.defaults), robot.data, robot.code
    parameters, substeps = robot.named(robot.defaults), robot.substeps
    mujoco.mj_resetData(model, data)
    mujoco.mj_setState(model, data, script.state, robot.whole)
    for command in script.command[:-1]:
        mujoco.mj_forward(model, data)
        if code.margin(model, data) <= 0:
            break
        code.act(model, data, policy(np.concatenate([code.observe(model, data), command])), parameters)
        mujoco.mj_step(model, data, substeps)
    return np.array(data.qpos)


def loops(name: str, rounds: int) -> None:
    robot = load(BUILT_IN[name] / ADAPTER)
    policy, unchecked, script = robot.policy("v1"), unchecked_policy(robot), fresh(robot, 0)
    if not np.allclose(bare(robot, unchecked, script), roll(robot, policy, script).qpos[-1], atol=1e-6):
        raise SystemExit(f"The two loops do not move the {name} alike, so their speeds cannot be compared.")
    recorded = as_recorded(robot, policy, roll(robot, policy, episode(robot, 0)))
    changed = recorded.changed([Change(target="/attitude.pitch", add=0.01, after_s=2, for_s=0.5)])
    ways: dict[str, Callable[[], object]] = {
        "bare loop": lambda: bare(robot, unchecked, script),
        "reroll with a change": lambda: roll(robot, policy, changed, states=False, rewards=False),
        "the same, keeping every state": lambda: roll(robot, policy, changed, rewards=False),
    }
    taken: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(rounds):
        for way, run in ways.items():
            started = time.thread_time()
            run()
            taken[way].append(time.thread_time() - started)
    for way, seconds in taken.items():
        share = statistics.median(np.divide(taken["bare loop"], seconds))
        print(f"| {name} | {way} | {len(script) / statistics.median(seconds):,.0f} | {share:.0%} |", flush=True)


def unit(seed: int) -> float:
    robot = load(BUILT_IN["trotter"] / ADAPTER)
    return float(roll(robot, robot.policy("v1"), fresh(robot, seed), states=False).margin.min())


def job_s(workers: int, units: int) -> float:
    def work(job: Job) -> JobResult:
        # By its module's name, since a worker cannot import __main__.
        job.map("rerolls", import_module(Path(__file__).stem).unit, range(units))
        return JobResult()

    with tempfile.TemporaryDirectory() as scratch, Store.open(Path(scratch), create=True) as store:
        started, row = time.perf_counter(), driving.new_row(JobRequest(), "")
        check_done(jobs.begin(store, Path(scratch), row, work, Jobs(workers=workers)))
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=60, help="of each loop, taken in turn (default: 60)")
    parser.add_argument("--units", type=int, default=300, help="rerolls in a job; 0 for none (default: 300)")
    given = parser.parse_args()
    print("| robot | loop | decisions a CPU second | of the bare loop's speed |\n| --- | --- | --- | --- |")
    for name in BUILT_IN:
        loops(name, given.rounds)
    if given.units:
        print("\n| workers | seconds to start | seconds for the job | speed-up |\n| --- | --- | --- | --- |")
        starts = {workers: job_s(workers, 8) for workers in (1, 2)}
        taken = np.median([[job_s(workers, given.units) for workers in starts] for _ in range(3)], axis=0)
        for (workers, start_s), seconds in zip(starts.items(), taken, strict=True):
            print(f"| {workers} | {start_s:.1f} | {seconds:.1f} | {taken[0] / seconds:.2f} |")


if __name__ == "__main__":
    main()
