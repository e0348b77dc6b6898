"""The gate: its test on made-up outcomes, and the whole of it on a cart."""

import io
import json
import math
import runpy
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import backtrail
from backtrail import Change, PolicyMismatchError, ReplayError, UsageError
from backtrail.cli import main
from backtrail.model.v1 import gate_pb2 as pb
from backtrail.model.v1.job_pb2 import ListJobsRequest
from backtrail.replay.episodes import ADAPTER, BUILT_IN, episode
from backtrail.replay.exact_tests import at_least
from backtrail.replay.gating import cases
from backtrail.replay.gating.judging import judge
from backtrail.replay.robot import load
from backtrail.replay.rolling import as_recorded, roll
from backtrail.workbench.background import jobs
from backtrail.workbench.demo import demo_falls
from gated_cart import run, set_up, with_history
from manual_robot import edit, in_this_process
from served import serving

FRESH, FINDING, INCIDENT = pb.CASE_KIND_FRESH, pb.CASE_KIND_FINDING, pb.CASE_KIND_INCIDENT
WIN, LOSS, TIE = (1.0, None), (None, 1.0), (None, None)
CALM = [(FRESH, TIE)] * 10
RETRAIN = str(Path(__file__).parents[2] / "examples" / "retrain.py")


def judged(rows, reward=1.0):
    """A row is a kind, the two outcomes, and optionally an episode."""
    suite = pb.Suite(cases=[{"kind": row[0], "episode": str((*row, at)[2])} for at, row in enumerate(rows)])
    pairs = [cases.Paired(row[1], (1.0, reward)) for row in rows]
    return judge(pb.GateRequest(alpha=0.05, task_slack=0.1), suite, pairs)


def gated(candidate="", **options):
    with in_this_process():
        return backtrail.gate(candidate, **options if "suite" in options else {"episodes": 40, "seed": 1} | options)


def test_the_tail_is_the_binomials():
    for hits, tries in [(0, 0), (5, 5), (3, 10), (70, 200), (1100, 2000)]:
        for chance in (Fraction(1, 2), Fraction(1, 5)):
            terms = (math.comb(tries, k) * chance**k * (1 - chance) ** (tries - k) for k in range(hits, tries + 1))
            assert at_least(hits, tries, float(chance)) == pytest.approx(float(sum(terms)), rel=1e-9, abs=1e-300)


def test_five_wins_pass_and_four_are_too_little_evidence():
    assert judged([*CALM, *[(FRESH, WIN)] * 5]).passed
    assert "too little evidence" in judged([*CALM, *[(FRESH, WIN)] * 4]).reasons[0]
    assert not judged(CALM).passed


def test_cases_that_a_failure_chose_count_only_against_the_candidate():
    assert not judged([*CALM, *[(FINDING, WIN), (INCIDENT, WIN)] * 50]).passed
    assert not judged([*CALM, *[(FRESH, WIN)] * 5, (FINDING, LOSS)]).passed


def test_losses_on_findings_never_show_that_it_fails_more_often():
    gate = judged([*CALM, *[(FINDING, WIN), (FINDING, LOSS)] * 20])
    assert "too little evidence" in gate.reasons[0]


def test_cases_of_one_episode_count_once():
    gate = judged([*CALM, *[(FRESH, WIN, "a")] * 9, *[(FINDING, LOSS, "b")] * 3])
    assert (gate.wins, gate.losses, sum(each.regression for each in gate.results)) == (1, 1, 3)


def test_a_confirmed_incident_that_comes_back_blocks_any_candidate():
    gate = judged([*[(FRESH, WIN)] * 50, (INCIDENT, LOSS)])
    assert not gate.passed and "confirmed incident" in gate.reasons[0]


def test_equal_policies_pass_no_more_often_than_alpha():
    rng, passes = np.random.default_rng(0), 0
    for _ in range(400):
        fresh = [(FRESH, (WIN, LOSS, TIE)[at]) for at in rng.integers(3, size=40)]
        passes += judged([*fresh, *[(FINDING, WIN)] * 15]).passed
    assert 0 < passes <= 0.05 * 400


