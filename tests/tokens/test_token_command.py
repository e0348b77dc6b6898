"""`backtrail token`, and what its tokens open."""

import hashlib
import json
import zipfile
from pathlib import Path

import httpx
import pytest

import backtrail
from backtrail.api.grpc.connection import Connection
from backtrail.api.serving import Server
from backtrail.cli import main
from backtrail.doors.access import Access
from backtrail.model.v1.hub_pb2 import SyncRequest, SyncResponse
from backtrail.workbench.access import tokens
from backtrail.workbench.sidecar import Sidecar
from served import ROBOT, TOKEN, serving
from tenants import populate, rows, secret


def run(capsys, line):
    code = main(["token", *line.split()])
    return code, *capsys.readouterr()


def test_a_secret_is_printed_once_and_only_its_hash_is_stored(capsys):
    code, out, err = run(capsys, "create --role reviewer --tenant acme --label on-call --expires 30d")
    given = out.strip()
    stored = b"".join(file.read_bytes() for file in Path(".backtrail").iterdir())
    assert (code, given[4:].encode() in stored, hashlib.sha256(given.encode()).hexdigest().encode() in stored) == (
        0,
        False,
        True,
    )
    token = json.loads(run(capsys, "list --json")[1])
    assert int(token["expires_ns"]) - int(token["created_ns"]) == 30 * 86_400 * 10**9
    assert f"{token['id']} in {Path('.backtrail').absolute()}" in err
    assert run(capsys, "list")[1].splitlines()[1].split()[:5] == [token["id"], "acme", "reviewer", "valid", "until"]
    assert run(capsys, f"revoke {token['id'][:4]} --purge")[0] == 2
    assert "valid" in run(capsys, "list")[1]
    assert run(capsys, f"revoke {token['id'][:4]}")[:2] == (0, f"Revoked {token['id']}.\n")
    assert "revoked" in run(capsys, "list")[1]
    code, out, err = run(capsys, f"revoke {given}")
    assert (code, given in err) == (2, False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("create", "needs a role"),
        ("create --role guest --tenant acme", "of its own"),
        ("create --role guest --expires 73h", "72 hours"),
        ("create --role guest --max-robots 0", "from 1 to 8"),
        ("create --role guest --max-bytes 5", "with its unit"),
        ("create --role viewer --max-messages 5", "Only a guest"),
        ("create --role viewer --robot amr", "Only a robot"),
        ("create --role viewer --tenant guest-1", "the guests'"),
        ("create --role viewer --tenant \x1b", "no tenant"),
        ("create --role viewer --expires 0s", "more than no time"),
        ("create --role viewer --server 127.0.0.1:1", "only revoke itself"),
        ("list --role viewer", "goes with `token create`"),
        ("list", "no store"),
        ("revoke", "Give the id"),
    ],
)
def test_wrong_usage_says_the_way_out_and_makes_nothing(capsys, line, words):
    code, out, err = run(capsys, line)
    assert (code, out, words in err, Path(".backtrail").exists()) == (2, "", True, False), err


def test_a_holder_revokes_its_own_token_from_afar(hub, capsys):
    Path("mine").write_text(secret(hub.workspace, "robot"))
    assert run(capsys, f"revoke --server {hub.grpc} --token-file mine")[0] == 0
    assert "revoked" in run(capsys, f"revoke --server {hub.grpc} --token-file mine")[2]


def test_a_download_in_progress_is_cut_by_a_revocation(hub, monkeypatch):
    (incident,) = populate(hub.workspace, "acme", 9)
    made = tokens.create("viewer", tenant="acme", workspace=hub.workspace)
    with Path("large").open("wb") as file:
        file.truncate(1 << 30)
    monkeypatch.setattr(Sidecar, "clip_file", lambda *_: Path("large").absolute())
    url, auth = f"http://{hub.server.http_address}/v1/", ("", made.secret)
    with httpx.stream("GET", f"{url}incidents/{incident.id}/clip", auth=auth, trust_env=False) as response:
        assert httpx.post(f"{url}revoke", auth=auth, trust_env=False).status_code == 200
        with pytest.raises(httpx.TransportError):
            sum(map(len, response.iter_raw()))


def test_a_hub_that_was_started_with_a_tenants_token_gives_it_no_more():
    populate("hub", "acme", 9)
    viewer = secret("hub", "viewer", "other")
    with Server("hub", access=Access(viewer, is_hub=True)) as server:
        url = f"http://{server.http_address}/v1/incidents"
        assert httpx.get(url, trust_env=False).status_code == 401
        assert httpx.get(url, auth=("", viewer), trust_env=False).json()["incidents"] == []


def test_on_a_sidecar_the_owner_sees_every_tenant_and_a_robots_token_only_its_robot():
    Path("robot.toml").write_text(ROBOT.format(after="0s"))
    populate(".backtrail", "acme", 9)
    with serving(config=Path("robot.toml")) as (server, owner):
        address = str(server.grpc_address)
        with backtrail.Client(address, token=secret(None, "robot", robot_id="amr-07")) as robot:
            robot.save()
        other = backtrail.Client(address, token=secret(None, "robot", robot_id="amr-08"))
        with other, pytest.raises(backtrail.AccessError):
            other.save()
        assert {each.identity.tenant_id for each in owner.list_incidents()} == {"acme", "default"}


def test_an_incident_that_claims_anothers_id_and_paths_gets_nothing_of_it(hub):
    (theirs,) = populate(hub.workspace, "acme", 9)
    with backtrail.Client(hub.grpc, token=TOKEN) as owner:
        owner.download_clip(theirs.id, "theirs.mcap")
        theirs = owner.get(theirs.id)
    before, token = rows(hub.workspace, "acme"), secret(hub.workspace, "admin", "rival")
    theirs.recording, theirs.sender = theirs.clip.path, ""
    recording = {"fingerprint": theirs.origin.fingerprint, "format": "mcap", "path": theirs.clip.path}
    records = [{"config": {"id": theirs.origin.config_id}}, {"recording": recording}, {"incident": theirs}]
    connection = Connection(hub.grpc, token, None)
    request = SyncRequest(sender="x", tenant_id="acme", records=[{"tenant_id": "acme", **each} for each in records])
    assert not connection.call("Sync", request, SyncResponse, 60).refused
    connection.close()
    with backtrail.Client(hub.grpc, token=token) as rival:
        assert rival.review(theirs.id, exclude=True).identity.tenant_id == "rival"
        with pytest.raises(backtrail.BacktrailError):
            rival.download_clip(theirs.id, "taken.mcap")
        rival.bundle(None, "all.zip")
    assert not [name for name in zipfile.ZipFile("all.zip").namelist() if name.endswith(".mcap")]
    after = rows(hub.workspace, "acme")
    assert all(after[name] == before[name] for name in ("incidents", "reviews", "recordings", "configs", "clip_files"))
