import json
import math
import re
import shlex
from pathlib import Path
from zipfile import ZipFile

import pytest
from mcap.reader import make_reader
from pyarrow import parquet
from rosbags.highlevel import AnyReader

import backtrail
import make_demo
from backtrail import Method, RefusalKind, Status
from backtrail.cli import main
from backtrail.model.v1.incident_pb2 import PART_ECHO, PART_ORIGIN
from backtrail.model.v1.memory_pb2 import STRENGTH_STRONG
from backtrail.workbench.inputs.baselines import list_baselines
from stand_ins import Webhook
from warehouse.floor import PALLET, RACKS, WALLS

COMMITTED, EARLIER = make_demo.OUT / make_demo.SHIFT, make_demo.OUT / make_demo.EARLIER_SHIFT


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """A folder of fresh recordings, and when the simulation made each thing happen."""
    path = tmp_path_factory.mktemp("simulated")
    return path, make_demo.write(path)


@pytest.fixture(scope="module")
def events(simulated):
    return simulated[1][COMMITTED.name]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="module")
def result(workspace):
    return backtrail.demo(workspace=workspace)


def messages(path):
    with Path(path).open("rb") as file:
        return [
            (channel.topic, channel.metadata, schema.name, schema.data, message.log_time, message.data)
            for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages()
        ]


def test_the_committed_recordings_are_what_the_script_writes(simulated):
    committed, fresh = (
        sorted(p.relative_to(root) for p in root.rglob("*.mcap")) for root in (make_demo.OUT, simulated[0])
    )
    assert committed == fresh
    for name in committed:
        is_same = messages(make_demo.OUT / name) == messages(simulated[0] / name)
        assert is_same, f"{name} is stale: run python scripts/make_demo.py"
    assert sum((make_demo.OUT / name).stat().st_size for name in committed) < 2_500_000


def test_the_earlier_shift_is_uneventful_and_gives_enough_baseline_for_trust(result):
    assert [Path(recording.path).name for recording in result.recordings] == [EARLIER.name, COMMITTED.name]
    assert {Path(incident.recording).name for incident in result.incidents} == {COMMITTED.name}
    assert result.incidents[0].baseline.seconds > 480


def test_each_failure_is_found_when_the_simulation_made_it_happen(result, events):
    assert result.complete
    assert [i.outcome.kind for i in result.incidents] == ["collision", "downstream_failure", "stall", "e_stop"]
    for incident in result.incidents:
        late_ns = incident.outcome.time_ns - events[incident.outcome.kind]
        # A jam shows in the next odometry, and the stall is seen at the command after that.
        assert 0 <= late_ns <= (100_000_000 if incident.outcome.kind == "stall" else 0)


def test_the_collision_starts_at_the_jump_and_the_swerve_is_its_echo(result, events):
    collision = result.incidents[0]
    assert (collision.bindings[0].topic, collision.bindings[0].time_ns) == ("/amcl_pose", events["jump"])
    parts = {(link.topic, link.part) for link in collision.chain}
    assert parts >= {("/amcl_pose", PART_ORIGIN), ("/cmd_vel", PART_ECHO)}


def test_the_jump_is_trusted(result):
    assert result.incidents[0].status == Status.STATUS_TRUSTED


def test_no_decision_is_trusted_for_the_jammed_wheels(result):
    assert result.incidents[2].status == Status.STATUS_NEEDS_REVIEW


def test_the_failed_task_is_bound_to_its_goal(result, events):
    (lead,) = result.incidents[1].bindings
    assert result.incidents[1].status == Status.STATUS_TRUSTED
    assert (lead.topic, lead.method, lead.time_ns) == ("/goal", Method.METHOD_EXPLICIT, events["blocked_goal"])


def test_nothing_is_blamed_for_the_e_stop_of_a_parked_robot(result):
    assert result.incidents[3].status == Status.STATUS_UNATTRIBUTED
    assert not result.incidents[3].bindings
    assert result.incidents[3].refusal.kind == RefusalKind.REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW


