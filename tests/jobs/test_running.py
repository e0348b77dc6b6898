import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from backtrail import BacktrailError, ConfigError, UsageError
from backtrail.model.job_states import check_done
from backtrail.model.v1 import job_pb2 as pb
from backtrail.workbench.background import jobs
from dask_rig import cluster
from job_units import drive, is_gone, misbehave, noted, runs, square, surroundings, until


def only_job(workspace):
    (job,) = jobs.list_jobs(pb.ListJobsRequest(), workspace=workspace)
    return job


def script(text):
    """A user's script, with no `__main__` guard."""
    Path("script.py").write_text(f"from pathlib import Path\nimport sys\nfrom job_units import *\n{text}\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([sys.executable, "script.py"], env=environment, stdout=-1, stderr=-1, text=True)


def test_results_come_in_the_order_of_the_items(tmp_path):
    items = [*range(700), 3, 3]
    row, squares = drive(tmp_path, lambda job: (job.map("squaring", square, items), job.map("none", square, [])))
    assert squares == ([n**2 for n in items], [])
    assert only_job(tmp_path).state == row.state == pb.JOB_STATE_DONE


def test_a_batch_that_takes_too_long_gives_back_its_other_items(tmp_path, monkeypatch):
    monkeypatch.setattr("backtrail.jobs.workers.BATCH_S", 1e-9)
    items = [(tmp_path, n) for n in range(30)]
    assert drive(tmp_path, lambda job: job.map("n", noted, items))[1] == [-n for n in range(30)]
    assert sorted(n for n, _ in runs(tmp_path)) == [*range(30)]


def test_units_run_in_other_processes_with_one_blas_thread_and_no_port_is_opened(tmp_path):
    def ports():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN}

    before = ports()
    _, found = drive(tmp_path, lambda job: job.map("looking", surroundings, range(8)), workers=3)
    assert {each[1:] for each in found} == {(str(tmp_path), "1", False)}
    assert os.getpid() not in {each[0] for each in found}
    assert ports() <= before


@pytest.mark.parametrize(
    ("how", "kind", "cause"),
    [
        ("raises", BacktrailError, r"ZeroDivisionError: no gain \(.*job_units.py, line \d+\)"),
        ("refuses", ConfigError, "The gain is missing"),
        ("quits", BacktrailError, "SystemExit: enough"),
        ("segfaults", BacktrailError, r"crashed \(Segmentation fault\) in string_at"),
        ("exits", BacktrailError, "exited with code 7"),
        ("is killed", BacktrailError, "killed by SIGKILL, 3 times"),
    ],
)
def test_a_bad_unit_fails_the_job_with_its_cause(tmp_path, how, kind, cause):
    row, _ = drive(tmp_path, lambda job: job.map("trying", misbehave, ["fine", how]))
    assert only_job(tmp_path).state == pb.JOB_STATE_FAILED
    with pytest.raises(kind, match=f"Unit 2 of 2 of 'trying' failed.*{cause}"):
        check_done(row)


@pytest.mark.parametrize("how", ["hangs", "hangs in C"])
def test_the_watchdog_kills_a_stuck_unit_and_says_where_it_was(tmp_path, how):
    drive(tmp_path, lambda job: job.map("warming", misbehave, ["fine"]))
    row, _ = drive(tmp_path, lambda job: job.map("trying", misbehave, [how]), stuck_after=10**9)
    assert row.state == pb.JOB_STATE_FAILED
    assert "stuck for 1 s in misbehave (" in row.error


def test_killing_a_worker_repeats_only_its_unit(tmp_path):
    (hold := tmp_path / "hold-5").touch()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(drive, tmp_path, lambda job: job.map("n", noted, [(tmp_path, n) for n in range(20)]))
        os.kill(until(lambda: dict(runs(tmp_path)).get(5)), signal.SIGKILL)
        hold.unlink()
        assert running.result()[1] == [-n for n in range(20)]
    assert sorted(n for n, _ in runs(tmp_path)) == sorted([*range(20), 5])


