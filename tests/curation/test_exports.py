"""What an export holds, read back by pyarrow, PyAV and Backtrail's own reader."""

import io
import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import backtrail
from scenes import NAN, START_NS, Raw, config, in_order, messages_of, ros, stream, twist, write
from training import ALL_TRAIN, ROBOT, curated, episodes, meta, picture, raw_image, shift, shown_time, video

ACTION = '[robot_type.action]\ntopic = "/cmd"\nfields = ["linear.x", "angular.z"]\n'


def seconds(episode):
    return (episode["source.time_ns"] - START_NS) / 1e9


def check_pictures(number, episode, **where):
    sent = np.floor((seconds(episode) - 0.05) * 2) / 2 + 0.05
    assert [shown_time(each) for each in video(number, **where)] == pytest.approx(sent, abs=0.2)


def test_with_no_declaration_frames_hold_the_action_the_signals_and_the_camera_as_last_known():
    curated()
    result = backtrail.export(out="out")
    assert [each.name for each in result.features] == [
        *("action", "observation.state", "decision.goal", "observation.images.camera")
    ]
    success, failure = episodes()
    assert seconds(success) == pytest.approx(np.arange(20, 51) / 10)
    assert seconds(failure) == pytest.approx(np.arange(60, 111) / 10)
    for number, episode in enumerate((success, failure)):
        time = seconds(episode)
        assert episode["action"][:, [0, 5]] == pytest.approx(np.stack([time, -time], axis=1))
        assert episode["observation.state"] == pytest.approx(np.floor((time - 0.03) * 4) / 4 + 0.03)
        assert episode["timestamp"] == pytest.approx(np.arange(len(time)) / 10)
        check_pictures(number, episode)
    assert seconds(failure)[failure["label.decision"]].tolist() == [8]
    assert (set(failure["label.kind"]), failure["label.failure"].all()) == ({"collision"}, True)
    assert (np.flatnonzero(success["next.success"]).tolist(), failure["next.success"].any()) == ([30], False)
    actions, stats = np.concatenate([success["action"], failure["action"]]), meta("stats")
    for name, figure in {"mean": np.mean, "std": np.std, "min": np.min, "max": np.max, "q50": np.median}.items():
        assert stats["action"][name] == pytest.approx(figure(actions, axis=0))
    assert stats["observation.images.camera"]["mean"][2][0] == pytest.approx([100 / 255], abs=0.01)


def test_importing_an_export_again_gives_the_same_values_and_pictures():
    curated()
    backtrail.export(out="out")
    rules = '[[decisions]]\ntopic = "/frames"\n[robot_type.success]\ntopic = "/frames"\nwhen = "next.done"\n'
    backtrail.attribute("out/train", config=config(rules, "again.toml"), workspace="second")
    backtrail.curate("slice.toml", workspace="second")
    again = backtrail.export(out="again", workspace="second")
    assert list(again.features[0].names) == meta("info")["features"]["action"]["names"]
    by_length = {len(each["index"]): (number, each) for number, each in enumerate(episodes("again/train"))}
    for first in episodes():
        number, second = by_length[len(first["index"])]
        for name in ("action", "observation.state", "timestamp"):
            assert second[name].tolist() == first[name].tolist()
        check_pictures(number, first, folder="again/train")

    found = backtrail.attribute("out/train", at="1s", episode="1", config="again.toml", workspace="third")
    backtrail.clip(found.incidents[0].id, "clip.mcap", workspace="third")
    rows = [json.loads(message.data) for _, channel, message in messages_of("clip.mcap") if channel.topic == "/frames"]
    assert np.float32([row["action"] for row in rows]).tolist() == episodes()[1]["action"].tolist()


@pytest.mark.peer
@pytest.mark.skipif("BACKTRAIL_LEROBOT" not in os.environ, reason="set BACKTRAIL_LEROBOT to a Python that has LeRobot")
def test_lerobots_own_loader_returns_the_right_actions_and_pictures():
    curated()
    backtrail.export(out="out")
    script = Path(__file__).parents[1] / "lerobot_loader.py"
    subprocess.run([os.environ["BACKTRAIL_LEROBOT"], "-I", script, "out/train", "loaded.npz"], check=True)
    loaded, time = np.load("loaded.npz"), np.r_[20:51, 60:111] / 10
    assert loaded["actions"][:, 0, [0, 5]] == pytest.approx(np.stack([time, -time], axis=1))
    assert loaded["actions"][:, 1, 0] == pytest.approx(np.where(np.isin(time, (5, 11)), time, time + 0.1))
    sent = np.floor((time - 0.05) * 2) / 2 + 0.05
    assert [shown_time(each) for each in loaded["pictures"]] == pytest.approx(sent, abs=0.2)
    assert loaded["kinds"].tolist() == ["task_success"] * 31 + ["collision"] * 51
    assert set(loaded["tasks"]) == {"unnamed task"}


