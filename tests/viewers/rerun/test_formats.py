"""Every input format can be viewed."""

import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyulog import ULog

import backtrail
from rerun_scenes import draw
from scenes import config, decision, rule


def first(recording, settings):
    incident = backtrail.attribute(recording, config=settings).incidents[0]
    return incident, draw(incident.id)


def test_a_rosbag2_shows_the_wall_that_the_robot_hit(public):
    folder = public / "neato-wall-bump"
    _, saved = first(folder / "wall_follow_with_marker", folder / "robot.toml")
    assert list(saved.contents.skipped) == ["/accel", "/robot_description"]
    wall = saved.placed("/world/scan", saved.at("/world/scan", "Points3D:positions"))
    (bumper,) = saved.placed("/world/_outcome/robot", [(0.1, 0, 0)])
    assert np.linalg.norm((wall - bumper)[:, :2], axis=1).min() < 0.1
    assert {"/bump", "/cmd_vel"} <= set(saved.contents.key_lanes)


def test_a_ulog_is_turned_from_north_east_down(public):
    folder = public / "px4-offboard-land"
    incident, saved = first(folder / "sample.ulg", folder / "robot.toml")
    local = ULog(str(folder / "sample.ulg"), ["vehicle_local_position"]).data_list[0].data
    north, east, down, heading = (
        np.interp(incident.outcome.time_ns / 1000, local["timestamp"], local[name]) for name in (*"xyz", "heading")
    )
    centre, nose, top = saved.placed("/world/_outcome/robot", [(0, 0, 0), (1, 0, 0), (0, 0, 1)])
    assert centre == pytest.approx((east, north, -down), abs=1e-3)
    assert (nose - centre)[:2] == pytest.approx((math.sin(heading), math.cos(heading)), abs=0.05)
    assert (top - centre)[2] > 0.95
    assert (saved.contents.robot, saved.contents.skipped) == ("drone", {})
    assert {"Height (m)", "Log"} <= {name for _, name in saved.first_screen()}
    assert (0, "18") in saved.lane("/vehicle_status/nav_state")


def test_a_ros1_bag_shows_the_turtle_at_the_wall(public):
    folder = public / "turtlesim-hit-wall"
    _, saved = first(next(folder.glob("*.bag")), folder / "robot.toml")
    ((x, y, _),) = saved.placed("/world/_outcome/robot", [(0, 0, 0)])
    # turtlesim's field is a square of 11.09.
    assert min(x, y, 11.09 - x, 11.09 - y) < 0.1
    assert any("hit the wall" in text for _, (text,) in saved.rows("/logs/rosout", "TextLog:text"))
    assert not saved.contents.skipped


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_table_gets_charts_and_lanes_and_no_empty_views(name):
    rows = [{"time_s": time, "amps": time * 1.5, "mode": "run" if time < 3 else "halt"} for time in range(6)]
    lines = ["time_s,amps,mode", *(",".join(map(str, row.values())) for row in rows)]
    Path(name).write_text("\n".join(lines if name.endswith("csv") else map(json.dumps, rows)) + "\n")
    _, saved = first(name, config(decision("/rows") + rule("amps > 5", "/rows")))
    assert saved.series("/charts/rows/amps") == [(time - 4, time * 1.5) for time in range(6)]
    assert saved.lane("/rows/mode") == [(-4, "run"), (-1, "halt")]
    assert {kind for kind, _ in saved.first_screen()} == {"TextDocument", "StateTimeline", "TimeSeries"}


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_a_lerobot_episode_gets_its_joints_and_its_part_of_the_video(version):
    def table(path, columns):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path)

    steps = np.arange(5)
    frames = {"timestamp": steps / 10, "episode_index": [1] * 5, "action": [[step, 1.0] for step in steps]}
    table("set/data/chunk-000/file-000.parquet", frames | {"observation.state": [[step / 2, 0.0] for step in steps]})
    joints = {"dtype": "float32", "shape": [2], "names": {"motors": ["pan", "grip"]}}
    features = {"action": joints, "observation.state": joints, "top": {"dtype": "video"}, "lost": {"dtype": "video"}}
    template, start_s = "videos/{video_key}/{episode_chunk:03d}-{episode_index:03d}.mp4", 0
    Path("set/meta").mkdir()
    if version == "v3.0":
        template, start_s = "videos/{video_key}/{chunk_index:03d}-{file_index:03d}.mp4", 0.5
        place = {"chunk_index": [0], "file_index": [1], "from_timestamp": [start_s]}
        columns = {f"videos/{key}/{name}": value for key in ("top", "lost") for name, value in place.items()}
        table("set/meta/episodes/chunk-000/file-000.parquet", {"episode_index": [1], **columns})
    info = {"codebase_version": version, "features": features, "video_path": template}
    Path("set/meta/info.json").write_text(json.dumps(info))
    video = (Path(__file__).parent / "ten-frames.mp4").read_bytes()
    Path("set/videos/top").mkdir(parents=True)
    Path("set/videos/top/000-001.mp4").write_bytes(video)
    _, saved = first("set", config(decision("/frames") + rule("action[0] > 2", "/frames")))
    assert bytes(saved.at("/cameras/top", "AssetVideo:blob")) == video
    assert saved.at("/cameras/top", "VideoFrameReference:timestamp")[0] / 1e9 == pytest.approx(start_s + 0.3, abs=0.002)
    assert [saved.at(f"/joints/position/pan/{c}", "Scalars:scalars") for c in ("action", "observation.state")] == [
        [3],
        [1.5],
    ]
    assert list(saved.contents.skipped) == ["lost"]
    assert {("2D", "top"), ("TimeSeries", "grip")} <= set(saved.first_screen())
