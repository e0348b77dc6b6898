import re
import threading
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_typestore

import backtrail
from backtrail.alerting import news
from backtrail.api.hub_client import HubLine
from backtrail.cli import main
from backtrail.model.alert_settings import Target
from backtrail.model.callers import OWNER, Caller
from backtrail.model.errors import AccessError, UnavailableError, UsageError
from backtrail.model.v1.group_pb2 import ExchangeFiringsRequest
from backtrail.store import Store
from backtrail.workbench.fleet import firings, group_member
from fleet.clipped import until
from fleet.fleets import hub
from fleet.grouped import Robot
from rerun_scenes import Saved
from served import TOKEN

SECOND_NS = 10**9


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    """amr-1 collides. `late` is cut off from the hub until its small ring has lost the start of the window."""
    folder, is_cut_off, exchange = tmp_path_factory.mktemp("group"), threading.Event(), HubLine.exchange_firings

    def unless_cut_off(line, request):
        if request.robot_id == "late" and is_cut_off.is_set():
            raise UnavailableError("Out of range.")
        response = exchange(line, request)
        if request.robot_id == "late" and is_cut_off.is_set():
            raise UnavailableError("Out of range.")
        return response

    with ExitStack() as opened, pytest.MonkeyPatch.context() as patch:
        patch.setattr(HubLine, "exchange_firings", unless_cut_off)
        patch.setattr(group_member, "RETRY_S", 1.0)
        server, client = opened.enter_context(hub(folder / "hub"))
        robots = {}
        for lane, (name, ahead_s, rate, more) in enumerate(
            (
                ("amr-1", 0, 1, {}),
                ("wrong", -3600.25, 1, {}),
                ("simulated", 100 - time.time(), 2, {"group": 'name = "aisle"'}),
                # A few seconds ago on its clock is now on the wall's.
                ("late", 6, 1, {"memory": "2MB", "picture_bytes": 20_000}),
                ("private", 0, 1, {"uploads": False}),
                ("other", 0, 1, {"group": 'name = "yard"'}),
            )
        ):
            robots[name] = Robot(folder, name, server, ahead_s, rate, lane=lane, **more)
            opened.enter_context(robots[name].opened)
        for robot in robots.values():
            robot.wait_until_it_listens()
        is_cut_off.set()
        moment_ns, sends = robots["amr-1"].bump(), robots["late"].sends
        # Its ring holds 100 pictures, which a busy machine takes longer to send.
        until(lambda: time.monotonic_ns() > moment_ns + 5.1 * SECOND_NS and robots["late"].sends > sends + 100)
        is_cut_off.clear()
        until(lambda: sum(bool(each.upload.location) for each in client.list_incidents()) == 4)
        (fired,) = client.list_incidents(kind="collision")
        until(lambda: len(client.group(fired.id)) == len(client.list_incidents()) == 5)
        until(lambda: "The clip is on" in str(client.list_incidents(robot="private")))
        kinds = {name: [each.outcome.kind for each in robot.incidents()] for name, robot in robots.items()}
        for robot in robots.values():
            robot.opened.close()
        (folder / "token").write_text(TOKEN)
        yield SimpleNamespace(
            client=client,
            robots=robots,
            kinds=kinds,
            fired=fired,
            moment_ns=moment_ns,
            parts={part.robot_id: part for part in client.group(fired.id)},
            remote=["--server", str(server.grpc_address), "--token-file", str(folder / "token")],
            local=["--workspace", str(folder / "hub")],
        )


def doubt_ns(event, name):
    """What is stated, and what the test itself took to deliver a message."""
    return sum(event.parts[each].uncertainty_ns + event.robots[each].slowest_ns for each in (name, "amr-1"))


