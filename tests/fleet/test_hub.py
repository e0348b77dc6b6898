"""A hub as its users meet it: the fleet's memory, its robots, and whose rows are whose."""

import json
import shutil
import time
from pathlib import Path

import httpx
import pytest
import trustme

import backtrail
from backtrail.api.serving import Server
from backtrail.cli import main
from backtrail.doors.access import Access
from backtrail.fleet import health
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.store.senders import Sender
from backtrail.workbench.access import tokens
from backtrail.workbench.fleet import hub as use_cases
from fleet.fleets import HOUR_NS, HUB, SECOND_NS, hub, ids, point
from model_stand_ins import Local
from served import TOKEN, attributed, drive, eventually, serving
from served import robot as robot_toml
from stand_ins import Webhook
from store.stored import numbers, sql
from tenants import rows
from viewer_client import Viewer


def add_setting(text):
    with (HUB / "backtrail.toml").open("a") as settings:
        settings.write(text)


def test_reviews_resolutions_similar_stats_and_ask_span_the_fleet(served, robot):
    (server, client), one, two = served, robot("amr-1"), robot("amr-2")
    old, stall = one.save(one.incident(1), one.incident(2, kind="stall", rule="stall"), hours=10)
    (new,) = two.save(two.incident(20), hours=30)
    backtrail.resolve(old.id, cause="worn wheel", fix="new wheel", workspace=one.folder)
    one.send(server)
    two.send(server)

    assert client.review(stall.id, confirm=1).status == STATUS_CONFIRMED
    assert ids(client.list_incidents(status="confirmed")) == [stall.id]
    best = client.similar(new.id).matches[0].incident
    assert (best.id, best.resolution.fix) == (old.id, "new wheel")
    client.resolve(new.id, duplicate_of=old.id)
    assert ids(client.list_incidents(resolution="duplicate")) == [new.id]

    stats = client.stats()
    tallies = {each.name: (each.failures, round(each.hours, 6)) for each in (*stats.robots, *stats.sites)}
    assert tallies == {"amr-1": (2, 10), "amr-2": (1, 30), "north": (3, 40)}

    assert client.ask("what fixed a worn wheel?", no_model=True).matches[0].incident.id == old.id
    with Local() as model:
        add_setting(f"[ask]\nprovider = 'local'\nmodel = 'm'\nurl = '{model.url}'\n")
        model.turns = [f"A new wheel fixed it [{old.id[:10]}]."]
        assert "new wheel" in client.ask("what fixed a worn wheel?").answer


def test_one_robots_incidents_are_linked_and_two_robots_never_are(served, robot):
    (server, client), one, two = served, robot("amr-1"), robot("amr-2")
    firsts = one.save(one.incident(1)) + two.save(two.incident(1))
    one.send(server)
    two.send(server)
    (later,) = one.save(one.incident(1, second=2, kind="failsafe", rule="failsafe"))
    one.send(server)
    assert ids(client.list_incidents()) == ids(firsts)
    assert client.get(later.id).linked_to == firsts[0].id


def test_the_hub_alerts_once_for_what_just_happened_on_any_clock_and_not_for_a_backlog(hub_folder, robot):
    one, two, three = robot("amr-1"), robot("amr-2"), robot("amr-3")
    three.save(three.incident(1))
    sql(three.folder, f"UPDATE incidents SET stored_ns = stored_ns - {48 * HOUR_NS}")
    fresh = one.save(one.incident(0, start_ns=time.time_ns())) + two.save(two.incident(1, start_ns=0), start_ns=0)
    with Webhook() as hook:
        (HUB / "hook").write_text(hook.url)
        add_setting("[[alerts]]\nto = 'webhook'\nurl.file = 'hook'\n")
        with hub() as (server, client):
            for sender in (three, one, two):
                sender.send(server)
            eventually(lambda: len(hook.ids()) >= 2)
            one.outbox.start_over()
            one.send(server)
            assert not client.alerts()[0].waiting
    assert sorted(hook.ids()) == sorted(numbers(fresh))


