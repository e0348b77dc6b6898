import shutil
from pathlib import Path

import backtrail
from backtrail.jobs import files
from backtrail.model.v1.job_pb2 import ListJobsRequest
from backtrail.store import Store
from backtrail.store import jobs as rows
from backtrail.workbench.background import jobs
from job_units import drive
from served import WORKSPACE


def finished():
    return drive(WORKSPACE, lambda job: (job.folder / "run.mcap").write_bytes(bytes(1000)))[0]


def swept(limits, **how):
    (WORKSPACE / "backtrail.toml").write_text(f"[retention]\n{limits}")
    return backtrail.sweep(**how)


def with_files():
    return {path.parent.name for path in WORKSPACE.glob("jobs/*/run.mcap")}


def test_the_oldest_jobs_files_go_until_the_rest_fit_and_their_rows_stay():
    old, driven, middle, new = (finished() for _ in range(4))
    assert backtrail.disk_use().job_bytes == 4000
    with files.holding(WORKSPACE, driven):
        assert swept('max_disk = "2.5kB"', dry_run=True).freed_bytes == 2000 and len(with_files()) == 4
        response = swept('max_disk = "2.5kB"')
    assert (response.jobs_swept, response.use.job_bytes, with_files()) == (2, 2000, {driven.id, new.id})
    assert not jobs.get(old.id).files and not jobs.get(middle.id).files and jobs.get(new.id).files


def test_age_takes_first_the_files_and_then_the_row():
    finished()
    assert swept('cold_after = "1h"').jobs_swept == 0
    assert swept('cold_after = "1ns"').jobs_swept == 1
    assert not with_files() and len(jobs.list_jobs(ListJobsRequest())) == 1
    swept('delete_after = "1ns"')
    assert not jobs.list_jobs(ListJobsRequest()) and not [*WORKSPACE.glob("jobs/*")]


def test_a_folder_goes_with_its_row_and_a_users_own_never():
    job = finished()
    shutil.copytree(WORKSPACE / "jobs" / job.id, WORKSPACE / "jobs/0123456789ab", ignore=shutil.ignore_patterns(".*"))
    assert files.of_tenant(WORKSPACE, "default") == [Path(WORKSPACE, "jobs", job.id)]
    with Store.open(WORKSPACE, create=False) as store:
        rows.delete(store.database, job)
    swept('max_disk = "1B"')
    assert with_files() == {"0123456789ab"}
