"""Guests on a real hub: what they stream, what bounds it, and how they leave."""

import json
import os
import queue
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

import grpc
import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import Column, Table, Text
from websockets.exceptions import InvalidStatus

import backtrail
from backtrail.api.grpc import calls
from backtrail.api.grpc.connection import Connection
from backtrail.model.v1.service_pb2 import GuestPushRequest, GuestPushResponse, Message, PushRequest
from backtrail.model.v1.token_pb2 import Allowance, Token
from backtrail.store import Store, history, tables
from backtrail.workbench.access import allowances, gatekeeper, guest_robot, guests, purging, tokens
from backtrail.workbench.kept import recovering
from backtrail_guest import Guest, GuestError, revoke
from scenes import config, messages_of, ns, write
from served import TOKEN, drive, eventually, process
from stand_ins import Webhook
from tenants import GUEST_ROBOT, populate, rows
from viewer_client import Viewer


def invite(hub, **allowed):
    return tokens.create("guest", allowed=Allowance(**allowed), workspace=hub.workspace)


def push(hub, guest, messages=(), robot="rover", config=GUEST_ROBOT, **batch):
    request = GuestPushRequest(robot_id=robot, config=config, batch=PushRequest(messages=messages, **batch))
    connection = Connection(hub.grpc, guest.secret, None)
    try:
        return connection.call("GuestPush", request, GuestPushResponse, 60)
    finally:
        connection.close()


def clipped(hub, guest):
    with backtrail.Client(hub.grpc, token=guest.secret) as client:
        return eventually(lambda: [each for each in client.list_incidents() if each.clip.path])


def send(robot, messages):
    for message in messages:
        robot.send(message.topic, json.loads(message.json), message.log_time_ns)


def test_a_guest_gets_the_incident_that_the_same_messages_give_from_a_file(hub):
    guest, messages = invite(hub), drive(0, 8, bumps=[5])
    with Guest(hub.url, guest.secret, "rover", GUEST_ROBOT) as robot:
        send(robot, messages)
        (live,) = robot.wait_for_incidents(timeout_s=60)
    assert (robot.accepted, robot.dropped_here, robot.dropped_by_hub) == (160, 0, 0)
    assert robot.left["messages"] == 5_000_000 - 160

    recording = write([((each.log_time_ns - ns(0)) / 1e9, each.topic, json.loads(each.json)) for each in messages])
    names = f'tenant_id = "{guest.token.tenant_id}"\nrobot_id = "rover"\n'
    (filed,) = backtrail.attribute(recording, config=config(names + GUEST_ROBOT), store=False).incidents
    assert (live["id"], int(live["bindings"][0]["time_ns"])) == (filed.id, filed.bindings[0].time_ns)
    with backtrail.Client(hub.grpc, token=guest.secret) as client:
        client.download_clip(clipped(hub, guest)[0].id, "mine.mcap")
        assert client.review(filed.id, confirm=1).reviews
    assert recovering.read_clip(Path("mine.mcap"))[0].id == filed.id


