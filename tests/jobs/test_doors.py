"""Jobs through a sidecar, with a replay of the manual's robot as the job."""

import json
import signal
from pathlib import Path

import httpx
import psutil
import pytest

import backtrail
from backtrail import AccessError, NotFoundError, ReplayError, UsageError
from backtrail.cli import main
from backtrail.doors.access import Access
from backtrail.model.v1 import job_pb2 as pb
from backtrail.model.v1.backfill_pb2 import BackfillRequest
from backtrail.model.v1.replay_pb2 import ReplayRequest
from backtrail.workbench.access import tokens
from backtrail.workbench.background import jobs
from job_units import is_gone, until
from manual_robot import edit, recorded
from scenes import messages_of
from served import TOKEN, WORKSPACE, process, serving
from viewer_client import Viewer

HELD = """import os, pathlib, time
pathlib.Path("loaded-by").write_text(str(os.getpid()))
while os.path.exists("hold"):
    time.sleep(0.02)
assert not os.path.exists("broken"), "it is broken"
"""


@pytest.fixture
def request_():
    """Its policy says which process loads it, and waits there while the file `hold` exists."""
    incident = recorded()
    Path("policy.py").write_text(HELD + Path("policy.py").read_text())
    edit(".backtrail/backtrail.toml", "[replay]", "[jobs]\nworkers = 1\n[replay]")
    return ReplayRequest(incident_id=incident.id[:6], leads=True)


def held_worker():
    mark = Path("loaded-by")
    pid = int(until(lambda: mark.exists() and mark.read_text()))
    mark.unlink()
    return psutil.Process(pid)


def test_a_sidecars_job_outlives_its_worker_its_driver_and_the_sidecar(request_, capsys):
    Path("hold").touch()
    with serving() as (_, client):
        job = client.start_job(request_)
        worker = held_worker()
        assert worker.parent().parent() == psutil.Process() and worker.nice() >= 10
        worker.kill()
        worker = held_worker()
        worker.parent().kill()
        until(lambda: is_gone(worker.pid))
        worker = held_worker()
        assert client.get_job(job.id[:4]).state == pb.JOB_STATE_RUNNING
    until(lambda: is_gone(worker.pid))
    assert jobs.get(job.id).state == pb.JOB_STATE_QUEUED
    Path("hold").unlink()
    with serving() as (server, client):
        done = client.wait_for_job(job.id)
        assert (done.attempts, done.result.replay.tier) == (3, backtrail.Tier.TIER_PHYSICS_VALIDATED)
        assert client.get(job.incident_id).HasField("proof")
        assert [file.name for file in done.files] == ["changed.mcap", "unchanged.mcap"]
        client.download_job_file(job.id, "changed.mcap", "copy.mcap")
        assert messages_of("copy.mcap")
        for name in ("../../backtrail.db", ".job-lock", "/etc/hostname", ""):
            with pytest.raises(NotFoundError, match="has no file"):
                client.download_job_file(job.id, name, "other")
        with httpx.Client(base_url=f"http://{server.http_address}", trust_env=False) as http:
            assert http.get(f"/v1/job/file?id={job.id}&name=changed.mcap").content == Path("copy.mcap").read_bytes()
            assert http.get("/v1/job", params={"id": job.id}).json()["job"]["state"] == "JOB_STATE_DONE"
            (listed,) = http.get("/v1/jobs", params={"incident_id": job.incident_id[:6]}).json()["jobs"]
            assert (listed["id"], listed.get("result")) == (job.id, None)
            assert http.post("/v1/job/resume", json={"id": job.id}).status_code == 400
            assert http.post("/v1/job/start", json={"request": {}}).status_code == 400
        for remote in ([], ["--server", str(server.grpc_address)]):
            assert main(["jobs", *remote]) == main(["jobs", "show", job.id[:5], "--json", *remote]) == 0
            _, row, shown = capsys.readouterr().out.splitlines()
            assert row.split()[:3] == [job.id, "replay", "done"]
            assert json.loads(shown)["result"]["replay"]["tier"] == "TIER_PHYSICS_VALIDATED"


def test_a_viewer_cancels_and_resumes_and_a_failure_keeps_its_type(request_):
    Path("hold").touch()
    with serving() as (server, client), Viewer(server.foxglove_address) as viewer:
        start = {"request": {"replay": {"incident_id": request_.incident_id, "leads": True}}}
        first, second = (viewer.call("start_job", **start)["job"]["id"] for _ in range(2))
        worker = held_worker()
        assert viewer.call("cancel_job", id=second)["job"]["state"] == "JOB_STATE_CANCELLED"
        assert viewer.call("cancel_job", id=first)["job"]["cancelling"]
        with pytest.raises(UsageError, match="was cancelled"):
            client.wait_for_job(first)
        until(lambda: is_gone(worker.pid))
        Path("hold").rename("broken")
        viewer.call("resume_job", id=first)
        with pytest.raises(ReplayError, match="it is broken"):
            client.wait_for_job(first)
        assert viewer.call("get_job", id=first)["job"]["error_type"] == "ReplayError"
        assert [job["id"] for job in viewer.call("list_jobs")["jobs"]] == [second, first]
        with pytest.raises(AccessError, match="without --server"):
            client.start_job(BackfillRequest(recordings=["."]))
        with pytest.raises(NotFoundError):
            client.start_job(ReplayRequest(incident_id="ffffffffff", leads=True))


def test_a_tenant_sees_and_runs_only_its_own(request_):
    ours, theirs, looking = (
        tokens.create(role, tenant=tenant).secret
        for role, tenant in (("reviewer", "default"), ("admin", "other"), ("viewer", "default"))
    )
    with serving(access=Access(TOKEN)) as (server, _):
        ours, theirs, looking = (backtrail.Client(str(server.grpc_address), token=t) for t in (ours, theirs, looking))
        with ours, theirs, looking:
            job = ours.wait_for_job(ours.start_job(request_).id)
            assert job.confined and [each.id for each in looking.list_jobs()] == [job.id]
            assert theirs.list_jobs() == []
            for call in (theirs.get_job, theirs.cancel_job, theirs.resume_job):
                with pytest.raises(NotFoundError):
                    call(job.id)
            with pytest.raises(NotFoundError):
                theirs.download_job_file(job.id, "changed.mcap", "copy.mcap")
            with pytest.raises(NotFoundError):
                theirs.start_job(request_)
            with pytest.raises(AccessError):
                looking.start_job(request_)


def test_ctrl_c_cancels_the_job_and_says_how_to_go_on(request_):
    Path("hold").touch()
    with process("-m", "backtrail", "replay", request_.incident_id, "--leads") as command:
        worker = held_worker()
        command.send_signal(signal.SIGINT)
        out, said = command.communicate()
    (job,) = jobs.list_jobs(pb.ListJobsRequest(), workspace=WORKSPACE)
    assert (command.returncode, out, job.state) == (130, "", pb.JOB_STATE_CANCELLED)
    assert said.splitlines()[0] == f"note: `backtrail jobs resume {job.id}` goes on from here."
    assert len(said.splitlines()) == 2
    until(lambda: is_gone(worker.pid))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("show", "take a job's id"),
        ("list 7c", "takes none"),
        ("cancel zz", "has no job 'zz'"),
        ("--limit 0", "Give 1 to 1,000"),
        ("--workers 2", "go with `jobs resume`"),
    ],
)
def test_a_wrong_flag_says_the_way_out(flags, said, capsys):
    WORKSPACE.mkdir()
    (WORKSPACE / "backtrail.toml").touch()
    assert main(["jobs", *flags.split()]) == 2
    assert said in capsys.readouterr().err
