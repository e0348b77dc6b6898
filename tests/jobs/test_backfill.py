"""Whatever runs it, a backfill gives what one process gives."""

import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

import backtrail
import cart
from backtrail.cli import main
from backtrail.model.v1 import job_pb2 as pb
from backtrail.workbench.background import jobs
from backtrail.workbench.clips import viewing
from backtrail.workbench.inputs import fetching
from backtrail.workbench.inputs.baselines import list_baselines
from dask_rig import cluster
from job_units import is_gone, until
from ros_writers import some_messages, write_db3, write_mcap, write_metadata
from scenes import config, cut_short, messages_of, stop_scene, write
from served import process, serving


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Normal runs and crashes, a crash that a second recorder also saw, a damaged file and a foreign one."""
    folder = tmp_path_factory.mktemp("fleet")
    for seed in range(12):
        faults = [("/estimate", 27, 30, cart.plus(0.8))] if seed % 2 else []
        cart.record(folder / f"logs/day {seed // 5}/{seed}.mcap", seed, 50, [30] if faults else [], faults)
    write(cart.scene(1, 34, [30.2]), folder / "logs/second-recorder.mcap", start_ns=cart.start_ns(1))
    whole = write(cart.scene(20, 50, [10]), folder / "logs/cut.mcap", start_ns=cart.start_ns(20), chunk_size=4096)
    cut_short(whole, 0.6)
    (folder / "logs/foreign.mcap").write_text("not a recording")
    (folder / "logs/notes.csv").write_text("time,note\n")
    config('robot_id = "cart-1"\n' + cart.settings(cooldown="0s"), folder / "robot.toml")
    return folder


@pytest.fixture(scope="module")
def alone(fleet):
    found = attribute(fleet, workspace=fleet / "alone")
    assert len(found.events) == 7 < len(found.incidents)
    assert [each.bindings[0].topic for each in found.events].count("/estimate") >= 6
    assert len(found.unread) == 1
    return outcome(found, fleet / "alone")


def attribute(fleet, where=None, **flags):
    return backtrail.attribute(where or fleet / "logs", config=fleet / "robot.toml", **flags)


def outcome(found, workspace=".backtrail", rename=("", "")):
    """All that was told and stored, as text."""
    told = [found.incidents, found.recordings, found.successes, found.unread, found.complete]
    told += [note for note in found.notes if "left unfinished" not in note]
    if workspace:
        told += [backtrail.list_incidents(workspace=workspace, with_linked=True), list_baselines(workspace=workspace)]
    return str(told).replace(*rename).splitlines()


def robots_messages(clip):
    return [each for _, channel, each in messages_of(clip) if not channel.topic.startswith("/backtrail")]


def last_job():
    return jobs.list_jobs(pb.ListJobsRequest())[0]


def test_on_a_cluster_that_loses_a_worker_midway(fleet, alone, tmp_path):
    with cluster(tmp_path) as (address, _, workers):
        killed = []

        def kill_one(share):
            if not killed and 0 < share < 0.5:
                busy = [worker for worker in workers if psutil.Process(worker.pid).children()]
                if len(busy) == 2:
                    killed.extend(child.pid for child in psutil.Process(busy[1].pid).children())
                    busy[1].kill()

        found = attribute(fleet, scheduler=address, progress=kill_one)
        assert killed
        until(lambda: all(map(is_gone, killed)))
    assert outcome(found) == alone
    assert (last_job().state, last_job().attempts) == (pb.JOB_STATE_DONE, 1)


def test_after_its_driver_is_killed_it_goes_on_from_where_it_was(fleet, alone):
    script = (
        "import backtrail, os, sys; backtrail.attribute(sys.argv[1], config=sys.argv[2], workers=2, "
        "progress=lambda share: share > 0.94 and os.kill(os.getpid(), 9))"
    )
    with process("-c", script, fleet / "logs", fleet / "robot.toml") as driver:
        assert driver.wait() == -9
    assert last_job().state == pb.JOB_STATE_INTERRUPTED
    assert 0 < len(backtrail.list_incidents()) < 7
    shares = []
    found = attribute(fleet, workers=2, progress=shares.append)
    assert outcome(found) == alone
    assert not [share for share in shares if share < 0.5 or 0.55 <= share < 0.9], "a unit ran again"
    assert [(job.state, job.attempts) for job in jobs.list_jobs(pb.ListJobsRequest())] == [(pb.JOB_STATE_DONE, 2)]


def test_jobs_resume_finishes_one_that_was_stopped_and_reads_a_changed_file_again(fleet, capsys):
    shutil.copytree(fleet / "logs/day 0", "logs")

    def stop(share):
        if share >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        attribute(fleet, "logs", workers=2, out="found.jsonl", progress=stop)
    assert last_job().state == pb.JOB_STATE_CANCELLED
    cart.record("logs/0.mcap", 0, 50, [20])
    assert main(["jobs", "resume", last_job().id[:6], "--workers", "2"]) == 0
    assert "3 incidents in 5 recordings" in capsys.readouterr().out
    attribute(fleet, "logs", workspace="alone", out="alone.jsonl")
    assert Path("found.jsonl").read_text() == Path("alone.jsonl").read_text()


def test_with_inferred_configs_a_clip_and_outcomes_from_outside():
    for number in range(3):
        write(stop_scene(5 + number), f"logs/{number}.mcap", start_ns=cart.start_ns(number))
    other = backtrail.attribute(write(stop_scene(9), "other.mcap", start_ns=cart.start_ns(7)), workspace="other")
    backtrail.clip(other.incidents[0].id, "logs/clip.mcap", workspace="other")
    Path("tickets.csv").write_text("time,kind,recording\n12s,jam,1.mcap\n900s,jam,2.mcap\n")
    flags = {"outcomes": "tickets.csv", "at": "2025-10-09T08:53:35Z", "store": False}
    alone, together = backtrail.attribute("logs", **flags), backtrail.attribute("logs", workers=2, **flags)
    assert sorted(each.outcome.kind for each in alone.incidents) == ["e_stop"] * 4 + ["failure", "jam"]
    assert outcome(together, None) == outcome(alone, None)
    assert not Path(".backtrail").exists()


def test_errors_are_those_of_one_process(fleet):
    wrong = config(cart.settings().replace("/bumper", "/bumber"))
    with pytest.raises(backtrail.ConfigError, match="No recording has it"):
        backtrail.attribute(fleet / "logs/day 2", config=wrong, workers=2)
    with pytest.raises(backtrail.InputError, match="does not exist"):
        attribute(fleet, "absent", workers=2)
    for flags, words in (
        ({"workers": 0}, "Give 1 to"),
        ({"scheduler": "http://127.0.0.1"}, "scheduler's address"),
        ({"workers": 2, "scheduler": "127.0.0.1:1"}, "Drop --workers or"),
        ({"workers": 2, "at": "5s", "within": "5s"}, "in one process"),
    ):
        with pytest.raises(backtrail.UsageError, match=words):
            attribute(fleet, **flags)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_prefix_gives_what_its_folder_gives_and_its_incidents_can_be_clipped(fleet, alone, s3, scratch):
    s3.upload(fleet / "logs", "2026/logs/")
    s3.put("2026/logs-of-others/a.mcap", b"not under the folder")
    (abandoned := scratch / "backtrail-s3-of-a-killed-process/s3:").mkdir(parents=True)
    rename, copies = (s3.url("2026/logs"), str(fleet / "logs")), set()

    found = attribute(fleet, s3.url("2026/logs"), progress=lambda _: copies.add(len([*scratch.rglob("*.mcap")])))
    assert outcome(found, rename=rename) == alone
    assert max(copies) == 1 and not abandoned.exists() and not [*scratch.iterdir()]
    assert outcome(attribute(fleet, s3.url("2026/logs/"), workers=2, workspace="two"), "two", rename) == alone

    incident = found.events[-1]
    backtrail.clip(incident.id, "remote.mcap")
    backtrail.clip(incident.id, "local.mcap", workspace="two", recording=incident.recording.replace(*rename))
    assert robots_messages("remote.mcap") == robots_messages("local.mcap") != []
    assert viewing.from_workspace(incident.id, Path.cwd()).clip == Path.cwd() / "clip.mcap"
    with serving() as (_, client):
        client.download_clip(incident.id, "served.mcap")
    assert robots_messages("served.mcap") == robots_messages("local.mcap")
    s3.put(found.events[0].recording.removeprefix(s3.url()), Path("local.mcap").read_bytes())
    with pytest.raises(backtrail.InputError, match=f"^{s3.url()}.* has changed since"):
        backtrail.clip(found.events[0].id, "changed.mcap")


def test_folders_of_one_run_are_told_from_folders_of_many_as_on_a_disk(s3, public, monkeypatch):
    for name in ("bag", "lost", "split", "apart"):
        Path("logs", name).mkdir(parents=True)
    for name in ("bag", "lost"):
        write_db3(Path(f"logs/{name}/{name}_0.db3"), some_messages(20 + len(name)))
    write_metadata(Path("logs/bag"), ["bag_0.db3"], 23)
    for number in range(2):
        write_mcap(Path(f"logs/split/run_{number}.mcap"), (1 + 2 * number, 2 + 2 * number))
        write_mcap(Path(f"logs/apart/run_{number}.mcap"), (1 + 900 * number, 2 + 900 * number))
    data_set = min((info.parents[1] for info in public.glob("**/meta/info.json")), key=lambda p: len([*p.rglob("*")]))
    shutil.copytree(data_set, "logs/arm", ignore=shutil.ignore_patterns("videos"))
    s3.upload("logs", "logs/")
    # So that these small files, too, are judged by their two ends.
    monkeypatch.setattr("backtrail.workbench.inputs.prefixes._END_BYTES", 64)
    flags = {"store": False, "config": config("")}
    local, remote = backtrail.attribute("logs", **flags), backtrail.attribute(s3.url(), **flags)
    names = ["apart/run_0.mcap", "apart/run_1.mcap", "arm", "bag", "lost", "split"]
    assert [each.path for each in remote.recordings] == [s3.url(f"logs/{name}") for name in names]
    assert outcome(remote, None, (s3.url(), f"{Path.cwd()}/")) == outcome(local, None)
    for given, expected in (
        ("logs/apart/run_1", names[1:2]),
        ("logs/a", names[:3]),
        ("logs/bag/metadata.yaml", ["bag"]),
    ):
        found = backtrail.attribute(s3.url(given), **flags)
        assert [each.path for each in found.recordings] == [s3.url(f"logs/{name}") for name in expected]


def test_what_cannot_be_had_from_s3_is_named(s3, monkeypatch):
    for url, words in ((s3.url("nothing/"), "no recording at"), (f"s3://{s3.name}-absent/a", "does not exist")):
        with pytest.raises(backtrail.InputError, match=words):
            backtrail.attribute(url)
    s3.put("run.mcap", write(stop_scene(5)).read_bytes())
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(backtrail.AccessError, match="refused"):
        backtrail.attribute(s3.url())


@pytest.mark.parametrize("key", ["../a.mcap", "a/../../b.mcap", "/a.mcap", "a//b.mcap"])
def test_no_key_leads_out_of_the_scratch_folder(key):
    with fetching.mirror() as mirror, pytest.raises(backtrail.InputError, match="no file could have"):
        mirror.path("bucket", key)
