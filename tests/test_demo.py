import math
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

import backtrail
from backtrail import Method, RefusalKind, Status
from backtrail.model.v1.incident_pb2 import PART_ECHO, PART_ORIGIN

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts/make_demo.py"))
COMMITTED, EARLIER = (SCRIPT["OUT"] / SCRIPT[name] for name in ("SHIFT", "EARLIER_SHIFT"))


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """A folder of fresh recordings, and when the simulation made each thing happen."""
    path = tmp_path_factory.mktemp("simulated")
    return path, SCRIPT["write"](path)


@pytest.fixture(scope="module")
def events(simulated):
    return simulated[1]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return backtrail.demo(workspace=tmp_path_factory.mktemp("workspace"))


def messages(path):
    with Path(path).open("rb") as file:
        return [
            (channel.topic, channel.metadata, schema.name, schema.data, message.log_time, message.data)
            for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages()
        ]


@pytest.mark.parametrize("path", [COMMITTED, EARLIER], ids=lambda path: path.name)
def test_the_committed_recordings_are_what_the_script_writes(simulated, path):
    for committed, fresh in zip(messages(path), messages(simulated[0] / path.name), strict=True):
        assert committed == fresh, "stale: run python scripts/make_demo.py"
    assert path.stat().st_size < 600_000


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
    successes = [s for s in result.successes if s.outcome.time_ns >= SCRIPT["START_NS"]]
    tasks = [s for s in successes if s.outcome.kind == "task_success"]
    assert len(tasks) == 3
    assert tasks[0].outcome.time_ns == events["task_success"]
    beats = [s for s in successes if s.outcome.kind == "heartbeat"]
    assert beats
    assert not any(s.start_ns <= events["jump"] <= s.outcome.time_ns for s in beats)


def test_the_command_leaves_a_report_and_a_clip_with_the_static_transform():
    command = [sys.executable, "-m", "backtrail", "demo", "--workspace", str(Path("here").absolute())]
    # Run beside the package, so that it is this one that is imported.
    done = subprocess.run(command, cwd=Path(backtrail.__file__).parents[1], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "4 incidents" in done.stdout
    assert f"{EARLIER.name}, is what normal looks like" in done.stdout
    assert "/amcl_pose" in Path("here/demo/report.html").read_text(encoding="utf-8")
    assert {"/tf_static", "/scan", "/backtrail/incidents"} <= {m[0] for m in messages("here/demo/clip.mcap")}


def test_scans_drawn_through_the_transforms_lie_on_the_racks_until_the_jump(events):
    boxes = [*SCRIPT["WALLS"], *SCRIPT["RACKS"], SCRIPT["PALLET"]]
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
