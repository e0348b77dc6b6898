"""Every RPC, route and viewer service, taken from the API's own lists, with each kind of token that must fail.

A new call fails here until doors/rights.py names it, and until `AIMS` can point it at the victim's data.
"""

import base64
import importlib
import io
import itertools
import json
import zipfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import grpc
import httpx
import pytest
from google.protobuf import json_format, message_factory
from websockets.exceptions import InvalidStatus

import backtrail
from backtrail.api.http.routes import ROUTES
from backtrail.api.serving import Server
from backtrail.doors import rights
from backtrail.doors.access import Access
from backtrail.jobs import files
from backtrail.model import v1
from backtrail.model.callers import ROLES
from backtrail.model.v1.group_pb2 import ExchangeFiringsRequest
from backtrail.model.v1.hub_pb2 import SyncRequest
from backtrail.model.v1.job_pb2 import JOB_STATE_DONE, Job
from backtrail.store import Store, jobs
from backtrail.viewers.foxglove import guest_socket
from backtrail.viewers.foxglove.services import SERVICES
from backtrail.workbench.access import tokens
from backtrail.workbench.fleet import firings
from served import ROBOT, TOKEN, drive, eventually
from tenants import populate, rows, secret
from viewer_client import Refused, Viewer, dial

VICTIM, RIVAL = "quillon", "rival"


class Call(NamedTuple):
    door: str
    name: str
    """As in doors/rights.py."""
    target: object
    request: type | None

    def __str__(self):
        return f"{self.door} {getattr(self.target, 'method', '')} {self.name}"


def _rpcs():
    from grpc_health.v1 import health_pb2
    from grpc_reflection.v1alpha import reflection_pb2

    names = [f"{v1.__name__}.{file.stem}" for file in Path(v1.__file__).parent.glob("*_pb2.py")]
    for module in (*map(importlib.import_module, sorted(names)), health_pb2, reflection_pb2):
        for service in module.DESCRIPTOR.services_by_name.values():
            for method in service.methods:
                if method.full_name == "grpc.health.v1.Health.List":  # newer than the library's own servicer
                    continue
                request = message_factory.GetMessageClass(method.input_type)
                yield Call("grpc", method.name, f"/{service.full_name}/{method.name}", request)


CALLS = [
    *_rpcs(),
    *(Call("http", route.path, route, route.takes) for route in ROUTES),
    *(Call("viewer", service.name, service, service.request) for service in SERVICES),
]
every_call = pytest.mark.parametrize("call", CALLS, ids=str)

# By request. Without an entry, the fields `id`, `ids` and `incident_id` are given the victim's incident.
AIMS = {
    "AddReviewRequest": lambda w: {"review": {"incident_id": w.incident, "verdict": "STATUS_EXCLUDED"}},
    "AddNoteRequest": lambda w: {"note": {"incident_id": w.incident, "text": "seen"}},
    "ResolveRequest": lambda w: {"id": w.incident, "cause": "wet"},
    "WatchIncidentsRequest": lambda w: {"from_start": True},
    "AskRequest": lambda w: {"question": "wet floor e-stop"},
    "PushRequest": lambda w: {"outcomes": [{"kind": "collision"}]},
    "ReportOutcomeRequest": lambda w: {"outcome": {"kind": "collision"}},
    "ImportBundleRequest": lambda w: {"data": base64.b64encode(w.bundle).decode()},
    "CheckSliceRequest": lambda w: {"id": w.slice},
    "ExportSliceRequest": lambda w: {"id": w.slice, "out": "taken"},
    "CurateRequest": lambda w: {"like": w.slice},
    "StartJobRequest": lambda w: {"request": {"replay": {"incident_id": w.incident, "leads": True}}},
    **{f"{verb}JobRequest": lambda w: {"id": w.job} for verb in ("Get", "Cancel", "Resume")},
    "DownloadJobFileRequest": lambda w: {"id": w.job, "name": "notes.txt"},
    "ListJobsRequest": lambda w: {},
    "SyncRequest": lambda w: {"sender": "other", "tenant_id": VICTIM, "health": {}},
    "UploadClipRequest": lambda w: {"id": w.incident, "tenant_id": VICTIM, "size_bytes": 1, "sha256": "0" * 64},
    "ExchangeFiringsRequest": lambda w: {"group": "aisle", "robot_id": "other", "tenant_id": VICTIM},
    "ServerReflectionRequest": lambda w: {"list_services": ""},
}
# These name nothing of the victim's, and would still act on its live robot or bring in its rows.
ACTING = {"Push", "Save", "ReportOutcome", "ImportBundle", "save"}
ACTING |= {"/v1/push", "/sessions/save", "/v1/outcomes", "/v1/alertmanager", "/v1/import"}
# These give a caller its own tenant's part of what every tenant has. A victim who calls them must see its data.
LISTING = {"ListIncidents", "WatchIncidents", "GetStats", "Ask", "GetStatus", "catch_up", "stats", "status", "ask"}
LISTING |= {
    "/v1/incidents",
    "/v1/export",
    "/v1/stats",
    "/v1/stats.html",
    "/v1/ask",
    "/v1/status",
    "/metrics",
    "/healthz",
}
LISTING |= {"ExchangeFirings", "ListRobots", "/v1/robots", "robots", "ListJobs", "/v1/jobs", "list_jobs"}
# These give nothing that names anyone.
NAMELESS = {"Check", "Watch", "ServerReflectionInfo", "/openapi.json", "/docs", "/", "RevokeToken", "/v1/revoke"}
NAMELESS |= {"GetDiskUse", "/v1/disk", "disk", "GuestPush", "Sync"}
# A hub has no live robot, so these are made to a sidecar beside the victim's.
LIVE = (ACTING - {"ImportBundle", "/v1/import"}) | {"GetStatus", "/v1/status", "/metrics", "/healthz", "status"}
# The victim's job is done, and its incident has nothing to replay. Only a caller who finds them is told so.
FRUITLESS = {"StartJob", "/v1/job/start", "start_job", "ResumeJob", "/v1/job/resume", "resume_job"}