def test_robots_and_their_topics_problems_are_at_every_door(served, robot, capsys, monkeypatch):
    server, client = served
    silent = [{"topic": "/scan", "problems": ["No message for 12 s."]}]
    robot("amr-2").send(server, version="1.0", topics=9, topic_problems=silent)
    robot("amr-1").send(server, stopped=True)
    monkeypatch.setattr(use_cases, "MAX_PAGE", 1)
    assert [(each.robot_id, each.online) for each in client.robots()] == [("amr-1", False), ("amr-2", True)]

    url, bearer = f"http://{server.http_address}/v1/robots?robot_id=amr-2", {"Authorization": f"Bearer {TOKEN}"}
    over_http = httpx.get(url, headers=bearer, trust_env=False).json()
    with Viewer(server.foxglove_address, additional_headers=bearer) as viewer:
        for answer in (over_http, viewer.call("robots", robot_id="amr-2")):
            assert answer["robots"][0]["health"]["topic_problems"] == silent

    monkeypatch.setenv("BACKTRAIL_TOKEN", TOKEN)
    for place in (f"--server={server.grpc_address}", f"--workspace={HUB}"):
        assert main(["robots", place]) == 0
        lines = capsys.readouterr().out.splitlines()
        assert [line.split()[:2] for line in lines[1:3]] == [["amr-1", "stopped"], ["amr-2", "online"]]
        assert lines[-1] == "amr-2: /scan: No message for 12 s."
        assert main(["robots", "amr-2", "--json", place]) == 0
        assert json.loads(capsys.readouterr().out)["health"]["topics"] == 9
        assert main(["robots", "amr-3", place]) == 2


def test_a_robot_that_is_silent_for_a_month_leaves_the_table_until_it_is_back(robot, capsys):
    def listed(*words):
        assert main(["robots", f"--workspace={HUB}", *words]) == 0
        return capsys.readouterr()

    with hub() as (server, _):
        robot("parked").send(server)
        (sold := robot("sold")).send(server, problems=["x"])
        for name, days in {"parked": 29, "sold": 31}.items():
            sql(HUB, f"UPDATE senders SET last_ns = last_ns - {days * 24 * HOUR_NS} WHERE name = '{name}'")
        out, err = listed()
        assert [line.split()[0] for line in out.splitlines()] == ["ROBOT", "parked"]
        assert "Left out: 1 robot silent for over 30 days" in err
        assert "31 days ago" in listed("sold").out and len(listed("--json").out.splitlines()) == 2
        sold.send(server)
        out, err = listed()
        assert "sold" in out and not err


def test_a_hubs_status_counts_the_callers_robots_that_need_a_look(served, robot, capsys, monkeypatch):
    server, client = served
    for name, told in {
        "well": {},
        "off": {"stopped": True},
        "lost": {},
        "sold": {},
        "ill": {"problems": ["x"]},
    }.items():
        robot(name).send(server, **told)
    for name, hours in {"off": 1, "lost": 1, "sold": 25}.items():
        sql(HUB, f"UPDATE senders SET last_ns = last_ns - {hours * HOUR_NS} WHERE name = '{name}'")
    wanted = ["Gone offline in the last day: 1 of 5 robots", "Online with a problem: 1 of 5 robots"]
    assert [each.partition(".")[0] for each in client.status().problems] == wanted
    for tenant, last in (("acme", wanted[1]), ("other", "No problem found")):
        monkeypatch.setenv("BACKTRAIL_TOKEN", tokens.create("viewer", tenant=tenant, workspace=HUB).secret)
        assert main(["status", f"--server={server.grpc_address}"]) == 0
        lines = capsys.readouterr().out.splitlines()
        assert "no live robot" in lines[0] and last in lines[-1]


def test_a_new_robot_tests_its_link_with_sync_and_is_told_what_to_mend(capsys):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    issued = authority.issue_cert("localhost")
    issued.cert_chain_pems[0].write_to_path("cert.pem")
    issued.private_key_pem.write_to_path("key.pem")
    trust = 'tls_ca = "../ca.pem"'
    with Server(HUB, access=Access(TOKEN, (), Path("cert.pem"), Path("key.pem"), is_hub=True)) as server:
        port = server.grpc_address.port
        for address, more, code, words in [
            (f"grpcs://localhost:{port}", trust, 0, "Nothing new"),
            (f"grpcs://localhost:{port}", "", 2, "not trusted"),
            (f"grpcs://127.0.0.1:{port}", trust, 2, "another name"),
            (f"localhost:{port}", "", 2, "No hub answers"),
        ]:
            point(".backtrail", address, more)
            assert (main(["sync"]), words in "".join(capsys.readouterr())) == (code, True), address
        Path(".backtrail/backtrail.toml").write_text(f'[hub]\naddress = "localhost:{port}"')
        assert (main(["sync"]), "no `token`" in capsys.readouterr().err) == (2, True)


@pytest.mark.parametrize(
    ("ages_s", "connected", "is_told"), [((90, 31), True, True), ((90, 1), True, False), ((90,), False, False)]
)
def test_a_robot_whose_topics_have_all_stopped_behind_a_live_bridge_is_not_well(ages_s, connected, is_told):
    topics = [{"topic": "/never"}, *({"topic": f"/t{age_s}", "age_s": age_s} for age_s in ages_s)]
    status = GetStatusResponse(topics=topics, bridge={"url": "ws://robot", "connected": connected})
    assert [each[:35] for each in health.of_status(status).problems] == [
        "No topic has had a message for 31 s"
    ] * is_told


