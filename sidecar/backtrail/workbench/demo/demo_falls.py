"""The robots of `demo --replay`, set up in a workspace, and the recordings that they make there."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import NamedTuple

from backtrail.model.demo import TENANT
from backtrail.model.errors import UsageError
from backtrail.model.settings import FILE_NAME
from backtrail.model.toml_lines import tomllib
from backtrail.model.typed_text import read_settings
from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, CONFIG, episode, record
from backtrail.replay.robot import load
from backtrail.store import Store
from backtrail.workbench.adapters import adapters_of
from backtrail.workbench.demo.demonstrating import FOLDER, writing

RUNS = "runs"
_GOOD_RUNS, _GOOD_S, _FALL_S = 2, 30, 8


class Fall(NamedTuple):
    what: str
    changes: list[Change]


FALLS = {
    "carrier": [
        Fall("its pitch estimate jumps", [Change(target="/attitude.pitch", add=0.4, after_s=4)]),
        Fall(
            "its torques run late, and then the gyro has a harmless spike",
            [
                Change(target="delay", set=0.12, after_s=4),
                Change(target="/gyro.yaw_rate", add=4, after_s=4.3, for_s=0.04),
            ],
        ),
        Fall(
            "its gyro freezes, with a load of 1 kg that the model does not know of",
            [Change(target="/gyro", hold=True, after_s=4), Change(target="payload", set=1)],
        ),
    ],
    "trotter": [
        Fall("its servos are turned down", [Change(target="stiffness", set=8, after_s=4)]),
        Fall(
            "its speed estimate is off, after a harmless jump of the command",
            [
                Change(target="/velocity.left", add=0.9, after_s=4),
                Change(target="/command.turn", add=2, after_s=3.8, for_s=0.1),
            ],
        ),
        Fall("it is shoved", [Change(target="push.y", add=80, after_s=4, for_s=0.2)]),
    ],
}


def set_up(home: Path) -> dict[str, Path]:
    """Copies each robot's folder into the workspace, and names it in backtrail.toml."""
    Store.open(home, create=True).close()
    folders = {name: home / FOLDER / "robots" / name for name in BUILT_IN}
    listed = ", ".join(f'"{(folder / ADAPTER).relative_to(home).as_posix()}"' for folder in folders.values())
    with writing(home / FOLDER):
        for name, folder in folders.items():
            (folder / RUNS).mkdir(parents=True, exist_ok=True)
            for bundled in filter(Path.is_file, BUILT_IN[name].iterdir()):
                shutil.copyfile(bundled, folder / bundled.name)
            config = (folder / CONFIG).read_text(encoding="utf-8")
            tenant = f'\ntenant_id = "{TENANT}"\nrobot_id'
            (folder / CONFIG).write_text(config.replace("\nrobot_id", tenant, 1), encoding="utf-8")
    named, settings = adapters_of(home), home / FILE_NAME
    if not all(name in named and named[name].path.samefile(folders[name] / ADAPTER) for name in folders):
        text = read_settings(settings) if settings.exists() else ""
        if "replay" in tomllib.loads(text):
            raise UsageError(
                f"{settings} has a [replay] section of its own, which the demo does not edit. "
                f"Give another --workspace, or add these to its adapters: {listed}"
            )
        # Appended in place, since the file may hold secrets, and its mode must stay.
        with writing(home), settings.open("a", encoding="utf-8") as file:
            file.write(("\n" if text else "") + f"[replay]\nadapters = [{listed}]\n")
    return folders


def record_runs(name: str, folder: Path) -> None:
    robot, first_seed = load(folder / ADAPTER), 10 * list(BUILT_IN).index(name)
    for number in range(_GOOD_RUNS):
        record(folder / RUNS / f"good-{number + 1}.mcap", robot, episode(robot, first_seed + number, _GOOD_S))
    for number, fall in enumerate(FALLS[name]):
        script = episode(robot, first_seed + _GOOD_RUNS + number, _FALL_S)
        record(folder / RUNS / fall_file(number), robot, script, fall.changes, bodies=True)


def fall_file(number: int) -> str:
    return f"fall-{number + 1}.mcap"