@pytest.fixture(scope="module")
def worlds(tmp_path_factory, request):
    def make_world(is_hub):
        folder = tmp_path_factory.mktemp("doors")
        if cluster:
            (folder / "ws").mkdir()
            (folder / "ws/backtrail.toml").write_text(f'[hub]\ndatabase = "{cluster.new_schema()}"')
        return _world(folder, is_hub, opened)

    cluster = request.getfixturevalue("postgres") if request.config.getoption("--postgres") else None
    with ExitStack() as opened:
        yield cache(make_world)


@pytest.fixture
def world(worlds, call):
    return worlds(call.name not in LIVE)


def _world(folder, is_hub, opened):
    """A store with the victim's data and a rival's."""
    workspace, config = folder / "ws", folder / "robot.toml"
    config.write_text(f'tenant_id = "{VICTIM}"\n' + ROBOT.format(after="0s").replace("amr-07", f"{VICTIM}-live"))
    incident = populate(workspace, VICTIM, 9, 15)[0].id
    populate(workspace, RIVAL, 9.5, 15.5)
    job = Job(id="7c1e" * 3, tenant_id=VICTIM, kind="replay", incident_id=incident, state=JOB_STATE_DONE)
    with Store.open(workspace, create=False) as store:
        jobs.add(store.database, job)
    files.folder_of(workspace, job.id).mkdir(parents=True)
    (files.folder_of(workspace, job.id) / "notes.txt").write_text(f"{VICTIM}-notes")
    options = {"access": Access(is_hub=True)} if is_hub else {"access": Access(TOKEN), "config": config}
    server, own = opened.enter_context(Server(workspace, **options)), secret(workspace, "admin", VICTIM)
    client = opened.enter_context(backtrail.Client(str(server.grpc_address), token=own))
    if is_hub:
        server.sidecar.sync(SyncRequest(sender=f"{VICTIM}-live", tenant_id=VICTIM, health={}))
        fired = {"fired_id": incident, "incident_id": incident, "hub_time_ns": firings.hub_time_ns()}
        server.sidecar.exchange_firings(
            ExchangeFiringsRequest(group="aisle", robot_id=f"{VICTIM}-live", tenant_id=VICTIM, parts=[fired])
        )
    else:
        client.push(drive(100, 106, bumps=[104]))
        eventually(lambda: [each for each in client.list_incidents(kind="collision") if each.clip.path])
    client.bundle(incident, folder / "victim.zip")
    revoked = tokens.create("admin", tenant=VICTIM, workspace=workspace)
    tokens.revoke(revoked.token.id, workspace=workspace)
    return SimpleNamespace(
        server=server,
        workspace=workspace,
        incident=incident,
        ids=[each.id for each in client.list_incidents(with_linked=True)],
        slice=client.curate().id,
        job=job.id,
        bundle=(folder / "victim.zip").read_bytes(),
        own=own,
        expired=secret(workspace, "admin", VICTIM, life_ns=1),
        revoked=revoked.secret,
        rivals={role: secret(workspace, role, None if role == "guest" else RIVAL) for role in ROLES},
        channel=opened.enter_context(grpc.insecure_channel(str(server.grpc_address))),
        http=opened.enter_context(httpx.Client(base_url=f"http://{server.http_address}", trust_env=False, timeout=60)),
        viewers={},
        opened=opened,
    )


