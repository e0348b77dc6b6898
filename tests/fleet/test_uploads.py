"""Clips that go to the hub itself, the budget, and retention on both sides."""

import hashlib
import re
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import backtrail
from backtrail.api.grpc.connection import Connection
from backtrail.api.hub_client import HubLine
from backtrail.cli import main
from backtrail.model.errors import ConfigError, InputError, NotFoundError, UnavailableError, UsageError
from backtrail.model.settings import load_settings
from backtrail.model.v1.upload_pb2 import UploadClipRequest, UploadClipResponse
from backtrail.viewers.foxglove import player
from backtrail.workbench.access import tokens
from backtrail.workbench.clips import viewing
from backtrail.workbench.fleet import shipping, syncing, upload_queue
from fleet.clipped import ROBOT, bytes_of, opt_in, record, sha256, ship, until, uploaded
from fleet.fleets import HUB, hub, point
from served import SERVE, TOKEN, process, serving


def offer(server, incident, data=None, token=TOKEN, **changed):
    data = bytes_of(incident) if data is None else data
    fields = {"id": incident.id, "tenant_id": "default", "data": data, "size_bytes": len(data)}
    request = UploadClipRequest(**fields | {"sha256": hashlib.sha256(data).hexdigest()} | changed)
    connection = Connection(str(server.grpc_address), token, None)
    try:
        return connection.call("UploadClip", request, UploadClipResponse, 60)
    finally:
        connection.close()


def test_a_clip_stays_on_its_robot_until_the_owner_opts_in_and_then_opens_on_the_hub(served, capsys):
    server, client = served
    (incident,) = record(("stall", 700))
    point(ROBOT, server.grpc_address)
    assert ship().clips == 0 and not list(HUB.rglob("*.mcap"))
    with pytest.raises(NotFoundError, match=re.escape(f", at {incident.clip.path}")):
        client.download_clip(incident.id, "got.mcap")
    assert main(["show", incident.id, "--workspace", str(HUB)]) == 0
    assert re.search(r"clip .*: unavailable\n.*The clip is on ", capsys.readouterr().out, re.DOTALL)

    point(ROBOT, server.grpc_address, opt_in("hub"))
    assert main(["sync", "--workspace", str(ROBOT)]) == 0 and "Uploaded 1 clip" in capsys.readouterr().out
    backtrail.note(incident.id, "sent again, with a note", workspace=ROBOT)
    assert ship().clips == 0
    got = client.download_clip(incident.id, "got.mcap")
    assert Path("got.mcap").read_bytes() == bytes_of(incident)
    assert (got.upload.location, got.upload.sha256, len(got.notes)) == ("hub", sha256(incident), 1)
    assert got.clip.missing == incident.clip.missing
    backtrail.clip(incident.id, "local.mcap", workspace=HUB)
    assert Path("local.mcap").read_bytes() == bytes_of(incident)
    assert viewing.from_workspace(incident.id, Path(), workspace=HUB).clip.read_bytes() == bytes_of(incident)
    assert client.bundle([incident.id], "one.zip").clips == 1
    assert f"clips/{incident.id}.mcap" in zipfile.ZipFile("one.zip").namelist()
    capsys.readouterr()
    assert main(["disk", "--pin", incident.id, "--workspace", str(HUB)]) == 0
    assert "No sweep will remove it or its clip." in capsys.readouterr().out
    assert "/camera" in player._Clip(server.sidecar, incident.id).channels


def test_a_running_sidecar_uploads_by_itself():
    with hub() as (server, client):
        point(".backtrail", server.grpc_address, opt_in("hub"))
        Path("robot.toml").write_text('robot_id = "amr-1"\n[clip]\nafter = "0s"\n')
        with serving(config=Path("robot.toml")) as (_, robot):
            saved = robot.save("by hand")
            until(lambda: [each for each in client.list_incidents() if each.upload.location])
            client.download_clip(saved.id, "got.mcap")
            assert Path("got.mcap").read_bytes() == bytes_of(robot.get(saved.id))


def test_the_budget_goes_to_new_patterns_outlives_a_restart_and_comes_back_after_a_day(monkeypatch):
    with hub() as (server, _):
        first, *_ = record(("stall", 100), ("lost", 100), ("stall", 100))
        point(ROBOT, server.grpc_address, opt_in("hub", f'max_bytes_per_day = "{5 * len(bytes_of(first)) // 2}B"'))
        assert "no room for 1 clip" in ship().problems[0]
        assert uploaded() == ["stall", "lost"] and ship().clips == 0
        record(("collision", 100), first=3)
        shipped = ship()
        assert uploaded() == ["stall", "lost", "collision"] and "over the budget" in shipped.problems[1]
        real = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: real() - 3600 * 10**9)
        assert ship().clips == 0
        monkeypatch.setattr(time, "time_ns", lambda: real() + upload_queue.DAY_NS)
        assert (ship().problems, len(uploaded())) == ([], 4)


