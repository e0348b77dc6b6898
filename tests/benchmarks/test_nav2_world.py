import cmath
import math
from collections import defaultdict

import numpy as np
import pytest
from causes import rivals
from causes.proving import Case
from causes.scoring import read_jsonl
from causes.world import Upset
from causes.worlds import WORLDS
from causes.writing import EPOCH_NS, make, write_run
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

NAV2 = WORLDS["nav2"]
JUMP = Upset("/amcl_pose", "localisation_jumps", 12.0, 20.0, 1.0)


def read(path):
    """By the file's own definitions alone."""
    store, topics = get_typestore(Stores.EMPTY), defaultdict(list)
    with path.open("rb") as file:
        reader = make_reader(file)
        for schema in reader.get_summary().schemas.values():
            store.register(get_types_from_msg(schema.data.decode(), schema.name))
        for schema, channel, message in reader.iter_messages():
            topics[channel.topic].append((message.log_time, store.deserialize_cdr(message.data, schema.name)))
    return topics


def moved(transform, point):
    turn = 2 * math.atan2(transform.rotation.z, transform.rotation.w)
    return complex(transform.translation.x, transform.translation.y) + point * cmath.rect(1, turn)


def transforms(messages, child):
    return [(at, one.transform) for at, tf in messages for one in tf.transforms if one.child_frame_id == child]


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    path = tmp_path_factory.mktemp("nav2") / "healthy.mcap"
    write_run(NAV2, NAV2.run(0, []), EPOCH_NS, 1, path)
    return read(path)


@pytest.mark.parametrize(("topic", "period_s"), [("/plan", 1), ("/cmd_vel_nav", 0.05), ("/cmd_vel_smoothed", 0.05)])
def test_topics_come_at_the_rates_of_nav2s_defaults(healthy, topic, period_s):
    assert np.median(np.diff([at for at, _ in healthy[topic]])) / 1e9 == pytest.approx(period_s, rel=0.02)


def test_the_scan_falls_on_the_maps_racks_through_the_transforms(healthy):
    grid, (_, scan) = healthy["/map"][0][1], healthy["/scan"][-1]
    rows, columns = np.nonzero(grid.data.reshape(grid.info.height, -1) == 100)
    origin = complex(grid.info.origin.position.x, grid.info.origin.position.y)
    occupied = origin + (columns + 0.5 + 1j * (rows + 0.5)) * grid.info.resolution
    angles, is_near = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges)), scan.ranges < 4
    points = scan.ranges[is_near] * np.exp(1j * angles[is_near])
    for child in ("laser", "base_link", "odom"):
        points = moved(transforms(healthy["/tf_static"] + healthy["/tf"], child)[-1][1], points)
    assert len(points) > 90
    assert np.abs(points[:, None] - occupied).min(axis=1).max() < 0.15


def test_a_jump_starts_on_both_topics_when_the_truth_says_under_a_namespace_with_no_config(tmp_path, monkeypatch):
    run = next(run for run in (NAV2.run(seed, [JUMP]) for seed in range(30)) if run.failed_at)
    monkeypatch.setattr("causes.writing.draw_case", lambda *_: Case(run, NAV2.acted(run, JUMP)))
    make(NAV2, tmp_path, runs=1, seed=3)
    (truth,), topics = read_jsonl(tmp_path / "truth.jsonl"), read(tmp_path / "runs" / "0000.mcap")
    assert not (tmp_path / "robot.toml").exists()
    assert {topic for topic in topics if not topic.startswith("/amr/")} == {"/rosout", "/parameter_events"}
    assert (truth["topic"], truth["also_on"]) == ("/amr/amcl_pose", ["/amr/tf"])
    poses = [(at, complex(m.pose.pose.position.x, m.pose.pose.position.y)) for at, m in topics[truth["topic"]]]
    shifts = [(at, moved(transform, 0)) for at, transform in transforms(topics["/amr/tf"], "odom")]
    for track in (poses, shifts):
        times, places = zip(*track, strict=True)
        assert times[1 + np.argmax(np.abs(np.diff(places)) > 0.6)] == pytest.approx(truth["start_ns"], abs=1e6)
    assert next(at for at, bumper in topics["/amr/bumper"] if bumper.data) == truth["outcome_ns"]
    assert rivals.read(NAV2, tmp_path / "runs" / "0000.mcap", 3).outcome_ns == truth["outcome_ns"]


def test_a_run_that_is_held_at_a_rack_counts_as_neither_failed_nor_well():
    run = next(run for run in (NAV2.run(seed, [JUMP]) for seed in range(60)) if run.is_void)
    assert [value for _, topic, value in run.messages if topic == "/collision_monitor_state"][-1] == (1, "PolygonStop")
    assert run.failed_at is None
    assert not run.went_well
