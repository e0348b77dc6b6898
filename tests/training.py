"""Recordings of a robot with a camera, whose every value says when it was sent; and exports read back."""

import json
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq

import backtrail
from backtrail.model.v1 import curation_pb2 as pb
from scenes import config, ros, stream, twist, write

ALL_TRAIN = "split.eval = 0\n"
ROBOT = """
robot_id = "amr-07"
embodiment = "amr"
[[decisions]]
topic = "/goal"
id = "id"
[[decisions]]
topic = "/cmd"
inputs = ["/goal"]
[[signals]]
topic = "/state"
[[outcomes]]
topic = "/result"
outcome_kind = "collision"
when = "not ok"
fire = "each"
decision_id = "goal"
window = "2s"
[[outcomes]]
topic = "/result"
outcome_kind = "task_success"
when = "ok"
fire = "each"
decision_id = "goal"
window = "2s"
"""


def picture(time):
    """Its left half is as red as the time is late, and its right half is blue."""
    pixels = np.zeros((24, 32, 3), np.uint8)
    pixels[:, :16, 0], pixels[:, 16:, 2] = round(time * 20) % 256, 200
    return pixels


def shown_time(pixels):
    assert abs(pixels[4:-4, 20:-2].mean(axis=(0, 1)) - (0, 0, 200)).max() < 8
    return pixels[4:-4, 2:12, 0].mean() / 20


def raw_image(pixels, encoding="rgb8", padding=0):
    rows = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (0, padding)))
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
    return ros("sensor_msgs/Image", encoding=encoding, data=rows.ravel().tolist(), **size)


def shift(camera=lambda time: raw_image(picture(time))):
    """Goal 1 is set at 2 s and reached at 5 s. Goal 2 is set at 8 s, and ends in a collision at 11 s."""
    return [
        *stream("/cmd", lambda time: twist(time, -time), 0, 12),
        *stream("/state", lambda time: {"sent": time}, 0.03, 12, hz=4),
        *(stream("/camera", camera, 0.05, 12, hz=2) if camera else []),
        *((time, "/goal", {"id": number}) for number, time in ((1, 2), (2, 8))),
        *((time, "/result", {"goal": number, "ok": number == 1}) for number, time in ((1, 5), (2, 11))),
    ]


def curated(scene=None, declared="", spec=ALL_TRAIN, path="run.mcap"):
    backtrail.attribute(write(shift() if scene is None else scene, path), config=config(ROBOT + declared))
    return backtrail.curate(config(spec, "slice.toml"))


def omissions(made):
    return {each.id: pb.Omission.Name(each.omission).removeprefix("OMISSION_").lower() for each in made.left_out}


def episodes(folder="out/train"):
    """Each one's columns, by pyarrow alone."""
    table = pq.read_table(Path(folder) / "data")
    rows = table.to_pydict()
    numbers = np.array(rows["episode_index"])
    return [{name: np.array(values)[numbers == n] for name, values in rows.items()} for n in sorted(set(numbers))]


def video(episode, name="observation.images.camera", folder="out/train"):
    with av.open(f"{folder}/videos/{name}/chunk-000/file-{episode:03d}.mp4") as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def meta(name, folder="out/train"):
    return json.loads((Path(folder) / "meta" / f"{name}.json").read_text())