def test_a_cancelled_job_stops_its_workers_and_resumes_where_it_was(tmp_path):
    def doing(job):
        return job.map("first", noted, [(tmp_path, 0), (tmp_path, 1)]) + job.map("second", noted, [(tmp_path, 2)])

    (hold := tmp_path / "hold-2").touch()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(drive, tmp_path, doing)
        try:
            pid = until(lambda: dict(runs(tmp_path)).get(2))
            job = until(lambda: (job := only_job(tmp_path)).stage == "second" and job)
            assert (job.state, job.units_done, job.units) == (pb.JOB_STATE_RUNNING, 0, 1)
            with pytest.raises(UsageError, match="is running"):
                drive(tmp_path, doing, job_id=job.id)
            assert jobs.cancel(job.id[:5], workspace=tmp_path).cancelling
            assert running.result()[0].state == pb.JOB_STATE_CANCELLED
            until(lambda: is_gone(pid))
        finally:
            hold.unlink()
    row, results = drive(tmp_path, doing, job_id=job.id)
    assert (row.state, row.attempts, results) == (pb.JOB_STATE_DONE, 2, [0, -1, -2])
    assert sorted(n for n, _ in runs(tmp_path)) == [0, 1, 2, 2]
    with pytest.raises(UsageError, match="is done"):
        drive(tmp_path, doing, job_id=job.id)


def test_a_resume_reuses_nothing_that_rested_on_other_facts(tmp_path):
    def doing(policy, then):
        return lambda job: (job.rests_on(policy), job.map("n", noted, [(tmp_path, 1)]), job.map("t", misbehave, [then]))

    row, _ = drive(tmp_path, doing("old", "raises"))
    drive(tmp_path, doing("new", "fine"), job_id=row.id)
    assert [n for n, _ in runs(tmp_path)] == [1, 1]


def test_a_killed_driver_leaves_no_process_and_a_job_to_resume(tmp_path):
    driver = script(
        "drive(Path.cwd(), lambda job: (job.map('n', noted, [('.', 1)]), job.map('t', misbehave, ['hangs in C'])))"
    )
    with driver:
        try:
            pid = int(until(lambda: Path("hanging").exists() and Path("hanging").read_text()))
        finally:
            driver.kill()
        until(lambda: is_gone(pid))
    job = only_job(tmp_path)
    assert job.state == pb.JOB_STATE_INTERRUPTED
    assert drive(tmp_path, lambda job: job.map("n", noted, [(".", 1)]), job_id=job.id)[1] == [-1]
    assert len(runs(tmp_path)) == 1


@pytest.mark.parametrize("has_dask", [True, False])
def test_a_script_runs_once_and_its_output_is_its_own(has_dask):
    hide = "" if has_dask else "sys.modules['distributed'] = None"
    text = "drive(Path.cwd(), lambda job: job.map('looking', surroundings, [1]))[0].state"
    with script(f"{hide}\nprint({text}, bool(sys.modules.get('distributed')))") as ran:
        assert ran.communicate() == (f"{pb.JOB_STATE_DONE} {has_dask}\n", "chatter\n")


def test_a_cluster_outlives_bad_units_and_a_job_outlives_its_cluster(tmp_path):
    def doing(job):
        return job.map("n", noted, [(tmp_path, 0)]) + job.map("then", noted, [(tmp_path, 1)])

    def held(times):
        return until(lambda: len(pids := [pid for n, pid in runs(tmp_path) if n == 1]) == times and pids[-1])

    workspace, hold = tmp_path / "workspace", tmp_path / "hold-1"
    hold.touch()
    with ThreadPoolExecutor() as threads, cluster(tmp_path, 1) as (address, scheduler, (worker,)):
        for how, cause in (("hangs in C", "stuck for 1 s"), ("segfaults", "crashed")):
            row, _ = drive(
                tmp_path, lambda job, how=how: job.map("t", misbehave, [how]), scheduler=address, stuck_after=10**9
            )
            assert cause in row.error and worker.poll() is None
        running = threads.submit(drive, workspace, doing, scheduler=address)
        pid = held(1)
        job = jobs.cancel(only_job(workspace).id, workspace=workspace)
        assert running.result()[0].state == pb.JOB_STATE_CANCELLED
        until(lambda: is_gone(pid))
        running = threads.submit(drive, workspace, doing, job_id=job.id, scheduler=address)
        held(2)
        scheduler.kill()
        assert running.result()[0].error_type == "UnavailableError"
    hold.unlink()
    assert drive(workspace, doing, job_id=job.id)[1] == [0, -1]
    assert [n for n, _ in runs(tmp_path)] == [0, 1, 1, 1]