def test_a_guests_config_reaches_no_address_file_or_tenant_of_the_hubs(hub, monkeypatch):
    guest = invite(hub)
    Path("msgs/share/acme/msg").mkdir(parents=True)
    Path("msgs/share/acme/msg/Bump.msg").write_text("bool trade_secret")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(Path("msgs").absolute()))
    channels = [{"topic": "/own", "message_encoding": "cdr", "schema_name": "acme/msg/Bump"}]
    messages = [Message(topic="/own", log_time_ns=ns(0), data=bytes([0, 1, 0, 0, 1])), *drive(0, 8, bumps=[5])]
    with socket.create_server(("127.0.0.1", 0)) as bridge:
        text = f'tenant_id = "acme"\nrobot_id = "amr-07"\nmessage_definitions = ["{Path("msgs").absolute()}"]\n'
        text += f'{GUEST_ROBOT}max_memory = "64GB"\n[bridge]\nurl = "ws://127.0.0.1:{bridge.getsockname()[1]}"\n'
        claimed = {"kind": "takeover", "time_ns": ns(7), "tenant_id": "acme", "robot_id": "amr-07"}
        steps = [{"id": "s", "time_ns": ns(4), "pointers": ["/etc/hostname"]}]
        ack = push(hub, guest, messages, channels=channels, config=text, outcomes=[claimed], steps=steps).ack
        eventually(lambda: len(rows(hub.workspace, guest.token.tenant_id)["incidents"]) == 2)
        bridge.setblocking(False)
        with pytest.raises(BlockingIOError):
            bridge.accept()
    assert [problem.split()[0] for problem in ack.problems[:3]] == ["[bridge]", "message_definitions", "max_memory"]
    assert {each.identity.robot_id for each in clipped(hub, guest)} == {"rover"}
    found = [each for each in messages_of(clipped(hub, guest)[0].clip.path) if each[1].topic == "/own"]
    assert [schema.data if schema else b"" for schema, _, _ in found] == [b""]
    assert not any(rows(hub.workspace, "acme").values())
    kept = repr(rows(hub.workspace)["configs"])
    assert ("16MB" in kept, "msgs" in kept, "ws://" in kept) == (True, False, False)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"config": "\n\nrobot_di = 1"}, "line 3"),
        ({"config": "#" * 70_000}, "64 KiB"),
        ({"config": "".join(f'[[signals]]\ntopic = "/t{n}"\n' for n in range(65))}, "64 topics"),
        ({"config": None}, "no robot.toml"),
        ({"robot": "../a b"}, "no robot_id"),
        ({"robot": ""}, "no robot_id"),
        ({"messages": [{"topic": "/a"}] * 5001}, "Split it"),
        ({"sender_id": "\0"}, "sender_id"),
    ],
)
def test_a_bad_request_is_named_and_costs_nothing(hub, fields, words):
    guest = invite(hub)
    with pytest.raises(backtrail.BacktrailError, match=words):
        push(hub, guest, **fields)
    assert tokens.list_tokens(workspace=hub.workspace)[0].used == Allowance()


def test_robots_and_budgets_hold_over_a_restart_and_a_resend_is_free(on_each_database, hub):
    guest = invite(hub, robots=2, messages=50)
    assert push(hub, guest, drive(0, 1), sender_id="s", sequence=1).left.messages == 30
    assert push(hub, guest, robot="second").left.robots == 0
    hub.restart()
    again = push(hub, guest, drive(0, 1), config=None, sender_id="s", sequence=1)
    assert (again.ack.duplicate, again.left.messages) == (True, 30)
    with pytest.raises(backtrail.AccessError, match="for 2 robots"):
        push(hub, guest, robot="third")
    last = push(hub, guest, drive(1, 3), config=None, sender_id="s", sequence=2)
    assert (last.ack.accepted, last.ack.dropped, last.left.messages) == (30, 10, 0)
    assert "50 messages is spent" in last.ack.problems[-1]
    hub.restart()
    assert push(hub, guest, drive(3, 4), robot="second").ack.dropped == 20


@given(st.lists(st.lists(st.integers(0, 60), max_size=6), max_size=8), st.integers(1, 20), st.integers(1, 600))
def test_what_is_taken_is_the_longest_start_of_the_stream_that_fits(batches, most, most_bytes):
    token, taken = Token(allowed={"messages": most, "bytes": most_bytes}), []
    sent = [[Message(topic="/a", data=bytes(size)) for size in batch] for batch in batches]
    for messages in sent:
        allowances.spend(token, batch := PushRequest(messages=messages))
        taken += batch.messages
    stream = [message for messages in sent for message in messages][:most]
    while sum(len(message.SerializeToString()) for message in stream) > most_bytes:
        stream.pop()
    assert (taken, token.used.messages) == (stream, len(stream))


