"""Clips that go to a real S3-compatible server."""

import re
from pathlib import Path

import pytest

import backtrail
from backtrail.model.errors import AccessError, BacktrailError, NotFoundError
from backtrail.model.v1.token_pb2 import Allowance
from backtrail.store import Store
from backtrail.workbench.access import tokens
from backtrail.workbench.kept import clip_objects, homes
from fleet.clipped import ROBOT, bytes_of, opt_in, record, sha256, ship
from fleet.fleets import HUB, hub, point
from fleet.test_uploads import KILLED_ROBOT, offer
from served import process
from store import stored


@pytest.fixture
def reading(s3):
    HUB.mkdir()
    (HUB / "backtrail.toml").write_text(f'[uploads]\nbucket = "{s3.url("clips")}"\n')
    with hub() as both:
        yield both


def read(s3, key):
    return s3.client.get_object(Bucket=s3.name, Key=key)["Body"].read()


def test_a_clip_goes_under_its_tokens_tenant_and_the_hub_opens_it_there(s3, reading):
    server, client = reading
    (incident,) = record(("stall", 50))
    token = tokens.create("robot", tenant="acme", workspace=HUB).secret
    point(ROBOT, server.grpc_address, opt_in(s3.url("clips/")), token)
    assert (ship().problems, ship().clips) == ([], 0)
    key = f"clips/acme/{incident.id}-{sha256(incident)}.mcap"
    assert s3.keys() == [key] and read(s3, key) == bytes_of(incident) and not list(HUB.rglob("*.mcap"))

    s3.put(key, bytes_of(incident)[::-1])
    with pytest.raises(NotFoundError, match=f"unavailable. It was uploaded to {s3.url(key)}.*SHA-256.*is on "):
        client.download_clip(incident.id, "got.mcap")
    assert "SHA-256" in client.get(incident.id).upload.problem
    assert "unavailable" in client.bundle([incident.id], "one.zip").notes[0]
    s3.put(key, bytes_of(incident))
    assert not client.download_clip(incident.id, "got.mcap").upload.problem
    assert Path("got.mcap").read_bytes() == bytes_of(incident)


def test_a_killed_robot_goes_on_with_its_multipart_upload_and_needs_no_hub(s3, monkeypatch):
    (incident,), parts = record(("stall", 11_000)), []
    (ROBOT / "backtrail.toml").write_text(opt_in(s3.url(), "max_clips_per_day = 1"))
    with process("-c", KILLED_ROBOT) as robot:
        assert robot.wait() == -9
    assert not s3.keys() and len(s3.client.list_multipart_uploads(Bucket=s3.name)["Uploads"]) == 1
    checked = clip_objects._checked
    monkeypatch.setattr(clip_objects, "_checked", lambda data: parts.append(len(data)) or checked(data))
    assert ship().clips == 1 and parts == [len(bytes_of(incident)) - (10 << 20)]
    assert read(s3, *s3.keys()) == bytes_of(incident)
    assert not s3.client.list_multipart_uploads(Bucket=s3.name).get("Uploads")


def test_the_server_refuses_a_body_that_was_damaged_on_its_way(s3, monkeypatch):
    record(("stall", 10))
    (ROBOT / "backtrail.toml").write_text(opt_in(s3.url()))
    checked = clip_objects._checked
    monkeypatch.setattr(clip_objects, "_checked", lambda data: checked(data) | {"Body": data[::-1]})
    assert "the bucket refused it" in ship().problems[0] and not s3.keys()


def test_wrong_keys_do_not_use_up_the_budget(s3, monkeypatch):
    record(("stall", 10), ("lost", 10))
    (ROBOT / "backtrail.toml").write_text(opt_in(s3.url(), "max_clips_per_day = 2"))
    for _ in range(3):
        with monkeypatch.context() as patch, pytest.raises(AccessError, match="Check the keys"):
            patch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
            ship()
    assert ship().clips == len(s3.keys()) == 2


def test_the_hub_opens_nothing_outside_its_bucket_and_the_tenants_prefix(s3, reading):
    server, client = reading
    (incident,) = record(("stall", 10))
    point(ROBOT, server.grpc_address, opt_in(s3.url("elsewhere")))
    assert "the hub cannot open it" in ship().problems[0]
    # The very clip, in another tenant's folder of the hub's own bucket.
    s3.put(key := f"clips/acme/{incident.id}-{sha256(incident)}.mcap", bytes_of(incident))
    for place in (s3.url(s3.keys()[-1]), s3.url(key)):
        size = len(bytes_of(incident))
        assert offer(server, incident, b"", location=place, size_bytes=size, sha256=sha256(incident)).problem
        with pytest.raises(NotFoundError, match=re.escape(f"uploaded to {place}. {s3.url('clips/default/')}")):
            client.download_clip(incident.id, "got.mcap")
    with pytest.raises(BacktrailError, match="A location is s3://"):
        offer(server, incident, b"", location=incident.clip.path, size_bytes=1)


def test_a_guests_uploads_come_out_of_its_budget_and_a_purge_leaves_no_object(s3, reading):
    server, _ = reading
    one, two, three = record(("stall", 100), ("lost", 100), ("stall", 100))
    guest = tokens.create("guest", allowed=Allowance(bytes=5 * len(bytes_of(one)) // 2), workspace=HUB)
    tenant = guest.token.tenant_id
    with Store.open(HUB, create=False) as store:
        theirs = [
            stored.incident(0, id=each.id, identity={"tenant_id": tenant, "robot_id": "r"})
            for each in (one, two, three)
        ]
        stored.save(store, theirs)
    s3.put(key := f"clips/{homes.file_name(tenant)}/{two.id}-{sha256(two)}.mcap", bytes_of(two))
    s3.put(kept := f"clips/{tenant}x/other.mcap", b"another tenant's")
    s3.client.create_multipart_upload(Bucket=s3.name, Key=f"{key}.unfinished")
    assert offer(server, one, token=guest.secret).done
    in_bucket = {"location": s3.url(key), "size_bytes": len(bytes_of(two)), "sha256": sha256(two)}
    assert not offer(server, two, b"", guest.secret, **in_bucket).problem
    with pytest.raises(AccessError, match=r"this guest has .* left"):
        offer(server, three, token=guest.secret)
    with backtrail.Client(str(server.grpc_address), token=guest.secret) as client:
        client.download_clip(two.id, "got.mcap")
    receipt = tokens.revoke(guest.token.id, purge=True, workspace=HUB).receipt
    removed = {each.what: each.removed for each in receipt.removals}
    assert receipt.verified and (removed["files"], removed["objects"]) == (2, 2)
    assert s3.keys() == [kept] and not s3.client.list_multipart_uploads(Bucket=s3.name).get("Uploads")


def test_a_robot_stops_saying_that_the_hub_cannot_open_its_clips_once_it_can(s3):
    incidents = record(*[("stall", 10)] * 4)
    with hub() as (server, client):
        point(ROBOT, server.grpc_address, opt_in(s3.url("clips")))
        assert "The hub reads no bucket" in ship().problems[0] and ship().problems
        (HUB / "backtrail.toml").write_text(f'[uploads]\nbucket = "{s3.url("clips")}"\n')
        shipped = ship()
        assert (shipped.clips, shipped.problems) == (0, [])
        assert not any(client.get(each.id).upload.problem for each in incidents)