def test_a_declaration_sets_the_rate_the_features_and_the_normalisation():
    declared = f"""
    [robot_type]
    fps = 3
    cameras = [{{ name = "front", topic = "/camera" }}]
    features = [{{ topic = "/state" }}, {{ topic = "/cmd", fields = ["angular.z"] }}]
    {ACTION}
    low = [0, -20]
    high = [10, 0]
    normalize = true
    """
    curated()
    # Declared after the run, as people do.
    config(ROBOT + declared)
    result = backtrail.export(out="out")
    failure = episodes()[1]
    assert seconds(failure) == pytest.approx(6 + np.arange(16) / 3)
    sent = np.floor(seconds(failure) * 10 + 1e-6) / 10
    assert failure["action"] == pytest.approx(np.stack([sent / 5 - 1, 1 - sent / 10], axis=1), abs=1e-6)
    action = result.features[0]
    assert failure["action"][:, 1] * action.scale[1] + action.offset[1] == pytest.approx(-sent)
    assert meta("info")["features"]["observation.state"]["names"] == ["/state.sent", "/cmd.angular.z"]
    check_pictures(1, failure, name="observation.images.front")
    assert list(result.warnings) == ["In 1 of 2 episodes, `action` leaves its `low` and `high`. It is not clipped."]


def test_a_value_older_than_its_limit_leaves_the_pair_out_and_with_no_limit_warns():
    scene = [each for each in shift(None) if not (each[1] == "/state" and 7 < each[0] < 10)]
    failure = curated(scene).pairs[1]
    assert "/state is silent for over 2 s" in backtrail.export(out="held").warnings[0]
    config(ROBOT + '[[robot_type.features]]\ntopic = "/state"\nmax_age = "1s"\n')
    result = backtrail.export(out="out")
    assert [(each.id, "max_age" in each.reason) for each in result.left_out] == [(failure.id, True)]
    assert len(episodes()) == 1


def test_joints_are_matched_by_name_and_a_long_action_is_whole():
    def joints(time):
        names = ["elbow", "wrist"][:: 1 if round(time * 10) % 2 else -1]
        return ros("sensor_msgs/JointState", name=names, position=[time if n == "elbow" else NAN for n in names])

    scene = shift(None) + stream("/joints", joints, 0, 12)
    scene += stream("/policy", lambda time: {"chunk": [time + n for n in range(300)]}, 0, 12)
    declared = '[robot_type]\naction = {topic = "/policy", fields = "chunk"}\nfeatures = {topic = "/joints"}\n'
    curated(scene, declared)
    result = backtrail.export(out="out")
    success, names = episodes()[0], list(result.features[1].names)
    assert success["action"][:, 299] == pytest.approx(seconds(success) + 299)
    assert success["observation.state"][:, names.index("position[elbow]")] == pytest.approx(seconds(success))
    assert "`observation.state` has NaN" in result.warnings[0]


def packed(kind):
    def camera(time):
        Image.fromarray(picture(time)).save(file := io.BytesIO(), kind, quality=98, subsampling=0)
        return ros("sensor_msgs/CompressedImage", format=kind, data=list(file.getvalue()))

    return camera


def h264():
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 32, 24, "yuv420p", Fraction(1, 2)
    encoder.options = {"tune": "zerolatency", "g": "3", "crf": "5"}

    def camera(time):
        frame = av.VideoFrame.from_ndarray(picture(time), format="rgb24")
        frame.pts = int(time * 2)
        (packet,) = encoder.encode(frame)
        # The recording begins between two keyframes.
        return ros("sensor_msgs/CompressedImage", format="h264", data=list(bytes(packet))) if time > 0.5 else None

    return camera