def test_a_robot_is_offline_after_90_s_and_a_wrong_clock_is_a_problem():
    heard = Sender("acme", "key", "amr-1", last_ns=1000 * SECOND_NS, ahead_ns=-120 * SECOND_NS, health=b"")
    assert [health.robot([heard], now_s * SECOND_NS).online for now_s in (1090, 1091)] == [True, False]
    assert "behind the hub's" in health.robot([heard], 0).problems[0]


@pytest.mark.parametrize("is_clone", [False, True], ids=["one robot.toml", "one disk image"])
def test_two_robots_with_one_id_are_noticed_and_both_are_heard(served, robot, is_clone):
    (server, client), one = served, robot("amr-1")
    saved = one.save(one.incident(0))
    assert not one.send(server).problems
    if is_clone:
        one.store.close()
        shutil.copytree(one.folder, "twin")
    twin = robot("amr-1", "twin")
    for hour in range(1, 7):
        sender = (one, twin)[hour % 2]
        saved += sender.save(sender.incident(hour))
        sent = sender.send(server)
    assert "2 robots use the id amr-1" in sent.problems[0]
    assert [each.machines for each in client.robots()] == [2]
    assert ids(client.list_incidents()) == ids(saved)
    twin.outbox._sender = "amr-2"
    twin.send(server)
    assert [(each.robot_id, each.machines) for each in client.robots()] == [("amr-1", 1), ("amr-2", 1)]


def test_the_tenant_and_the_robot_are_the_tokens_whatever_the_batch_says(served, robot):
    (server, client), one, two = served, robot("amr-1"), robot("amr-2")

    def token(role, tenant, **more):
        return tokens.create(role, tenant=tenant, workspace=HUB, **more).secret

    first, second = token("robot", "north", robot_id="amr-1"), token("robot", "north", robot_id="amr-2")
    (own,) = one.save(one.incident(1))
    one.send(server, first)
    assert client.get(own.id).identity.tenant_id == "north"
    with pytest.raises(backtrail.AccessError, match="for the robot amr-1"):
        two.send(server, first)

    named, posing = one.incident(2), two.incident(3, id=own.id, repeats=9)
    two.save(named, posing)
    assert sorted(key for _, key in two.send(server, second).refused) == ids([named, posing])
    assert [(each.id, each.repeats) for each in client.list_incidents()] == [(own.id, 0)]

    for tenant, count in (("north", 2), ("acme", 0)):
        with backtrail.Client(str(server.grpc_address), token=token("viewer", tenant)) as theirs:
            assert (len(theirs.robots()), theirs.stats().total.hours) == (count, 10 * count)
            assert [each.hours for each in theirs.robots()] == pytest.approx([10] * count)


def test_two_tenants_that_send_the_same_ids_never_touch_each_other(served, robot):
    (server, client), ours, theirs = served, robot("amr-1"), robot("amr-1", "theirs")
    north, south = (tokens.create("admin", tenant=name, workspace=HUB).secret for name in ("north", "south"))
    ours.save(ours.incident(1), ours.incident(2))
    ours.send(server, north)
    before = rows(HUB, "north")

    # Even with our receipt.
    ((change, receipt),) = sql(ours.folder, "SELECT * FROM hub_link")
    sql(theirs.folder, f"INSERT INTO hub_link VALUES ({change}, '{receipt}')")
    theirs.save(theirs.incident(1), theirs.incident(2, repeats=9), hours=20)
    assert theirs.send(server, south).started_over
    with pytest.raises(backtrail.UsageError, match=r"The tenants 'north', 'south' each have .* a token of one"):
        client.get(ours.incident(2).id)
    theirs.save(theirs.incident(2, second=1, kind="failsafe", rule="failsafe"), rules={"bump"}, hours=20)
    assert not theirs.send(server, south).problems

    after = rows(HUB, "north")
    assert all(after[name] == before[name] for name in ("incidents", "recordings", "configs", "senders"))
    assert [(each.tenant_id, each.machines) for each in client.robots()] == [("north", 1), ("south", 1)]
    assert [each.identity.tenant_id for each in client.list_incidents()] == ["north", "north", "south"]


def test_a_hub_says_where_a_clip_is_and_opens_no_path_that_a_robot_names(served, robot, tmp_path):
    (server, client), one = served, robot("amr-1")
    (tmp_path / "private.mcap").write_text("the hub's own")
    (saved,) = one.save(one.incident(1, clip={"path": str(tmp_path / "private.mcap")}))
    one.send(server)
    assert not client.get(saved.id).clip.path
    with pytest.raises(backtrail.NotFoundError, match=r"is on amr-1, at .*private.mcap"):
        client.download_clip(saved.id, "out.mcap")
    with pytest.raises(backtrail.UsageError, match="no robot of its own"):
        client.save()