def test_it_passes_a_better_policy_in_workers_and_shows_the_report_again(capsys):
    set_up()
    assert main(["gate", "better", "--episodes", "40", "--seed", "1", "--workers", "1"]) == 0
    report = capsys.readouterr().out
    assert report.startswith("PASSED: better against balance-1") and "physics_reroll" in report
    assert "\nrobot type cart\n" in report
    assert main(["gate", "--show"]) == 0
    assert capsys.readouterr().out == report
    assert gated("better", seed=2, episodes=2).earlier_tries == 1


def test_it_blocks_a_worse_policy_and_lists_the_regressions(capsys):
    set_up()
    gate = gated("balance-1", baseline="better")
    assert "fails more often" in gate.reasons[0]
    assert main(["gate", "--show", gate.id, "--all"]) == 1
    out = capsys.readouterr().out
    assert sum(line.startswith("fresh-") for line in out.splitlines()) == gate.losses > 5


def test_a_policy_that_avoids_failing_by_standing_still_is_blocked():
    set_up()
    gate = gated("idle")
    assert gate.p_value < 0.05 and not gate.passed
    assert "does the task worse" in gate.reasons[0]


def test_without_a_reward_nothing_passes():
    set_up()
    edit("cart.py", "def reward", "def unused")
    assert ["reward()" in reason for reason in gated("better").reasons] == [True]


def test_an_adapter_with_nothing_random_gives_one_episode():
    set_up()
    edit("cart.py", "def reset", "def unused")
    edit("cart.py", "def commands", "def unused")
    assert len({case.episode for case in gated(episodes=6).suite.cases}) == 1


def test_exported_episodes_test_no_candidate_and_each_try_on_the_held_out_ones_is_counted():
    set_up()
    first, again = (gated(episodes=2, export="suite.zip") for _ in range(2))
    with pytest.raises(UsageError, match="exported for training"):
        gated("better")
    assert gated("better", suite=first.id).earlier_tries == 0
    assert gated("idle", suite=again.id).earlier_tries == 1


def test_the_test_is_stored_before_any_reroll_and_holds_on_resume():
    set_up()
    with pytest.raises(ReplayError, match="NaN"):
        gated("broken", episodes=2)
    (job,) = jobs.list_jobs(ListJobsRequest())
    request = job.request.gate
    assert (request.alpha, request.task_slack, request.candidate_hash[:7]) == (0.05, 0.1, "sha256:")
    edit("policy.py", 'float("nan")', "0.0")
    with pytest.raises(PolicyMismatchError):
        jobs.resume(job.id)


