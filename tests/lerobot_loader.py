"""Run by a Python that has LeRobot: `lerobot_loader.py DATA_SET OUT.npz` saves what its loader returns."""

import os
import sys

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_CACHE"] = f"{sys.argv[2]}.cache"

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

data_set = LeRobotDataset("local/export", root=sys.argv[1], delta_timestamps={"action": [0, 0.1]}, video_backend="pyav")
frames = [data_set[index] for index in range(len(data_set))]
(camera,) = data_set.meta.camera_keys
np.savez(
    sys.argv[2],
    actions=[frame["action"].numpy() for frame in frames],
    pictures=[frame[camera].permute(1, 2, 0).numpy() * 255 for frame in frames],
    kinds=[frame["label.kind"] for frame in frames],
    tasks=[frame["task"] for frame in frames],
)