class Answer(NamedTuple):
    refusal: str
    """Empty, or one of `token`, `right`, `absent` and `other`."""
    content: bytes


def aimed(call, world):
    """The request as JSON, and whether it names something of the victim's."""
    fields, name = {}, call.request and call.request.DESCRIPTOR.name
    if name in AIMS:
        fields = AIMS[name](world)
    elif name and not (call.door == "http" and "{id}" in call.name):
        known = {"id": world.incident, "incident_id": world.incident, "ids": [world.incident]}
        fields = {key: value for key, value in known.items() if key in call.request.DESCRIPTOR.fields_by_name}
    return fields, "{id}" in call.name or any(
        each in json.dumps(fields) for each in (world.incident, world.slice, world.job)
    )


def make(call, world, token):
    return {"grpc": _grpc, "http": _http, "viewer": _viewer}[call.door](call, world, token, aimed(call, world)[0])


def _grpc(call, world, token, fields):
    request = json_format.ParseDict(fields, call.request()).SerializeToString()
    metadata, content = [("authorization", f"Bearer {token}")] if token else [], b""
    stream = world.channel.stream_stream(call.target)(iter([request]), metadata=metadata, timeout=60)
    try:
        # A watch never ends: it gives its cursor, and each tenant's stored incidents.
        for response in itertools.islice(
            stream, {"Watch": 1, "WatchIncidents": 1 + _stored(world, token)}.get(call.name)
        ):
            content += response
    except grpc.RpcError as error:
        codes = {"UNAUTHENTICATED": "token", "PERMISSION_DENIED": "right", "NOT_FOUND": "absent"}
        return Answer(codes.get(error.code().name, "other"), content + error.details().encode())
    finally:
        stream.cancel()
    return Answer("", content)


def _stored(world, token):
    return 0 if token == world.rivals["guest"] else 2


def _http(call, world, token, fields):
    route, headers = call.target, {"authorization": f"Bearer {token}"} if token else {}
    body = {"params": fields} if route.method == "GET" else {"json": fields if route.takes else dict(route.example)}
    body = {"content": world.bundle} if route.takes_file else body
    response = world.http.request(route.method, route.path.replace("{id}", world.incident), headers=headers, **body)
    codes = {401: "token", 403: "right", 404: "absent"}
    content = response.content
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    return Answer(codes.get(response.status_code, "other" if response.is_error else ""), content)


def _viewer(call, world, token, fields):
    try:
        if token not in world.viewers:
            viewer = Viewer(world.server.foxglove_address, query=f"?token={token}" if token else "")
            world.viewers[token] = world.opened.enter_context(viewer)
        while (answer := world.viewers[token].call(call.name, **fields)).get("pending"):
            pass
    except InvalidStatus as error:
        return Answer({401: "token", 403: "right"}[error.response.status_code], bytes(error.response.body))
    except Refused as error:
        is_right = any(words in str(error) for words in ("may not call", "this token", "owner's token"))
        return Answer("right" if is_right else "absent" if " has no " in str(error) else "other", str(error).encode())
    return Answer("", json.dumps(answer).encode())


def secrets_in(answer, world, call):
    """An error may repeat the id that the caller itself gave, and the tenant of a bundle that it sent."""
    marks = [VICTIM, *world.ids]
    if answer.refusal:
        marks = [f"{VICTIM}-", *(each for each in world.ids if each != world.incident)]
    return [mark for mark in marks if mark.encode() in answer.content]


def test_the_table_of_rights_names_every_call_and_nothing_else():
    assert {call.name for call in CALLS} == set(rights.ROLES_OF)


@every_call
def test_no_token_an_unknown_an_expired_and_a_revoked_one_are_refused(call, world):
    for token, words in ((None, b"token"), ("btk_" + "0" * 48, b"`backtrail token"), (world.expired, b"expired")):
        answer = make(call, world, token)
        assert (answer.refusal, words in answer.content) == ("token", True)
    assert make(call, world, world.revoked).refusal == "token"