@pytest.mark.parametrize(
    "camera",
    [
        lambda: lambda time: raw_image(picture(time)[..., ::-1], "bgr8", 5),
        lambda: packed("jpeg"),
        lambda: packed("png"),
        h264,
    ],
    ids=["padded bgr8", "jpeg", "png", "h264"],
)
def test_each_kind_of_camera_message_gives_the_same_pictures(camera):
    curated([each for each in shift(camera()) if each[2] is not None])
    backtrail.export(out="out")
    for number, episode in enumerate(episodes()):
        check_pictures(number, episode)
    assert len(episodes()) == 2


def test_depth_is_left_out_and_a_damaged_picture_costs_only_its_pair():
    def camera(time):
        return Raw(b"\0\1\0\0", *raw_image(picture(0))[1:]) if time == 3.05 else raw_image(picture(time))

    depth = stream("/a_depth", raw_image(np.zeros((4, 4, 2), np.uint8), "16UC1"), 0, 12, hz=1)
    success, _ = curated(shift(camera) + depth).pairs
    result = backtrail.export(out="out")
    assert "/a_depth are 16UC1" in result.warnings[0]
    assert [(each.id, "/camera cannot be read" in each.reason) for each in result.left_out] == [(success.id, True)]
    (failure,) = episodes()
    check_pictures(0, failure)


def test_parquet_has_full_precision_labels_and_jpegs_and_keeps_the_splits_apart():
    curated(spec="split.eval = 1")
    backtrail.export(out="out", format="parquet")
    assert sorted(each.name for each in Path("out").iterdir()) == ["eval.parquet", "export.json", "slice.json"]
    row = pq.read_table("out/eval.parquet").to_pylist()[-2]
    assert (row["action"][0], row["label.topic"], row["label.basis"]) == (10.9, "/goal", "decision_id")
    pixels = np.asarray(Image.open(io.BytesIO(row["observation.images.camera"])))
    assert shown_time(pixels) == pytest.approx(10.55, abs=0.2)


def test_a_table_is_exported_with_its_empty_cells_held():
    rows = [f"{n / 10},{n},{'' if n % 2 else n},{int(n == 30)}" for n in range(40)]
    Path("arm.csv").write_text("\n".join(["time,Motor (A),angle,hit", *rows]))
    streams = '[[decisions]]\ntopic = "/arm"\nfields = ["Motor (A)"]\n[[signals]]\ntopic = "/arm"\nfields = ["angle"]\n'
    rule = '[[outcomes]]\ntopic = "/arm"\noutcome_kind = "collision"\nwhen = "hit"\n'
    (incident,) = backtrail.attribute("arm.csv", config=config(streams + rule)).incidents
    backtrail.review(incident.id, topic="/arm", at="-0.5s")
    backtrail.curate(config(ALL_TRAIN, "slice.toml"))
    backtrail.export(out="out")
    (episode,) = episodes()
    assert episode["action"].tolist() == list(range(5, 31))
    assert episode["observation.state"].tolist() == [n - n % 2 for n in range(5, 31)]


@pytest.mark.parametrize("name", ["lerobot-v2/robot_sim.PickNPlace", "lerobot-v3/v30_apple_storage"])
def test_a_public_data_set_keeps_every_value_and_its_missing_videos_are_named(public, name):
    backtrail.attribute(public / name, config=config('[robot_type.success]\ntopic = "/frames"\nwhen = "index >= 0"'))
    made = backtrail.curate(config(ALL_TRAIN, "slice.toml"))
    with pytest.raises(backtrail.InputError, match=r"(?s)videos/.*\.mp4 is not there.*--no-video"):
        backtrail.export(out="out")
    backtrail.export(out="out", video=False)
    source = episodes(public / name)
    assert len(made.pairs) == len(source)
    for pair, episode in zip(made.pairs, episodes(), strict=True):
        for feature in ("action", "observation.state"):
            assert episode[feature].tolist() == source[int(pair.origin.episode)][feature].tolist()


@pytest.mark.parametrize("later_s", [300, -300], ids=["far apart", "clock jumps back"])
def test_each_pair_is_read_from_its_own_part_of_a_long_recording(later_s):
    first = in_order([*shift(None), (0, "/limit", {"speed": 7}), (11.5, "/result", {"goal": 0, "ok": True})])
    filler = stream("/filler", {}, 12, later_s, hz=1)
    second = [
        (time + later_s, topic, twist(99) if topic == "/cmd" else body) for time, topic, body in in_order(shift(None))
    ]
    second = [
        (t, topic, {**b, "id": b["id"] + 2} if "id" in b else {**b, "goal": b["goal"] + 2} if "ok" in b else b)
        for t, topic, b in second
    ]
    declared = '[[robot_type.features]]\ntopic = "/limit"\n' * (later_s > 0)
    backtrail.attribute(write(first + filler + second, sort=False, chunk_size=500), config=config(ROBOT + declared))
    backtrail.curate(config(ALL_TRAIN, "slice.toml"))
    backtrail.export(out="out")
    assert sorted(each["action"][-1, 0] for each in episodes()) == [5, 11, 99, 99]
    assert later_s < 0 or {value for each in episodes() for value in each["observation.state"]} == {7}