def test_cores_incidents_and_open_calls_are_bounded(hub, monkeypatch):
    monkeypatch.setattr(guests, "MAX_CORES", 1)
    monkeypatch.setattr(guests, "MAX_OUTCOMES", 1)
    first, second = invite(hub), invite(hub)
    push(hub, first, drive(0, 2))
    with pytest.raises(backtrail.UnavailableError, match="its limit"):
        push(hub, second)
    push(hub, first, drive(2, 8, bumps=[5]))
    clipped(hub, first)
    full = eventually(lambda: (ack := push(hub, first, drive(8, 9)).ack).dropped and ack)
    assert "may have 1 incidents" in full.problems[-1]
    visit = partial(Viewer, hub.server.foxglove_address, query=f"?token={second.secret}")
    with backtrail.Client(hub.grpc, token=second.secret) as client, visit(), visit():
        with pytest.raises(InvalidStatus, match="503"):
            visit()
        monkeypatch.setattr(gatekeeper, "GUEST_CALLS", 2)
        with pytest.raises(backtrail.UnavailableError, match="calls open"):
            client.list_incidents()
        assert client.revoke_token().token.revoked_ns


def test_a_guests_incident_pages_nobody(hub):
    with Webhook() as hook:
        hub.restart(
            lambda: (hub.workspace / "backtrail.toml").write_text(f'[[alerts]]\nto = "webhook"\nurl = "{hook.url}"')
        )
        guest = invite(hub)
        push(hub, guest, drive(0, 8, bumps=[5]))
        clipped(hub, guest)
        change = max(row[2] for row in rows(hub.workspace)["incidents"])
        seen = list(tables.alert_targets.c.keys()).index("seen_change")
        eventually(lambda: all(row[seen] >= change for row in rows(hub.workspace)["alert_targets"]))
        assert not rows(hub.workspace)["alerts"]


def test_a_guests_data_is_in_no_history_that_a_slice_a_scan_or_a_gate_is_made_from(on_each_database, hub):
    own, guest = populate(hub.workspace, "Guest-house", 9), invite(hub)
    leave_traces(hub, guest)
    with Store.open(hub.workspace, create=False) as store:
        found = history.read(store.database)
    assert ([each.id for each in found.incidents], found.successes) == ([own[0].id], [])
    assert [tenant for tenant, _ in found.recordings] == ["Guest-house"]


def traces(hub, guest):
    """Every row and file that names the guest's tenant or its robot, wherever it is."""
    marks = guest.token.tenant_id, "wanderer"
    found = [name for name, every in rows(hub.workspace).items() if any(mark in repr(every) for mark in marks)]
    for folder, _, names in os.walk(hub.workspace):
        files = [Path(folder, name) for name in names if not name.startswith("backtrail.db")]
        found += [folder] if marks[0] in folder else []
        found += [file for file in files if any(mark.encode() in file.read_bytes() for mark in marks)]
    return found


def leave_traces(hub, guest):
    steps = [{"id": "s", "time_ns": ns(4), "pointers": ["frame.png"]}]
    docked = [{"kind": "task_success", "time_ns": ns(7.5)}]
    push(hub, guest, drive(0, 20, bumps=[5]), robot="wanderer", steps=steps, outcomes=docked)
    with backtrail.Client(hub.grpc, token=guest.secret) as client:
        incident = clipped(hub, guest)[0].id
        client.review(incident, confirm=1)
        client.note(incident, "seen")
        client.resolve(incident, cause="wet floor")
        client.stats()
        eventually(lambda: rows(hub.workspace, guest.token.tenant_id)["successes"])
        client.download_clip(incident, "mine.mcap")