def test_each_member_saves_once_and_no_save_is_a_failure_or_sets_off_another(event):
    saves = {name: ["group_save"] for name in ("wrong", "simulated", "late", "private")}
    assert event.kinds == {"amr-1": ["collision"], "other": [], **saves}
    stats = event.client.stats()
    assert [(each.name, each.incidents) for each in stats.left_out] == [("group_save", 4)]
    saved, everything = event.client.get(event.parts["wrong"].incident_id), Target.__new__(Target)
    assert "saved for its group (amr-1 fired: collision)" in saved.summary.lower()
    assert news._is_wanted(event.fired, everything) and not news._is_wanted(saved, everything)
    assert event.client.group(saved.id) == event.client.group(event.fired.id)


@pytest.mark.parametrize("name", ["wrong", "simulated", "late"])
def test_the_true_moment_lies_within_the_stated_uncertainty(event, name):
    part, true_ns = event.parts[name], event.robots[name].clock_ns(event.moment_ns)
    # The simulation runs through twice as much of the other robot's doubt.
    assert abs(part.time_ns - true_ns) <= doubt_ns(event, name) * (2 if name == "simulated" else 1)
    assert abs(event.client.get(part.incident_id).outcome.time_ns - part.time_ns) < SECOND_NS
    assert not part.HasField("clock_rate") or part.clock_rate == pytest.approx(1 + (name == "simulated"), abs=0.3)