def test_successes_leave_out_the_moments_before_the_collision(result, events):
    successes = [s for s in result.successes if s.outcome.time_ns >= make_demo.START_NS]
    tasks = [s for s in successes if s.outcome.kind == "task_success"]
    assert len(tasks) == 3
    assert tasks[0].outcome.time_ns == events["task_success"]
    beats = [s for s in successes if s.outcome.kind == "heartbeat"]
    assert beats
    assert not any(s.start_ns <= events["jump"] <= s.outcome.time_ns for s in beats)


def test_the_history_holds_what_was_simulated_with_the_true_causes_confirmed(result, workspace, simulated):
    happened = {name: events for name, events in simulated[1].items() if events and name != COMMITTED.name}
    stored = backtrail.list_incidents(recording="/demo/history/", with_linked=True, workspace=workspace)
    assert [Path(incident.recording).name for incident in stored] == sorted(happened)
    for incident in stored:
        events = happened[Path(incident.recording).name]
        assert incident.outcome.time_ns == events[incident.outcome.kind]
        assert incident.resolution.author == "demo"
        if incident.outcome.kind == "collision":
            (review,) = incident.reviews
            topic, began_ns = ("/amcl_pose", events["jump"]) if "jump" in events else ("/cmd_vel", events["hang"])
            assert (review.reviewer, review.topic) == ("demo", topic)
            assert review.time_ns == pytest.approx(began_ns, abs=2e8)
    assert not any(incident.reviews or incident.HasField("resolution") for incident in result.incidents)


def test_todays_collision_is_like_the_earlier_jumps_and_came_back_after_their_fix(result, workspace, simulated):
    found = backtrail.similar(result.incidents[0].id, workspace=workspace)
    jumps = {name for name, events in simulated[1].items() if "jump" in events} - {COMMITTED.name}
    strong = [match for match in found.matches if match.strength == STRENGTH_STRONG]
    assert {Path(match.incident.recording).name for match in strong} == jumps
    assert all("reflectors" in match.resolution.fix for match in strong)
    assert (found.recurrence.earlier, found.recurrence.returned) == (3, True)
    assert [(place.site, place.incidents) for place in found.pattern.places] == [("north", 4)]
    changes = backtrail.similar(found.pattern.first_id, workspace=workspace).changes.changes
    assert [(each.before, each.after) for each in changes] == [("nav-2.2", "nav-2.3"), ("120", "40")]
    assert 24 < backtrail.stats(workspace=workspace).hours_to_resolve.value < 8 * 24


def test_it_leaves_pages_a_clip_a_bundle_and_data_sets(result, workspace):
    folder = workspace / "demo"
    assert "/amcl_pose" in (folder / "report.html").read_text(encoding="utf-8")
    assert "back after its fix" in (folder / "stats.html").read_text(encoding="utf-8").lower()
    assert {"/tf_static", "/scan", "/backtrail/incidents"} <= {m[0] for m in messages(folder / "clip.mcap")}
    with ZipFile(folder / "collision.zip") as bundle:
        assert f"clips/{result.incidents[0].id}.mcap" in bundle.namelist()
    for split in ("train", "eval"):
        frames = parquet.read_table(folder / f"parquet/{split}.parquet")
        assert set(frames["label.failure"].to_pylist()) == {True, False}
        assert json.loads((folder / f"lerobot/{split}/meta/info.json").read_text())["total_frames"] == len(frames)


def test_the_guessed_size_of_a_clip_is_near_that_of_the_cut_one():
    backtrail.demo()
    guessed = [each for each in backtrail.plan_uploads(max_requests=99).chosen if each.estimated]
    assert len(guessed) == 10
    for each in guessed:
        backtrail.clip(each.incident_id, "cut.mcap")
        assert each.size_bytes == pytest.approx(Path("cut.mcap").stat().st_size, rel=0.35)


def test_each_command_that_it_prints_works(capsys):
    assert main(["demo", "--workspace", "my demo"]) == 0
    out, err = capsys.readouterr()
    assert err == ""
    assert "back after the fix" in out
    commands = [shlex.split(line) for line in re.findall(r"(?m)^ +(?:\$ )?backtrail (.*?)(?:  |$)", out)]
    assert len(commands) == 17
    # Those need a display or half a minute, and have tests of their own.
    for command in (each for each in commands if each[0] not in ("view", "demo")):
        assert main(command) == 0, command
        assert "warning" not in capsys.readouterr().err or command[0] == "export"
    assert len(backtrail.list_incidents(workspace="my demo")) == 11