def test_after_a_purge_no_row_or_file_of_the_guests_remains_and_the_others_are_whole(on_each_database, hub):
    populate(hub.workspace, "acme", 9)
    guest, other = invite(hub), invite(hub)
    push(hub, other, drive(0, 8, bumps=[5]))
    others_clip = Path(clipped(hub, other)[0].clip.path)
    leave_traces(hub, guest)
    (hub.workspace / "copy.mcap").write_bytes(Path("mine.mcap").read_bytes())
    backtrail.list_incidents(workspace=hub.workspace)
    before, acme = rows(hub.workspace, guest.token.tenant_id), rows(hub.workspace, "acme")
    assert {"incidents", "successes", "reviews", "notes", "resolutions", "traits", "clip_files"} < {*traces(hub, guest)}

    receipt = revoke(hub.url, guest.secret, purge=True)["receipt"]
    removed = {each["what"]: int(each["removed"]) for each in receipt["removals"]}
    assert (receipt["verified"], removed["files"], removed["incidents"]) == (True, 3, 1)
    assert all(removed[name] >= len(every) for name, every in before.items())
    hub.restart()
    assert (traces(hub, guest), rows(hub.workspace, "acme"), others_clip.exists()) == ([], acme, True)
    with pytest.raises(backtrail.AccessError, match="purged"):
        push(hub, guest)


def test_a_purge_covers_a_later_table_and_a_store_of_objects_and_tells_what_is_left(monkeypatch):
    guest, objects = tokens.create("guest", workspace="ws"), {"stuck", "other"}
    holding = purging.Holding("objects", lambda *_: len(objects), lambda *_: objects.discard("other"))
    monkeypatch.setattr(purging, "HOLDINGS", [*purging.HOLDINGS, holding])
    later = Table("later", tables.metadata, Column("tenant", Text))
    try:
        with Store.open(Path("ws"), create=False) as store, store.database.writing() as connection:
            later.create(connection)
            connection.execute(later.insert(), [{"tenant": guest.token.tenant_id}] * 2 + [{"tenant": "acme"}])
        with pytest.raises(backtrail.UnavailableError, match=r"1 objects .* again"):
            tokens.revoke(guest.token.id, purge=True, workspace="ws")
        objects.clear()
        receipt = tokens.revoke(guest.token.id, purge=True, workspace="ws").receipt
        assert rows("ws")["later"] == {("acme",)}
    finally:
        tables.metadata.remove(later)
    assert receipt.verified
    assert [(each.removed, each.left) for each in receipt.removals if each.what == "later"] == [(2, 0)]


def test_a_purge_from_a_folder_that_lacks_the_files_gives_no_receipt(hub):
    guest = invite(hub)
    leave_traces(hub, guest)
    with (
        Store.open(hub.workspace, create=False) as store,
        pytest.raises(backtrail.WorkspaceError, match="own workspace"),
    ):
        tokens.revoked(store, Path("elsewhere").absolute(), guest.token.id, True, lambda: None)
    assert tokens.revoke(guest.token.id, purge=True, workspace=hub.workspace).receipt.verified


def test_a_quiet_robot_gives_up_its_core_and_a_new_config_replaces_the_old(hub, monkeypatch):
    monkeypatch.setattr(guest_robot, "IDLE_S", 0.5)
    monkeypatch.setattr(guests, "MAX_CORES", 1)
    first, second = invite(hub), invite(hub)

    def taken(guest, messages, **fields):
        with suppress(backtrail.UnavailableError):
            return push(hub, guest, messages, **fields).ack.accepted

    eventually(lambda: taken(first, drive(0, 2)))
    eventually(lambda: taken(second, drive(0, 2)))
    eventually(lambda: taken(second, drive(2, 8, bumps=[5]), config=GUEST_ROBOT.replace("collision", "scrape")))
    assert [each.outcome.kind for each in clipped(hub, second)] == ["scrape"]


def test_a_clip_that_is_read_during_a_purge_brings_nothing_back(hub):
    guest = invite(hub)
    leave_traces(hub, guest)
    hub.server.stop()
    files = recovering.listing(hub.workspace)
    clip = Path(next(iter(files)))
    content = clip.read_bytes()
    tokens.revoke(guest.token.id, purge=True, workspace=hub.workspace)
    clip.parent.mkdir(parents=True)
    clip.write_bytes(content)
    with Store.open(hub.workspace, create=False) as store:
        recovering.pick_up(store, files)
    assert not any(rows(hub.workspace).values())