def test_the_suite_has_findings_and_confirmed_incidents_and_holds_whole_episodes_out():
    robot = with_history()
    fault = Change(target="/estimate.angle", add=0.7, after_s=2)
    (confirmed,), (_unreviewed,) = (run(robot, seed, fault) for seed in (8, 9))
    backtrail.review(confirmed.id, confirm=1)
    with in_this_process():
        scans = [backtrail.scan(budget=20, size=3) for _ in range(2)]
    whole = gated("better", episodes=10, export="suite.zip")
    known = [pair for pair in zip(whole.suite.cases, whole.results, strict=True) if pair[0].kind != FRESH]
    assert [case.incident_id for case, _ in known] == [""] * len(scans[0].findings) + [confirmed.id]
    failed_s = [result.baseline_failed_s for _, result in known]
    assert failed_s[:-1] == pytest.approx([each.failed_after_s for each in scans[0].findings])
    assert known[-1][0].time_ns + failed_s[-1] * 1e9 == pytest.approx(confirmed.outcome.time_ns, abs=3e7)

    with zipfile.ZipFile("suite.zip") as zipped:
        manifest, sides = json.loads(zipped.read("suite.json")), {"train": set(), "held_out": set()}
        for case in manifest["cases"]:
            side = "held_out" if case["held_out"] else "train"
            sides[side].add(case["episode"])
            arrays = np.load(io.BytesIO(zipped.read(f"{side}/{case['name']}.npz")), allow_pickle=False)
            assert arrays["observation_offset"].shape == (len(arrays["command"]), len(manifest["observations"]))
    assert manifest["version"] == 1 and sides["train"] and not sides["train"] & sides["held_out"]
    later = gated("better", suite=whole.id[:6])
    assert {case.episode for case in later.suite.cases} == sides["held_out"]
    assert all(result in whole.results for result in later.results)

    Path(f".backtrail/jobs/{whole.id}/suite.zip").write_bytes(b"PK")
    with pytest.raises(ReplayError, match="gone or damaged"):
        gated("better", suite=whole.id)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_examples_own_loop_gets_the_same_run_from_a_cases_arrays(name):
    example = runpy.run_path(RETRAIN)
    robot = load(BUILT_IN[name] / ADAPTER)
    faults = [Change(target="delay", set=0.04, after_s=1), Change(target="push.x", add=20, after_s=0.5, for_s=0.2)]
    recorded = roll(robot, robot.policy("v1"), episode(robot, 0, 2).changed([*faults, Change(target="payload", set=1)]))
    script = as_recorded(robot, robot.policy("v1"), recorded).changed([Change(target="/gyro", add=0.3, for_s=0.3)])
    case = dict(np.load(io.BytesIO(cases.packed(robot.adapter, script))))
    assert {"action_source", "world"} <= case.keys()
    manifest = {"embodiment": name, "period_s": 0.02, "parameters": list(robot.named(robot.defaults))}
    theirs = example["Simulator"](BUILT_IN[name], manifest).rewards(robot.policy("steady"), case)
    assert theirs == pytest.approx(roll(robot, robot.policy("steady"), script).reward.tolist())


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_example_retrains_a_policy_and_gates_it_on_the_held_out_cases(name, tmp_path, capsys):
    folder = demo_falls.set_up(tmp_path)[name]
    with in_this_process():
        status = runpy.run_path(RETRAIN)["main"]([str(tmp_path), name, "--rounds", "1", "--episodes", "4"])
    assert "Training on 2 of the suite's 4 cases" in capsys.readouterr().out
    gate = jobs.get(jobs.list_jobs(ListJobsRequest(), workspace=tmp_path)[0].id, workspace=tmp_path).result.gate
    held_out = [each for each in zipfile.ZipFile(folder / "suite.zip").namelist() if each.startswith("held_out/")]
    assert [f"held_out/{case.name}.npz" for case in gate.suite.cases] == held_out
    assert (gate.request.candidate, status) == ("retrained", 1), "two cases are too little evidence"
    robot = load(folder / ADAPTER)
    before, after = (roll(robot, robot.policy(each), episode(robot, 0, 2)) for each in ("v1", "retrained"))
    assert after.failed_at is None and not np.allclose(before.action, after.action, atol=1e-3)


def test_a_sidecar_gates_and_gives_the_suite(capsys):
    set_up()
    with serving() as (server, _):
        remote = ["--server", str(server.grpc_address)]
        assert main(["gate", "better", "--episodes", "4", "--export", "suite.zip", "--json", *remote]) == 1
        assert main(["gate", "--show", "--json", *remote]) == 1
    first, second = capsys.readouterr().out.splitlines()
    assert first == second and len(zipfile.ZipFile("suite.zip").namelist()) == 5


def test_what_cannot_be_gated_is_refused_with_the_way_out():
    set_up()
    for bad in ({"alpha": 0.9}, {"episodes": -1}, {"task_slack": 1}, {"suite": "7c1e", "seed": 3}):
        with pytest.raises(UsageError):
            backtrail.gate("better", **bad)
    for name in ("balance-1", "beter"):
        with pytest.raises(UsageError, match=name):
            backtrail.gate(name)
    assert main(["gate", ""]) == 2
    Path("cart.xml").unlink()
    with pytest.raises(ReplayError, match="reaches only policy_only"):
        backtrail.gate("better")