def test_a_live_sidecar_sends_by_itself_what_it_found_while_the_hub_was_away():
    with hub() as (server, _):
        address = server.grpc_address
    point(".backtrail", address)
    with serving(config=robot_toml()) as (sidecar, own):
        own.push(drive(0, 12, bumps=[5]))
        eventually(lambda: any("wait here" in problem for problem in own.status().problems))
        with hub(grpc=address) as (_, client):
            (found,) = eventually(lambda: [each for each in client.list_incidents() if "is on" in str(each.clip)])
            assert found.bindings == own.get(found.id).bindings
            eventually(lambda: not any("wait here" in problem for problem in own.status().problems))
            (seen,) = client.robots()
            assert (seen.robot_id, seen.online, seen.health.topics) == ("amr-07", True, 2)
            assert not any("wait here" in problem for problem in seen.health.problems)
            sidecar.stop()
            assert client.robots()[0].health.stopped


def test_a_sidecar_with_no_robot_id_says_why_it_sends_nothing():
    with hub() as (server, client):
        point(".backtrail", server.grpc_address)
        with serving() as (_, own):
            eventually(lambda: any("Set robot_id" in problem for problem in own.status().problems))
        assert not client.robots()


def test_sync_sends_attributed_files_once(hub_folder, capsys):
    found = attributed(3, 20)
    assert main(["sync"]) == 2
    assert "[hub]" in capsys.readouterr().err
    with hub() as (server, client):
        point(".backtrail", server.grpc_address, token="not-the-right-token")
        assert main(["sync"]) == 2
        point(".backtrail", server.grpc_address)
        assert [main(["sync", *flags]) for flags in ([], [], ["--again"])] == [0, 0, 0]
        sent = "Sent 2 incidents and 1 recording."
        assert capsys.readouterr().out.splitlines() == [sent, "Nothing new to send.", sent]
        assert not client.robots()
    assert main(["robots", f"--workspace={HUB}"]) == 0
    assert "What `sync` or a guest sends is in `backtrail list`" in capsys.readouterr().err
    # The commands work on the hub's workspace too.
    assert ids(backtrail.list_incidents(workspace=HUB)) == ids(found)
    assert backtrail.stats(workspace=HUB).total.hours == backtrail.stats().total.hours > 0
    assert backtrail.bundle(None, "all.zip", workspace=HUB).incidents == 2
    assert backtrail.disk_use(workspace=HUB).store_bytes > 100_000
    assert main(["clip", found[0].id, "--out=a.mcap", f"--workspace={HUB}"]) == 2
    assert "run.mcap is on" in capsys.readouterr().err


def test_a_robots_sidecar_is_no_hub_and_its_workspace_cannot_be_one(robot):
    with serving() as (server, _), pytest.raises(backtrail.UsageError, match="no hub"):
        robot("amr-1").send(server)
    point(HUB, "127.0.0.1:1")
    with pytest.raises(backtrail.ConfigError, match="a robot's workspace"), hub():
        pass


def test_sync_names_the_token_that_is_refused_and_whose_fault_a_store_is(postgres, capsys):
    HUB.mkdir()
    add_setting(f'[hub]\ndatabase = "{(url := postgres.new_schema())}"\n')
    with hub() as (server, _):
        point(".backtrail", server.grpc_address, token=tokens.create("viewer", workspace=HUB).secret)
        assert main(["sync"]) == 2
        assert ".backtrail/token holds a token that the hub refuses. A token of the role" in capsys.readouterr().err
        point(".backtrail", server.grpc_address)
        postgres.sql("DROP TABLE senders", url)
        assert main(["sync"]) == 2
        assert f"The fault is on the hub, {server.grpc_address}. Cannot use the store" in capsys.readouterr().err


def test_a_workspace_that_had_another_robots_token_is_told_so_and_then_sends_under_its_own_name(robot, capsys):
    one = robot("amr-1")
    one.save(one.incident(1))
    with hub() as (server, client):
        point(one.folder, server.grpc_address, token=tokens.create("robot", robot_id="amr-2", workspace=HUB).secret)
        assert main(["sync", f"--workspace={one.folder}"]) == 3
        out, err = capsys.readouterr()
        assert out == "Sent 0 incidents and 0 recordings.\n"
        assert "is of amr-1, and this token speaks only for amr-2" in err
        point(one.folder, server.grpc_address, token=tokens.create("robot", robot_id="amr-1", workspace=HUB).secret)
        _, later = one.save(one.incident(1), one.incident(2))
        assert main(["sync", f"--workspace={one.folder}"]) == 3
        assert client.get(later.id).sender == "amr-1"