def test_a_first_source_whose_action_comes_late_does_not_settle_another_action():
    late = [each for each in shift(None) if each[1] != "/cmd"] + stream("/cmd", twist(), 30, 60)
    runs = [write(late, "late.mcap", start_ns=START_NS - 10**12), write(shift(None))]
    backtrail.attribute(runs, config=config(ROBOT))
    backtrail.curate(config(ALL_TRAIN, "slice.toml"))
    result = backtrail.export(out="out")
    assert (list(result.features[0].topics), len(result.episodes), len(result.left_out)) == (["/cmd"], 2, 2)


def test_an_outdated_slice_is_refused_unless_allowed():
    made = curated(shift(None))
    backtrail.review(made.pairs[1].id, exclude=True)
    with pytest.raises(backtrail.UsageError, match=rf"(?s)outdated.*{made.pairs[1].id}.*excluded"):
        backtrail.export(made.id[:6], out="out")
    result = backtrail.export(made.id[:6], out="out", allow_outdated=True)
    assert (len(result.episodes), result.warnings[0][:9]) == (2, "Outdated:")


def test_each_missing_source_is_named_and_a_clip_stands_in_for_its_recording():
    for number, name in enumerate("abc"):
        backtrail.attribute(
            write(shift(None), f"{name}.mcap", start_ns=START_NS + number * 10**12), config=config(ROBOT)
        )
    made = backtrail.curate(config(ALL_TRAIN, "slice.toml"))
    backtrail.clip(made.pairs[-1].id, "kept.mcap")
    Path("a.mcap").unlink()
    write(stream("/cmd", twist(), 0, 1), "b.mcap")
    Path("c.mcap").unlink()
    before = set(Path().iterdir())
    with pytest.raises(backtrail.InputError, match=r"(?s)a\.mcap is not there.*2 pairs.*b\.mcap has changed"):
        backtrail.export(out="out")
    assert set(Path().iterdir()) == before
    result = backtrail.export(out="out", skip_missing=True)
    assert ([Path(each.source).name for each in result.episodes], len(result.left_out)) == (["kept.mcap"] * 2, 4)
    assert episodes()[1]["action"][:, 0] == pytest.approx(np.arange(60, 111) / 10)
    Path("kept.mcap").unlink()
    with pytest.raises(backtrail.InputError, match=r"Nothing was written\. The slice has no other pairs\.$"):
        backtrail.export(out="none", skip_missing=True)


def test_an_interrupted_export_leaves_nothing_and_an_existing_folder_is_never_replaced():
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    curated()
    before = set(Path().iterdir())
    with pytest.raises(KeyboardInterrupt):
        backtrail.export(out="out", progress=interrupt)
    with pytest.raises(backtrail.UsageError, match="replaces nothing"):
        backtrail.export(out=".backtrail")
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        (ACTION.replace("linear.x", "linaer.x"), "did you mean `linear.x`"),
        (ACTION + "low = [0, 0, 0]\nhigh = [1, 1, 1]", "have 3 numbers, and /cmd gives 2"),
        ('[[robot_type.features]]\ntopic = "/state"\nname = "index"', "has its own `index`"),
        ('[[robot_type.cameras]]\ntopic = "/camrea"\nname = "front"', "/camrea had sent no picture"),
    ],
)
def test_a_declaration_that_does_not_fit_says_why(declared, said):
    curated(shift(None), declared)
    with pytest.raises(backtrail.BacktrailError, match=said):
        backtrail.export(out="out")
    assert not Path("out").exists()


def test_without_pyav_video_names_its_extra_and_numbers_are_still_exported(monkeypatch):
    curated()
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(backtrail.UsageError, match=r"`video` extra.*pip install"):
        backtrail.export(out="out")
    assert len(backtrail.export(out="out", video=False).episodes) == 2
