"""The light client, against a real hub."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import backtrail_guest
from backtrail_guest import Guest, GuestError
from backtrail_guest._link import Link, Unavailable
from scenes import ns, ros
from served import eventually
from tenants import GUEST_ROBOT, secret

SOURCE = Path(backtrail_guest.__file__).parents[1]


def test_it_installs_alone_and_the_readmes_example_works(hub):
    shutil.copytree(SOURCE, "source")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "alone"], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = [sys.executable, "-m", "pip", "--python", "alone/bin/python", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", "./source"], check=True, env=environment)
    installed = {path.name.split("-")[0] for path in Path("alone/lib").glob("*/site-packages/*.dist-info")}
    assert installed == {"backtrail_guest", "websockets"}

    example = (SOURCE / "README.md").read_text().split("```python")[1].split("```")[0]
    example = example.replace("wss://hub.example.com:8766", hub.url).replace("timeout_s=5", "timeout_s=60")
    Path("robot.toml").write_text(GUEST_ROBOT)
    script = f"token = {secret(hub.workspace, 'guest')!r}\n{example}"
    done = subprocess.run(["alone/bin/python", "-I", "-c", script], capture_output=True, text=True, check=False)
    summary, counts, receipt = done.stdout.splitlines() or [done.stderr]
    assert ("impact" in summary, counts.startswith("2 0 0 "), "'verified': True" in receipt) == (True, True, True)


def test_a_restart_of_the_hub_loses_and_doubles_nothing_and_channels_come_again(hub):
    text = '[[outcomes]]\ntopic = "/estop"\noutcome_kind = "e_stop"\n[clip]\nafter = "0s"'
    with Guest(hub.url, secret(hub.workspace, "guest"), "rover", text) as robot:
        robot.declare("/estop", "cdr", "std_msgs/msg/Bool")
        robot.send("/estop", ros("std_msgs/Bool", data=False).data, ns(0))
        robot.flush()

        def meanwhile():
            for second in range(1, 2501):
                robot.send("/estop", ros("std_msgs/Bool", data=second == 2000).data, ns(second / 100))

        hub.restart(meanwhile)
        robot.flush(60)
        (incident,) = robot.wait_for_incidents(timeout_s=60)
    assert int(incident["outcome"]["time_ns"]) == ns(20)
    assert (robot.accepted, robot.dropped_here, robot.dropped_by_hub) == (2501, 0, 0)
    assert robot.left["messages"] == 5_000_000 - 2501


def test_a_lost_acknowledgement_is_not_charged_twice(hub, monkeypatch):
    call, lost = Link.call, []

    def lossy(link, request):
        answer = call(link, request)
        if '"messages":[{' in request and not lost:
            lost.append(answer)
            raise Unavailable("lost")
        return answer

    monkeypatch.setattr(Link, "call", lossy)
    with Guest(hub.url, secret(hub.workspace, "guest"), "rover") as robot:
        robot.send("/a", {"x": np.float32(1), "y": np.arange(2), "z": float("nan")})
    assert (len(lost), robot.accepted, robot.left["messages"]) == (1, 1, 5_000_000 - 1)


def test_every_message_is_counted_once_as_taken_or_dropped(hub):
    with Guest(hub.url, secret(hub.workspace, "guest"), "rover", max_queue_bytes=1000) as robot:
        robot.send("/undeclared", b"\0")
        robot.report("")
        robot.report("takeover")
        robot.send("/camera", bytes(200_000))
        robot.flush()
        assert (robot.accepted, robot.dropped_here, robot.dropped_by_hub) == (1, 1, 2)
        hub.server.stop()
        eventually(lambda: "No hub answers" in " ".join(robot.problems))
        for number in range(100):
            robot.send("/a", {"x": number})
        assert 50 < robot.dropped_here < 101
        robot.close(timeout_s=0)
    assert (robot.accepted, robot.dropped_here, robot.dropped_by_hub) == (1, 101, 2)


def test_what_is_wrong_at_the_start_is_raised_with_its_cause(hub):
    token = secret(hub.workspace, "guest")
    cases = [
        ((hub.url, "btk_0", "rover"), "not known here"),
        ((hub.url, secret(hub.workspace, "admin"), "rover"), "role guest"),
        ((hub.url, "two words", "rover"), "no token"),
        ((hub.url, token, "rover", "robot_di = 1"), "robot_id"),
        ((hub.url.replace("ws:", "http:"), token, "rover"), "no hub's URL"),
        ((f"ws://{hub.server.http_address}", token, "rover"), "viewer port"),
    ]
    for arguments, words in cases:
        with pytest.raises(GuestError, match=words):
            Guest(*arguments)
