import json
import os
import shutil
import time
import urllib.request
from pathlib import Path

import pytest

import backtrail
from backtrail.cli import main
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.v1.retention_pb2 import SWEEP_REASON_COLD, SWEEP_REASON_OVER_CAP
from backtrail.store import Store, forgetting, tables
from backtrail.workbench import sweeper
from scenes import STOP, config, ns, rule, stop_scene, write
from served import WORKSPACE, drive, eventually, put, robot, serving
from store.stored import incident, sql

CLIPS, DAY_S = WORKSPACE / "clips", 86_400


def limits(**settings):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    (WORKSPACE / "backtrail.toml").write_text(f"[retention]\n{''.join(lines)}")


def kept():
    return sorted(path.name[:20] for path in CLIPS.iterdir())


def keep(incident_id, days_old):
    backtrail.pin(incident_id)
    backtrail.pin(incident_id, unpin=True)
    os.utime(CLIPS / f"{incident_id}.mcap", (then := time.time() - days_old * DAY_S, then))


def grow_older(days):
    for table in ("incidents", "recordings"):
        sql(WORKSPACE, f"UPDATE {table} SET stored_ns = stored_ns - {days * DAY_S * 10**9}")


def rate():
    figures = backtrail.stats()
    return figures.total.failures, round(figures.total.hours * 3600), round(figures.total.per_hour.value)


@pytest.fixture
def ids():
    """Three e-stops, whose clips are 3, 2 and 1 days old."""
    config(STOP)
    found = [each.id for each in backtrail.attribute(write(stop_scene(10, 20, 30, end=40))).incidents]
    for age, incident_id in zip((3, 2, 1), found, strict=True):
        keep(incident_id, age)
    return found


def test_the_cap_takes_the_oldest_clips_and_a_dry_run_says_the_same(ids):
    sizes = [(CLIPS / f"{each}.mcap").stat().st_size for each in ids]
    use = backtrail.disk_use()
    assert (use.cap_bytes, use.clip_bytes, use.clips, use.incidents) == (2 * 10**9, sum(sizes), 3, 3)
    limits(max_disk=f"{sizes[2] + 1}B")
    planned = backtrail.sweep(dry_run=True)
    assert kept() == sorted(ids)
    done = backtrail.sweep()
    assert list(done.clips) == list(planned.clips)
    assert [(c.incident_id, c.reason) for c in done.clips] == [(each, SWEEP_REASON_OVER_CAP) for each in ids[:2]]
    assert (kept(), done.freed_bytes, done.use.clip_bytes) == ([ids[2]], sum(sizes[:2]), sizes[2])
    assert [each.clip.removed for each in backtrail.list_incidents()] == [True, True, False]


def test_a_clip_that_can_be_cut_again_goes_before_one_that_cannot(ids):
    Path("run.mcap").unlink()
    (other,) = backtrail.attribute(write(stop_scene(15), "other.mcap")).incidents
    keep(other.id, 0)
    limits(max_disk=f"{backtrail.disk_use().clip_bytes - 1}B")
    assert [clip.incident_id for clip in backtrail.sweep().clips] == [other.id]


def test_pinned_clips_and_a_users_own_files_stay_whatever_the_cap(ids):
    backtrail.pin(ids[0])
    own = [CLIPS / "keep.mcap", WORKSPACE / f"{ids[1]}.mcap", Path("mine.mcap"), CLIPS / f"{'0' * 20}.mcap"]
    for path in own[:3]:
        backtrail.clip(ids[1], path)
    shutil.copy("run.mcap", own[3])
    limits(max_disk="1B", cold_after="1s")
    done = backtrail.sweep()
    assert [clip.incident_id for clip in done.clips] == ids[1:]
    assert all(path.exists() for path in (*own, Path("run.mcap"), CLIPS / f"{ids[0]}.mcap"))
    assert "Pinned clips take" in done.problems[0]
    assert backtrail.attribute("run.mcap").incidents[0].pinned


def test_a_cold_clip_is_shown_calmly_and_can_be_cut_again(ids, capsys):
    limits(cold_after="60h")
    assert [(clip.incident_id, clip.reason) for clip in backtrail.sweep().clips] == [(ids[0], SWEEP_REASON_COLD)]
    assert main(["show", ids[0]]) == 0
    assert "The clip was removed on 20" in capsys.readouterr().out
    again = backtrail.clip(ids[0], "again.mcap").clip
    assert not again.removed
    assert "removed" not in " ".join(again.missing)


def test_a_clip_that_someone_deleted_is_said_to_be_gone(ids):
    (CLIPS / f"{ids[0]}.mcap").unlink()
    assert backtrail.show(ids[0]).clip.missing[-1] == "The file is no longer there."
    assert backtrail.disk_use().clips == 2


@pytest.mark.parametrize("is_still_over", [True, False])
def test_a_sweep_that_dies_before_it_removes_the_file_loses_nothing(ids, monkeypatch, is_still_over):
    def die(_path):
        raise KeyboardInterrupt

    limits(max_disk="1B")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "unlink", die)
        backtrail.sweep()
    limits(max_disk="1B" if is_still_over else "none")
    backtrail.sweep()
    assert kept() == ([] if is_still_over else sorted(ids))
    assert [bool(each.clip.path) for each in backtrail.list_incidents()] == [not is_still_over] * 3


