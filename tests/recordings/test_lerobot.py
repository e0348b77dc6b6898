import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from backtrail.model.errors import InputError
from backtrail.recordings import lerobot
from backtrail.recordings.pieces import BOOKKEEPING_KEY, ReadOptions
from table_reading import take_apart

FOLDER = Path("set")


def read(folder=FOLDER):
    return take_apart(lerobot.open_lerobot(folder, ReadOptions()))


def file_of(episode):
    return FOLDER / "data" / "chunk-000" / f"episode_{episode:06}.parquet"


def write(version="v2.1", **extra):
    file_of(0).parent.mkdir(parents=True)
    meta = FOLDER / "meta"
    meta.mkdir()
    info = {"codebase_version": version, "total_frames": 99, "features": {"next.done": {"shape": [1]}}}
    (meta / "info.json").write_text(json.dumps(info))
    (meta / "tasks.jsonl").write_text('{"task_index": 0, "task": "pick"}\n')
    (meta / "episodes.jsonl").write_text("".join(f'{{"episode_index": {episode}}}\n' for episode in range(3)))
    for episode in range(3):
        columns = {"timestamp": pa.array([0, 0.1], pa.float32()), "episode_index": [episode] * 2, "task_index": [0, 0]}
        pq.write_table(pa.table(columns | extra), file_of(episode))


@pytest.mark.parametrize(
    ("name", "robot", "task"),
    [
        (
            "lerobot-v2/robot_sim.PickNPlace",
            "GR1ArmsOnly",
            "pick the squash from the counter and place it in the plate",
        ),
        ("lerobot-v3/v30_apple_storage", "reachy2", "place the apple in the plate"),
    ],
)
def test_the_public_data_sets_agree_with_pyarrow(public, name, robot, task):
    expected = pa.concat_tables(map(pq.read_table, sorted((public / name).glob("data/*/*.parquet"))))
    got = read(public / name)
    assert len(got.rows) == {"GR1ArmsOnly": 2096, "reachy2": 899}[robot]
    assert (got.losses, got.warnings, got.source.embodiment, set(got.topics)) == ("", "", robot, {"/frames"})
    states = np.stack(expected["observation.state"].to_numpy())
    assert np.array_equal(np.array([row["observation"]["state"] for row in got.rows], states.dtype), states)
    assert np.allclose(np.array(got.times) / 1e9, expected["timestamp"].to_numpy(), rtol=0, atol=1e-6)
    indexes = expected["episode_index"].to_pylist()
    starts = [(str(index), indexes.index(index)) for index in sorted(set(indexes))]
    assert [(episode, start) for episode, _, start in got.episodes] == starts
    assert got.episodes[0][1] == task


def test_frames_nest_print_short_and_leave_images_out():
    write(
        **{
            "observation.state": pa.array([[0.1, np.nan], [-np.inf, None]], pa.list_(pa.float32(), 2)),
            "observation.image": [{"bytes": b"\x89PNG", "path": "a"}] * 2,
            "grid": [[[1], [2, 3], []], None],
            "pose": [{"x": 1.5, "frame": 'a"b'}] * 2,
            "next.done": [[False], [True]],
        }
    )
    got = read()
    assert got.column("observation")[:2] == [{"state": [0.1, None]}, {"state": [-sys.float_info.max, None]}]
    assert got.column("grid")[:2] == [[[1], [2, 3], []], None]
    assert (got.rows[1]["next"], got.rows[1]["pose"]) == ({"done": True}, {"x": 1.5, "frame": 'a"b'})
    assert got.times == [0, 100_000_000] * 3
    assert got.episodes == [("0", "pick", 0), ("1", "pick", 2), ("2", "pick", 4)]
    assert "observation.image" in got.warnings and not got.losses
    assert json.loads(got.channels["/frames"].metadata[BOOKKEEPING_KEY]) == ["timestamp", "episode_index"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "is missing"), (b"", "cannot"), (b"PAR1cut", "cannot"), (b"version https://git-lfs.x", "git lfs pull")],
)
def test_one_bad_file_is_a_loss_and_the_rest_is_read(content, cause):
    write()
    file_of(0).unlink()
    if content is not None:
        file_of(0).write_bytes(content)
    got = read()
    assert got.column("episode_index") == [1, 1, 2, 2]
    assert "episode_000000.parquet" in got.losses and cause in got.losses


def test_a_frame_without_a_time_is_a_loss():
    write(timestamp=[0.5, float("nan")])
    got = read()
    assert got.times == [500_000_000] * 3 and "1 of its 2 rows" in got.losses


def test_a_data_set_of_pointers_is_refused():
    write()
    for episode in range(3):
        file_of(episode).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        read()


def test_an_older_version_is_known_and_refused():
    write("v1.6")
    assert lerobot.is_lerobot(FOLDER) and not lerobot.is_lerobot(FOLDER / "data")
    with pytest.raises(InputError, match=r"v1\.6"):
        read()


def test_no_heavy_library_loads_until_a_data_set_is_opened():
    modules = "from backtrail.recordings import lerobot, reported, tables, times"
    code = f"import sys; {modules}; print({{'pyarrow', 'numpy', 'dateutil'}} & set(sys.modules))"
    source = Path(lerobot.__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=source, text=True) == "set()\n"