def test_twice_beside_a_users_data_it_doubles_nothing_disturbs_nothing_and_sends_nothing():
    # The same robot, type and recording as the demo's, which is as near as a user's data can come.
    Path("robot.toml").write_text((make_demo.OUT / "robot.toml").read_text().replace('tenant_id = "demo"', ""))
    own = backtrail.attribute(COMMITTED).incidents
    baselines, own_slice = list_baselines(), backtrail.curate()
    with Webhook() as hook:
        Path(".backtrail/backtrail.toml").write_text(
            f'[[alerts]]\nto = "webhook"\nurl = "{hook.url}"\nmax_age = "36000d"\n'
            f'[ask]\nprovider = "local"\nmodel = "any"\nurl = "{hook.url}"\n'
        )
        collision = backtrail.demo().incidents[0]
        backtrail.review(collision.id, confirm=1, reviewer="user")
        pallet = backtrail.list_incidents(resolution="investigating")[0]
        backtrail.resolve(pallet.id, fix="painted a bay for pallets")
        before, hours = backtrail.list_incidents(), backtrail.stats().total.hours
        backtrail.demo()
        (target,) = backtrail.alerts(send=True)
        assert (target.sent, target.waiting, hook.requests) == (0, 0, [])

    def told(incidents):
        return [(each.id, each.summary, list(each.reviews), each.resolution) for each in incidents]

    assert (told(backtrail.list_incidents()), backtrail.stats().total.hours) == (told(before), hours)
    assert told(backtrail.show(each.id) for each in own) == told(own)
    assert not backtrail.similar(own[0].id).recurrence.earlier
    assert baselines[0] in list_baselines()
    assert backtrail.check_slice().id == own_slice.id == backtrail.curate().id


def test_it_is_the_same_after_another_robot_of_its_tenant(result):
    """As `demo --replay` leaves them."""
    text = (make_demo.OUT / "robot.toml").read_text()
    Path("robot.toml").write_text(text.replace('embodiment = "amr"', 'embodiment = "other"').replace("amr-07", "other"))
    backtrail.attribute(make_demo.OUT / "history/amr-07_north_nav-2.2")
    assert [each.bindings for each in backtrail.demo().incidents] == [each.bindings for each in result.incidents]


def test_scans_drawn_through_the_transforms_lie_on_the_racks_until_the_jump(events):
    boxes = [*WALLS, *RACKS, PALLET]
    parents, misses = {}, {}

    def metres_off(point):
        frame = "laser"
        while frame != "map":
            frame, shift, turn = parents[frame]
            point = shift + turn * point
        x, y = point.real, point.imag
        return min(abs(max(west - x, x - east, south - y, y - north)) for west, south, east, north in boxes)

    with AnyReader([COMMITTED]) as reader:
        drawn = [c for c in reader.connections if c.topic in ("/tf", "/tf_static", "/scan")]
        for connection, time_ns, data in reader.messages(drawn):
            message = reader.deserialize(data, connection.msgtype)
            for each in getattr(message, "transforms", ()):
                shift, turn = each.transform.translation, each.transform.rotation
                link = (each.header.frame_id, complex(shift.x, shift.y), complex(turn.w, turn.z) ** 2)
                parents[each.child_frame_id] = link
            if connection.topic == "/scan":
                angles = (message.angle_min + i * message.angle_increment for i in range(len(message.ranges)))
                hits = [(float(r), a) for r, a in zip(message.ranges, angles, strict=True) if math.isfinite(r)]
                misses[time_ns] = max(metres_off(r * complex(math.cos(a), math.sin(a))) for r, a in hits)

    assert max(miss for time_ns, miss in misses.items() if time_ns < events["jump"]) < 0.15
    assert misses[max(time_ns for time_ns in misses if time_ns < events["collision"])] > 0.5
    assert misses[max(misses)] < 0.15