def test_with_no_safety_kinds_the_budget_is_never_passed():
    with hub() as (server, _):
        record(("collision", 10), ("collision", 10))
        point(ROBOT, server.grpc_address, opt_in("hub", "max_clips_per_day = 1", "safety = []"))
        assert (ship().clips, ship().clips) == (1, 0)
        assert len(backtrail.plan_uploads(max_requests=5, workspace=ROBOT).chosen) == 1


@contextmanager
def hub_process(monkeypatch):
    monkeypatch.setenv("BACKTRAIL_TOKEN", TOKEN)
    with process(*["hub" if word == "serve" else word for word in SERVE], "--workspace", HUB) as child:
        yield child, next(found[0] for line in child.stdout if (found := re.search(r"127\.0\.0\.1:\d+", line)))


KILLED_ROBOT = f"""
import itertools, os, sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from fleet.clipped import ship
calls = itertools.count()
ship(go_on=lambda: next(calls) == 3 and os.kill(os.getpid(), 9))
"""


def test_an_upload_resumes_after_either_side_is_killed_and_is_paid_for_once(monkeypatch):
    (incident,), pieces = record(("stall", 3000)), []

    class Counted(HubLine):
        def upload_clip(self, request):
            response = super().upload_clip(request)
            pieces.extend([request.offset // shipping.PIECE_BYTES] if request.data else [])
            return response

    with hub_process(monkeypatch) as (child, address):
        point(ROBOT, address, opt_in("hub", "max_clips_per_day = 1"))
        with process("-c", KILLED_ROBOT) as robot:
            assert robot.wait() == -9
        with pytest.raises(UnavailableError):
            ship(dial=Counted, go_on=lambda: len(pieces) == 2 and (child.kill(), child.wait()))
    with hub() as (server, client):
        point(ROBOT, server.grpc_address, opt_in("hub", "max_clips_per_day = 1"))
        assert ship(dial=Counted).clips == 1
        client.download_clip(incident.id, "got.mcap")
    assert pieces == list(range(2, len(bytes_of(incident)) // shipping.PIECE_BYTES + 1))
    assert Path("got.mcap").read_bytes() == bytes_of(incident)


def test_a_clip_that_always_arrives_damaged_is_not_kept_and_is_tried_three_times_a_day():
    sent = []

    class Damaging(HubLine):
        def upload_clip(self, request):
            sent.extend([1] if request.data else [])
            request.data = request.data[::-1]
            return super().upload_clip(request)

    with hub() as (server, client):
        (incident,) = record(("collision", 10))
        point(ROBOT, server.grpc_address, opt_in("hub"))
        problems = [ship(dial=Damaging).problems for _ in range(5)]
        assert len(sent) == 3 and all("does not have the SHA-256" in each[0] for each in problems)
        assert not client.get(incident.id).HasField("upload") and not list(HUB.glob("tenants/*/*/*"))


def test_the_hub_takes_only_the_clip_of_an_incident_that_the_token_speaks_for():
    with hub() as (server, client):
        one, two = record(("stall", 10), ("lost", 10))
        point(ROBOT, server.grpc_address)
        ship()
        other_robot = tokens.create("robot", tenant="default", robot_id="amr-2", workspace=HUB).secret
        other_tenant = tokens.create("robot", tenant="acme", workspace=HUB).secret
        for error, words, changed in (
            (InputError, "no whole clip of this incident", {"data": bytes_of(two)}),
            (InputError, "no whole clip of this incident", {"data": b"not a clip"}),
            (UsageError, "whole id", {"id": "../" + one.id}),
            (UsageError, "SHA-256", {"sha256": "../../x"}),
            (UsageError, "goes past", {"offset": 1}),
            (UsageError, "8 GiB", {"size_bytes": 2**40}),
            (UsageError, "only for amr-2", {"token": other_robot}),
            (NotFoundError, "no incident", {"token": other_tenant}),
        ):
            with pytest.raises(error, match=words):
                offer(server, one, **changed)
        assert not list(HUB.glob("tenants/*/*/*"))
        assert offer(server, one).done and offer(server, one).done
        assert client.disk_use().clip_bytes == len(bytes_of(one))


def test_retention_removes_a_waiting_clip_last_and_says_so():
    with hub() as (server, client):
        waiting, sent = record(("stall", 100), ("collision", 100))

        def keep(cap):
            point(
                ROBOT, server.grpc_address, opt_in("hub", "max_clips_per_day = 0", f'[retention]\nmax_disk = "{cap}"')
            )

        keep(f"{3 * len(bytes_of(sent)) // 2}B")
        assert ship().clips == 1
        swept = backtrail.sweep(workspace=ROBOT)
        assert ([each.incident_id for each in swept.clips], list(swept.problems)) == ([sent.id], [])
        keep("1KB")
        assert "would remove 1 clip that had yet" in backtrail.sweep(dry_run=True, workspace=ROBOT).problems[0]
        assert waiting.id in backtrail.sweep(workspace=ROBOT).problems[0]
        assert "Retention removed 1 clip that had yet to be uploaded" in ship().problems[-1]
        assert "It had yet to be uploaded." in client.get(waiting.id).clip.missing[-1]
        assert client.download_clip(sent.id, "got.mcap").clip.missing == sent.clip.missing


def test_the_hubs_own_cap_spares_a_pinned_copy_and_says_where_the_other_is(served):
    server, client = served
    one, two = record(("stall", 100), ("lost", 100))
    point(ROBOT, server.grpc_address, opt_in("hub"))
    ship()
    client.pin(one.id)
    with (HUB / "backtrail.toml").open("a") as file:
        file.write('[retention]\nmax_disk = "1KB"\n')
    client.sweep()
    assert [path.stem for path in HUB.rglob("*.mcap")] == [one.id]
    with pytest.raises(NotFoundError, match=r"unavailable. The hub removed its copy .* The clip is on "):
        client.download_clip(two.id, "got.mcap")
    point(ROBOT, server.grpc_address, opt_in("hub"))
    syncing.sync(HubLine, again=True, workspace=ROBOT)
    assert ship().clips == 1 and not client.get(two.id).upload.problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[uploads]\nto = "hub"', "need a budget"),
        ('[uploads]\nto = "https://example.org"\nmax_clips_per_day = 1', 'must be "hub", or "s3://'),
        ('[uploads]\nbucket = "s3://b1/a/../b"', "`bucket` must be"),
        ('[uploads]\nto = "hub"\nbucket = "s3://b1"', "Keep one"),
        ('[group]\nname = ""', "is empty"),
        ('[group]\nname = "a"\nmax_per_hour = 0', "from 1 to 360"),
    ],
)
def test_a_fault_in_the_settings_is_named(text, words):
    Path("backtrail.toml").write_text(text)
    with pytest.raises(ConfigError, match=re.escape(words)):
        load_settings(Path())


def test_clips_that_the_hub_will_not_take_hold_up_no_others():
    """A renamed robot's token speaks for neither the old incident that the hub has, nor the one that it lacks."""
    with hub() as (server, client):
        (known,) = record(("stall", 10))
        point(ROBOT, server.grpc_address)
        ship()
        (refused,) = record(("lost", 10), first=1)
        (new,) = record(("stall", 10), robot_id="amr-2", first=2)
        token = tokens.create("robot", robot_id="amr-2", workspace=HUB).secret
        point(ROBOT, server.grpc_address, opt_in("hub", "max_clips_per_day = 1", "safety = []"), token)
        shipped = ship()
        assert shipped.clips == 1 and client.get(new.id).upload.location == "hub"
        point(ROBOT, server.grpc_address, opt_in("hub"), token)
        said = "\n".join(ship().problems)
        assert f"{known.id} is of amr-1, and this token speaks only for amr-2" in said
        assert f"The clip of {refused.id}: The hub refused or deleted its incident" in said

        point(ROBOT, server.grpc_address, opt_in("hub"), tokens.create("robot", workspace=HUB).secret)
        syncing.sync(HubLine, again=True, workspace=ROBOT)
        shipped = ship()
        assert (shipped.clips, shipped.problems) == (2, [])


def test_an_incident_that_the_hub_lacks_does_not_keep_its_place_in_the_budget():
    with hub() as (server, client):
        record(("collision", 10), ("lost", 10))
        (new,) = record(("stall", 10), robot_id="amr-2", first=2)
        token = tokens.create("robot", robot_id="amr-2", workspace=HUB).secret
        point(ROBOT, server.grpc_address, opt_in("hub", "max_clips_per_day = 1"), token)
        assert ship().clips == 1 and client.get(new.id).upload.location == "hub"