def test_the_command_in_another_process_cuts_every_stream_and_purges_a_robot_in_full_flow(hub):
    guest, requests = invite(hub), queue.Queue()
    leave_traces(hub, guest)
    metadata = [("authorization", f"Bearer {guest.secret}")]
    with (
        grpc.insecure_channel(hub.grpc) as channel,
        Guest(hub.url, guest.secret, "wanderer-2", GUEST_ROBOT.replace('"0s"', '"60s"')) as robot,
        Viewer(hub.server.foxglove_address, query=f"?token={guest.secret}") as viewer,
    ):
        method = "/backtrail.v1.BacktrailService/"
        stream = channel.stream_stream(f"{method}GuestPush")(iter(requests.get, None), metadata=metadata, timeout=90)
        watch = channel.unary_stream(f"{method}WatchIncidents")(b"", metadata=metadata, timeout=90)
        requests.put(b"")
        next(stream), next(watch)
        with process(
            "-m", "backtrail", "token", "revoke", guest.token.id[:6], "--purge", "--workspace", hub.workspace
        ) as cli:
            second = 0
            while cli.poll() is None:
                send(robot, drive(second, second + 1, bumps=[2, 5]))
                second += 1
                robot.wait_for_incidents(99, timeout_s=0.05) if not robot.problems else cli.wait()
            assert (cli.returncode, cli.stdout.read().splitlines()[-1].split(": ")[1]) == (0, "nothing is left.")
        for call in (stream, watch):
            with pytest.raises(grpc.RpcError, match="CANCELLED"):
                list(call)
        requests.put(None)
        eventually(lambda: viewer.is_closed)
        eventually(lambda: "revoked" in " ".join(robot.problems))
    assert robot.accepted + robot.dropped_here + robot.dropped_by_hub == 20 * second
    hub.server.stop()
    assert traces(hub, guest) == []


def test_expiry_cuts_a_stream_and_the_owner_can_still_purge(hub, monkeypatch):
    guest = invite(hub)
    assert guest.token.expires_ns - guest.token.created_ns == 72 * 3600 * 10**9
    with Guest(hub.url, guest.secret, "wanderer", GUEST_ROBOT) as robot:
        monkeypatch.setattr(tokens, "time", type("Later", (), {"time_ns": lambda: guest.token.expires_ns}))
        eventually(lambda: "expired" in " ".join(robot.problems))
    with pytest.raises(GuestError, match="expired"):
        revoke(hub.url, guest.secret)
    assert tokens.revoke(guest.token.id, purge=True, workspace=hub.workspace).receipt.verified
    assert traces(hub, guest) == []


def test_revocations_that_stall_hold_one_place_between_them(hub):
    staller, silence = invite(hub), queue.Queue()
    with grpc.insecure_channel(hub.grpc) as channel, backtrail.Client(hub.grpc, token=invite(hub).secret) as other:
        start = channel.stream_stream("/backtrail.v1.BacktrailService/RevokeToken")
        metadata = [("authorization", f"Bearer {staller.secret}")]
        stalled = [start(iter(silence.get, None), metadata=metadata) for _ in range(12)]
        eventually(lambda: sum(call.done() for call in stalled) == 11)
        assert other.revoke_token().token.revoked_ns
    for _ in stalled:
        silence.put(None)


def test_revoking_works_with_the_budget_spent_and_every_other_place_taken(hub, monkeypatch):
    monkeypatch.setattr(calls, "PLACES", dict.fromkeys(calls.PLACES, 0) | {"revocations": 1, "guest streams": 1})
    hub.restart()
    first, second = invite(hub, bytes=1), invite(hub)
    assert push(hub, first, drive(0, 1)).ack.dropped == 20
    with backtrail.Client(hub.grpc, token=first.secret) as client:
        with pytest.raises(backtrail.UnavailableError):
            client.list_incidents()
        assert client.revoke_token(purge=True).receipt.verified
    answer = httpx.post(f"http://{hub.server.http_address}/v1/revoke", auth=("", second.secret), trust_env=False)
    assert answer.json()["token"]["id"] == second.token.id
    with backtrail.Client(hub.grpc, token=TOKEN) as owner, pytest.raises(backtrail.UsageError, match="not stored"):
        owner.revoke_token()
