"""A little of all that users store, made by the commands, and what the commands then say of it."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import backtrail

_AGENT = Path(__file__).parents[2] / "dist/backtrail-agent"
_ANY_PORT = "127.0.0.1:0"
_SETTINGS = """
[hub]
address = "{address}"
token = {{ file = "hub.token" }}

[uploads]
to = "hub"
max_bytes_per_day = "10MB"

[retention]
max_disk = "1GB"
"""
_AGENT_CONFIG = 'robot_id = "arm-1"\ntenant_id = "demo"\n\n[clip]\nafter = "0s"\n'


def run(*arguments: object) -> str:
    """In the current folder, as every path here is."""
    command = [sys.executable, "-m", "backtrail", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def make() -> None:
    """`robot` and `hub` are workspaces, `agent` one that no store has picked up; users pass `files` on."""
    Path("files").mkdir()
    _make_agent()
    shutil.copytree("agent", "robot")
    _make_robot()
    _make_hub()
    # Recordings and exports are the user's own, and the store must do without them.
    for bulky in ("lerobot", "parquet", "history", "*.mcap", "*.html", "robots/*/runs"):
        for path in Path("robot/demo").glob(bulky):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    suites = sorted(Path("robot/jobs").glob("*/suite.zip"), key=lambda path: path.stat().st_size)[1:]
    for path in (*Path("robot/jobs").glob("*/*.mcap"), *suites, Path("robot/hub.token")):
        path.unlink()


def questions() -> Iterator[list[str]]:
    for workspace in ("robot", "hub", "agent"):
        yield ["list", "--workspace", workspace]
    yield ["token", "list", "--workspace", "hub"]
    yield ["baseline", "--workspace", "robot"]
    yield ["jobs", "--workspace", "robot"]
    for kind in ("scan", "gate"):
        yield [kind, "--show", "--workspace", "robot"]


def answers() -> list[dict[str, Any]]:
    return [
        {"arguments": asked, "lines": [json.loads(line) for line in run(*asked, "--json").splitlines()]}
        for asked in questions()
    ]


@contextmanager
def _running(command: list[Any], label: str) -> Iterator[str]:
    """Yields what follows `label` in its output."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        try:
            yield next(line.split()[1] for line in child.stdout if line.startswith(label))
        finally:
            child.terminate()
            child.communicate()


def _make_agent() -> None:
    Path("files/arm.toml").write_text(_AGENT_CONFIG, encoding="utf-8")
    command = [_AGENT, "run", "--workspace", "agent", "--config", "files/arm.toml", "--http", _ANY_PORT]
    with _running(command, "http: ") as address, backtrail.DecisionLog(f"http://{address}") as log:
        context = log.register_context("pick-2.3", "sha256:9f2c", "arm", "pick-can")
        ids = [log.log_step("episode-1", step, context, 180, action=[step / 50, -0.4]) for step in range(50)]
        log.report("collision", decision_id=ids[30], note="hit the shelf")
        log.flush()


def _make_robot() -> None:
    here = ("--workspace", "robot")
    run("demo", *here)
    run("demo", "--replay", *here)
    (kept,) = backtrail.list_incidents(robot="arm-1", workspace="robot")
    run("note", kept.id, "the shelf had been moved", "--author", "demo", *here)
    run("disk", "--pin", kept.id, *here)
    run("bundle", kept.id, "--out", "files/bundle.zip", *here)
    run("calibrate", "--embodiment", "amr", "--out", "files/amr.calibration", "--plot", "robot/demo/plot.html", *here)
    (amr,) = (
        each for each in map(json.loads, run("baseline", "--json", *here).splitlines()) if each["robot_type"] == "amr"
    )
    run("baseline", amr["summary"]["id"], "--out", "files/amr.baseline", *here)
    run("value", "--distill", "--embodiment", "carrier", "--rollouts", 2000, *here)
    Path("robot/demo/collision.zip").unlink()


def _make_hub() -> None:
    token = run("token", "create", "--role", "robot", "--tenant", "demo", "--workspace", "hub")
    Path("robot/hub.token").write_text(token, encoding="utf-8")
    doors = [word for door in ("--grpc", "--http", "--foxglove") for word in (door, _ANY_PORT)]
    with _running([sys.executable, "-m", "backtrail", "hub", "--workspace", "hub", *doors], "grpc: ") as address:
        with Path("robot/backtrail.toml").open("a", encoding="utf-8") as settings:
            settings.write(_SETTINGS.format(address=address))
        run("sync", "--workspace", "robot")