@every_call
def test_another_tenants_token_of_any_role_sees_and_changes_nothing(call, world):
    roles, is_aimed = rights.ROLES_OF[call.name], aimed(call, world)[1]
    kinds = [is_aimed or call.name in ACTING, call.name in LISTING, call.name in NAMELESS]
    assert any(kinds) or not roles, "Aim this call at the victim in AIMS, or add it to one of the sets below that."
    before = _settled(world)
    for role in ROLES:
        is_last_use = "revoke" in call.name.lower()
        token = secret(world.workspace, role, None if role == "guest" else RIVAL) if is_last_use else world.rivals[role]
        answer = make(call, world, token)
        assert not secrets_in(answer, world, call), role
        if role not in roles or (call.door == "viewer" and role not in rights.READ):
            assert answer.refusal == "right", (role, answer)
        else:
            assert answer.refusal in (("right", "absent") if kinds[0] else ("",)), (role, answer)
    assert _settled(world) == before


def _settled(world):
    """Without what the victim's own live robot and the index write by themselves."""
    found = rows(world.workspace, VICTIM)
    lasting = {name: len(each) for name, each in found.items() if name not in _UPKEEP}
    return lasting, {row for row in found["incidents"] if world.incident in row}


_UPKEEP = ("recordings", "baselines", "stretches", "traits", "words", "spans", "clip_files")


@pytest.mark.parametrize("call", [c for c in CALLS if "admin" in rights.ROLES_OF.get(c.name, ())], ids=str)
def test_the_same_call_works_for_the_victim_itself(call, world):
    """So the refusals above are for the tenant, and not for a request that was wrong."""
    is_last_use = "revoke" in call.name.lower()
    answer = make(call, world, secret(world.workspace, "admin", VICTIM) if is_last_use else world.own)
    assert answer.refusal in (("", "other") if call.name in FRUITLESS else ("",)), answer
    assert call.name not in LISTING or secrets_in(answer, world, call)


@pytest.mark.parametrize("path", guest_socket.CALLS)
def test_the_guests_paths_check_the_token_too(path, worlds):
    world = worlds(True)
    for token in ("", world.expired, world.revoked):
        with (
            pytest.raises(InvalidStatus, match="401"),
            dial(world.server.foxglove_address, f"{path[1:]}?token={token}"),
        ):
            pass


def test_a_viewer_hears_only_its_own_tenants_robot_and_incidents(worlds):
    world = worlds(False)
    topics = "/backtrail/incidents", "/backtrail/updates"
    with (
        Viewer(world.server.foxglove_address, query=f"?token={world.own}") as own,
        Viewer(world.server.foxglove_address, query=f"?token={world.rivals['viewer']}") as other,
        backtrail.Client(str(world.server.grpc_address), token=world.own) as client,
    ):
        for viewer in (own, other):
            viewer.subscribe(*topics).values(topics[0])
        saved = client.save("just now")
        eventually(lambda: saved.id in [each.id for each in own.values(topics[0])])
        other.settle()
        assert ("/cmd" in own.channels, "/cmd" in other.channels) == (True, False)
        assert {each.identity.tenant_id for each in other.values(topics[0])} == {RIVAL}
        assert not [heard for heard in other.heard if VICTIM.encode() in heard.data]
        assert VICTIM not in json.dumps(other.info)


def test_disk_use_prefixes_patterns_and_likeness_are_the_tenants_own(worlds):
    world = worlds(True)
    address = str(world.server.grpc_address)
    with (
        backtrail.Client(address, token=world.rivals["admin"]) as rival,
        backtrail.Client(address, token=world.own) as own,
    ):
        use, clips = rival.disk_use(), [Path(each.clip.path) for each in rival.list_incidents() if each.clip.path]
        assert (use.incidents, use.clip_bytes) == (2, sum(clip.stat().st_size for clip in clips))
        assert (use.other_bytes, use.job_bytes, use.store_bytes) == (0, 0, 0)
        assert own.disk_use().clips > 0
        mine = {each.id for each in rival.list_incidents()}
        for prefix in ("", *"0123456789abcdef"):
            try:
                assert rival.get(prefix).id in mine
            except backtrail.BacktrailError as error:
                assert not [each for each in world.ids if each in str(error)]
        assert {match.incident.id for match in rival.similar(min(mine)).matches} == mine - {min(mine)}
        assert rival.stats().total.failures == 2
        with pytest.raises(backtrail.NotFoundError):
            rival.list_incidents(pattern=own.stats().patterns[0].id)
        with pytest.raises(backtrail.NotFoundError):
            rival.resolve(min(mine), duplicate_of=world.incident)
        assert rival.curate().tenant_id == RIVAL