def test_the_merged_clip_has_each_robots_topics_frames_and_stamps_on_one_clock(event, capsys):
    assert main(["clip", event.parts["wrong"].incident_id, "--group", "--out", "all.mcap", *event.remote]) == 3
    said = capsys.readouterr().out
    assert "4 of 5 robots" in said and re.search(r"Its clock was 3,[56]\d\d\.\d+ s behind amr-1's, ± [\d,]+ ms", said)
    assert re.search(r"It heard \d+ s late", said) and re.search(r"/camera.* missing from the first", said)
    assert "The clip is on private, at" in said
    types, frames, times_ns = get_typestore(Stores.ROS2_HUMBLE), {}, []
    with Path("all.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        facts = {each.metadata["robot_id"]: each.metadata for each in reader.iter_metadata()}
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            times_ns.append(message.log_time)
            if channel.topic.endswith("/tf"):
                (link,) = types.deserialize_cdr(message.data, schema.name).transforms
                frames[channel.topic] = link.header.frame_id, link.child_frame_id
                assert link.header.stamp.sec * SECOND_NS + link.header.stamp.nanosec <= message.log_time
                assert message.log_time - link.header.stamp.sec * SECOND_NS < 5 * SECOND_NS
    assert all(a <= b for a, b in pairwise(times_ns)) and times_ns[-1] - times_ns[0] < 10 * SECOND_NS
    expected = {f"/{name}/tf": ("map", f"{name}/base_link") for name in ("amr-1", "wrong")}
    assert frames.items() >= (expected | {"/simulated/tf": ("simulated/map", "simulated/base_link")}).items()
    true_ns = event.fired.outcome.time_ns - event.robots["wrong"].clock_ns(event.moment_ns)
    assert abs(int(facts["wrong"]["added_ns"]) - true_ns) <= doubt_ns(event, "wrong")


def test_show_links_the_clips_and_view_draws_them_on_one_timeline(event, capsys):
    assert main(["show", event.fired.id, *event.local]) == 0
    assert re.search(rf"wrong +{event.parts['wrong'].incident_id[:10]} +Its clock was", capsys.readouterr().out)
    assert main(["view", event.fired.id, "--group", "--save", "all.rrd", *event.local]) == 0
    saved = Saved("all.rrd")
    assert "behind amr-1's, ±" in saved.text() and "The clip is on private" in saved.text()
    assert [name for kind, name in saved.first_screen() if kind == "3D"] == ["3D: map", "3D: simulated map"]
    for name, lane in (("amr-1", 0), ("wrong", 1)):
        times = [time for time, _ in saved.rows(f"/world/_robots/{name}/now", "Transform3D:translation")]
        assert -4 < times[0] < 0 < times[-1] < 2
        assert saved.placed(f"/world/_robots/{name}/fired", [(0, 0, 0)])[0][1] == pytest.approx(lane, abs=0.31)


def test_an_incident_of_no_group_says_so(event, capsys):
    assert main(["clip", event.fired.id, "--group", "--out", "x.mcap", "--workspace", "."]) == 2
    own = event.parts["wrong"].incident_id
    assert main(["clip", own, "--group", "--out", "x.mcap", "--workspace", str(event.robots["wrong"].folder)]) == 2
    assert "Only the hub has them" in capsys.readouterr().err and not Path("x.mcap").exists()


def test_a_member_uses_its_own_clip_keeps_to_its_limit_and_saves_nothing_across_a_jump(monkeypatch):
    monkeypatch.setattr(group_member, "ASK_EVERY_S", 0.05)
    with hub() as (server, client), ExitStack() as opened:
        robot = Robot(Path.cwd(), "amr-2", server, group='name = "aisle"\nmax_per_hour = 1', uploads=False)
        opened.enter_context(robot.opened)
        robot.wait_until_it_listens()

        def answer(number, steady_ns):
            fired_id = f"{number:020x}"
            hub_ns = firings.hub_time_ns() - time.monotonic_ns() + steady_ns
            server.sidecar.exchange_firings(telling("amr-1", fired_id, hub_ns))
            incident = backtrail.Incident(id=fired_id, identity={"tenant_id": "default", "robot_id": "amr-1"})
            return until(lambda: firings.groups.members(server.sidecar._store.database, incident)[1:])[0]

        own_ns = robot.bump()
        (own,) = until(robot.incidents)
        until(lambda: client.list_incidents() and client.group(own.id))
        assert answer(1, own_ns).incident_id == own.id
        monkeypatch.setattr(group_member, "SAME_MOMENT_NS", 0)
        assert answer(2, time.monotonic_ns()).incident_id not in ("", own.id)
        assert "max_per_hour" in answer(3, time.monotonic_ns()).problem
        until(lambda: "max_per_hour" in str(robot.client.status().problems))
        robot.jump(-500)
        until(lambda: not robot.server.sidecar.member._clock.at(own_ns))
        assert "its clock has jumped back" in answer(4, own_ns).problem
        assert len(robot.incidents()) == 2


def telling(robot_id, fired_id, hub_ns, **changed):
    part = {"fired_id": fired_id, "incident_id": fired_id, "hub_time_ns": hub_ns, "kind": "collision"} | changed
    return ExchangeFiringsRequest(group="aisle", robot_id=robot_id, tenant_id="default", parts=[part])


def test_the_hub_offers_a_firing_until_it_is_answered_and_bounds_what_one_robot_says(hub_folder, monkeypatch):
    monkeypatch.setattr(firings, "MOST_PER_HOUR", 3)
    ids, now_ns = [f"{number:020x}" for number in range(7)], firings.hub_time_ns()
    with Store.open(hub_folder, create=True) as store:

        def say(request, caller=OWNER):
            return [each.fired_id for each in firings.exchange(store, caller, request).firings]

        for fired_id, age_s in zip(ids, (-9000, 700, 2, 1, 0), strict=False):
            assert say(telling("amr-1", fired_id, now_ns - age_s * SECOND_NS)) == []
        assert say(telling("amr-2", ids[6], now_ns, incident_id=ids[5])) == ids[2:4]
        assert say(telling("amr-2", ids[2], now_ns, incident_id="", problem="No.")) == ids[3:4]
        with pytest.raises(AccessError, match="not amr-1"):
            say(
                telling("amr-1", ids[5], now_ns), Caller(tenant="default", role="robot", token_id="t", robot_id="amr-2")
            )
        for changed in ({"incident_id": "../x"}, {"time_ns": -1}, {"clock_rate": float("nan")}, {"kind": "a\nb"}):
            with pytest.raises(UsageError):
                say(telling("amr-1", ids[5], now_ns, **changed))
