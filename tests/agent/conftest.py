import os
import subprocess

import pytest

from agent.rig import AGENT, Agent
from live.conftest import mock, open_bridge, sdk, serve, started  # noqa: F401
from scenes import config


@pytest.fixture(scope="session", autouse=True)
def built():
    if not AGENT.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {AGENT}, which packaging/build makes on Linux")


@pytest.fixture
def start(started):  # noqa: F811
    """Starts `backtrail-agent run` on a config's text, or with None on the robot.toml that is there."""

    def run(text, bridge=None, *flags, workspace=".backtrail", **options):
        if text is not None:
            config(text)
        source = ("--http", "127.0.0.1:0") if bridge is None else ("--bridge", getattr(bridge, "url", bridge))
        command = [AGENT, "run", "--workspace", workspace, *source, *flags]
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
        started.enter_context(child)
        started.callback(child.kill)
        return Agent(child, workspace)

    return run