def test_deleting_leaves_nothing_of_an_incident_and_no_stray_clip_brings_it_back(ids):
    backtrail.review(ids[0], confirm=1, note="wet floor")
    backtrail.note(ids[0], "wet floor")
    backtrail.resolve(ids[0], fix="wet floor")
    backtrail.stats()
    backtrail.pin(ids[2])
    shutil.copy(CLIPS / f"{ids[0]}.mcap", WORKSPACE / "stray.mcap")
    limits(delete_after="90d")
    assert not backtrail.sweep().incidents_deleted
    grow_older(91)
    assert list(backtrail.sweep(dry_run=True).deleted_ids) == ids[:2]
    assert len(backtrail.list_incidents()) == 3
    assert list(backtrail.sweep().deleted_ids) == ids[:2]
    (WORKSPACE / "stray.mcap").touch()
    assert ([each.id for each in backtrail.list_incidents()], kept()) == ([ids[2]], [ids[2]])
    rows = {name: repr(sql(WORKSPACE, f"SELECT * FROM {name}")) for name in tables.metadata.tables}
    assert [name for name, text in rows.items() if ids[0] in text] == ["incidents", "clip_files"]
    assert "wet floor" not in "".join(rows.values())
    with pytest.raises(backtrail.NotFoundError, match="deleted for its age"):
        backtrail.show(ids[0])
    assert backtrail.attribute("run.mcap").added == 2
    assert not backtrail.sweep().incidents_deleted


def test_only_tables_that_belong_to_an_incident_are_cleared():
    cleared = {table.name for table, _ in forgetting.tables_of_incidents()}
    assert cleared == {"reviews", "notes", "resolutions", "traits", "words", "alerts", "jobs"}


def test_an_event_is_deleted_whole_or_not_at_all():
    config(STOP + rule("aborted", "/status", "goal_aborted"))
    scene = [*stop_scene(10, 70, end=90), *((at, "/status", {"aborted": at % 2 == 0}) for at in (22, 23, 82))]
    found = backtrail.attribute(write(scene)).incidents
    backtrail.pin(found[1].id)
    grow_older(2)
    limits(delete_after="1d")
    assert backtrail.sweep().incidents_deleted == 1
    assert [each.id for each in backtrail.list_incidents(with_linked=True)] == [found[0].id, found[1].id]


def test_hours_leave_the_rates_with_their_incidents(ids):
    backtrail.attribute(write(stop_scene(end=100), "clean.mcap", start_ns=ns(1000)))
    backtrail.pin(ids[0])
    grow_older(91)
    backtrail.attribute(write(stop_scene(10, end=60), "new.mcap", start_ns=ns(2000)))
    assert rate() == (4, 200, 72)
    limits(delete_after="90d")
    backtrail.sweep()
    assert rate() == (2, 60, 60)
    backtrail.attribute("run.mcap")
    assert rate() == (4, 100, 144)


def test_a_long_live_run_keeps_the_hours_of_the_incidents_that_it_keeps():
    def run(*days):
        live = Recording(
            format="live", fingerprint="a", start_ns=ns(0), end_ns=ns(10 * DAY_S), duration_ns=ns(10 * DAY_S, 0)
        )
        found = (
            incident(d, outcome={"kind": "stall", "time_ns": ns(d * DAY_S)}, origin={"fingerprint": "a"}) for d in days
        )
        put(*found, recording=live)

    run(1, 2)
    backtrail.pin(f"{2:020x}")
    grow_older(10)
    run(9)
    limits(delete_after="4d")
    backtrail.sweep()
    run()
    total = backtrail.stats().total
    assert (total.failures, round(total.hours), round(1 / total.per_hour.value)) == (2, 96, 96)


def test_the_sidecar_sweeps_by_itself_and_every_door_answers(monkeypatch, capsys):
    monkeypatch.setattr(sweeper, "CHECK_EVERY_S", 0.02)
    monkeypatch.setattr(sweeper, "SPARE_S", 0.001)
    with serving(config=robot()) as (server, client):
        client.push(drive(0, 30, bumps=[5, 20]))
        eventually(lambda: client.disk_use().clips == 2)
        first, second = client.list_incidents()
        assert main(["disk", "--pin", first.id[:6], "--server", str(server.grpc_address)]) == 0
        assert "No sweep will remove it or its clip" in capsys.readouterr().out
        limits(max_disk="1kB")
        eventually(lambda: kept() == [first.id])
        with pytest.raises(
            backtrail.NotFoundError, match=r"to keep the workspace under its cap\. The incident .* is kept"
        ):
            client.download_clip(second.id, "gone.mcap")
        eventually(lambda: any("Pinned clips" in problem for problem in client.status().problems))
        assert client.sweep(dry_run=True).clips_removed == 0
        with urllib.request.urlopen(f"http://{server.http_address}/v1/disk") as response:
            assert json.load(response)["use"]["pinned_clips"] == 1
    with Store.open(WORKSPACE, create=False) as store:
        assert len(store.incidents()) == 2


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"max_disk": 2048}, "size with its unit"),
        ({"delete_after": "3m"}, "minutes or months"),
        ({"delete_after": 0}, "never"),
        ({"delete_after": 90}, "duration with its unit"),
        ({"max_disc": "1GB"}, "max_disk"),
    ],
)
def test_a_limit_that_could_be_misread_removes_nothing(settings, said, capsys):
    put(incident(1))
    limits(**settings)
    assert main(["disk", "--sweep"]) == 2
    assert said in capsys.readouterr().err
