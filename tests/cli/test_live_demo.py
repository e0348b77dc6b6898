import re
import signal
import time
from pathlib import Path

import pytest
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_typestore

import backtrail
from backtrail import Method, Status
from served import process

BUNDLED = Path(backtrail.__file__).parent / "demo_data/warehouse.mcap"
TYPES = get_typestore(Stores.ROS2_HUMBLE)


def messages(path):
    with Path(path).open("rb") as file:
        return [(c.topic, m.log_time, m.data) for _, c, m in make_reader(file, validate_crcs=True).iter_messages()]


def live_incidents(**filters):
    return [each for each in backtrail.list_incidents(**filters) if "/demo/history/" not in each.recording]


def test_the_live_demo_announces_each_incident_and_leaves_whole_clips():
    began_ns = time.time_ns()
    with process("-m", "backtrail", "demo", "--live", "--speed", "40") as child:
        out, err = child.communicate(timeout=120)
    assert (child.returncode, err) == (0, "")
    assert "problem" not in out.lower()
    incidents = {incident.outcome.kind: incident for incident in live_incidents()}
    assert set(incidents) == {"collision", "manual", "downstream_failure", "stall", "docking_failure", "e_stop"}
    assert "6 incidents and 6 clips" in out

    assert incidents["collision"].baseline.seconds > 480
    recurrence = backtrail.similar(incidents["collision"].id).recurrence
    assert (recurrence.earlier, recurrence.returned) == (3, True)

    docking = incidents["docking_failure"]
    assert (docking.status, docking.bindings[0].method) == (Status.STATUS_TRUSTED, Method.METHOD_EXPLICIT)
    assert re.findall(r"  step (\S+):", out)[-1] in docking.bindings[0].reasons[0]

    played = messages(BUNDLED)
    bump_ns = next(time_ns for topic, time_ns, data in played if topic == "/bumper" and data[4])
    shift_ns = incidents["collision"].outcome.time_ns - bump_ns
    assert began_ns < played[0][1] + shift_ns < time.time_ns()
    for incident in incidents.values():
        assert out.index(f"incident {incident.id[:10]}") < out.index(f"clip {incident.id[:10]}: .backtrail/clips/")
        start_ns, end_ns = incident.outcome.time_ns - 60 * 10**9, incident.outcome.time_ns + 5 * 10**9
        clipped = [m for m in messages(incident.clip.path) if not m[0].startswith("/backtrail/")]
        window = {(topic, ns + shift_ns) for topic, ns, _ in played if start_ns <= ns + shift_ns <= end_ns}
        assert window <= {(topic, time_ns) for topic, time_ns, _ in clipped}
        _, time_ns, data = next(m for m in clipped if m[0] == "/odom")
        assert TYPES.deserialize_cdr(data, "nav_msgs/msg/Odometry").header.stamp.sec == pytest.approx(
            time_ns / 1e9, abs=1.1
        )


def test_ctrl_c_finishes_the_pending_clip_and_is_no_fault():
    with process("-m", "backtrail", "demo", "--live") as child:
        next(line for line in child.stdout if line.startswith("incident "))
        child.send_signal(signal.SIGINT)
        out, err = child.stdout.read(), child.stderr.read()
        assert (child.wait(60), err) == (0, "")
    assert "Stopping early" in out
    assert "problem" not in out.lower()
    (incident,) = live_incidents(kind="collision")
    assert not incident.clip.pending
    assert "/bumper" in {topic for topic, _, _ in messages(incident.clip.path)}


@pytest.mark.parametrize("flags", ["--live --speed 0", "--live --speed nan", "--speed 2"])
def test_a_speed_that_cannot_be_used_is_refused(flags):
    with process("-m", "backtrail", "demo", *flags.split()) as child:
        assert child.stderr.read().startswith("error: --speed")
        assert child.wait(60) == 2


def test_without_the_sdk_the_error_says_how_to_install_it():
    script = "import sys; sys.modules['foxglove'] = None; from backtrail.cli import main; sys.exit(main())"
    with process("-c", script, "demo", "--live") as child:
        assert child.stderr.read().endswith("pip install foxglove-sdk\n")
        assert child.wait(60) == 2
