"""`view`, as a user runs it."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import backtrail
from backtrail.cli import main
from backtrail.viewers.rerun import window
from rerun_scenes import ARM, Saved, arm_scene, drawn
from served import attributed, eventually, serving


@pytest.fixture
def no_display(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


def test_a_saved_file_verifies_and_leaves_nothing_else_behind(capsys, monkeypatch):
    (incident,) = attributed(10)
    assert main(["view", incident.id[:6], "--save", "stop.rrd"]) == 0
    assert "Wrote stop.rrd: E-stop on /estop" in capsys.readouterr().out
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("RUST_LOG", "re_analytics=debug")
    verify = [*window.launcher(), "rrd", "verify", "stop.rrd"]
    done = subprocess.run(verify, env=window.environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Analytics disabled" in done.stderr
    assert ("TimeSeries", "/cmd  linear.x") in [(kind, name[:14]) for kind, name in Saved("stop.rrd").first_screen()]
    assert sorted(path.name for path in Path().iterdir()) == [".backtrail", "runs", "stop.rrd"]
    assert backtrail.show(incident.id) == incident


def test_a_sidecars_incident_comes_with_its_latest_note():
    (incident,) = attributed(10)
    with serving(allowed_folders=[Path("runs").absolute()]) as (server, client):
        client.download_clip(incident.id, "early.mcap")
        client.note(incident.id, "the floor was wet")
        assert main(["view", incident.id, "--server", str(server.grpc_address), "--save", "far.rrd"]) == 0
    saved = Saved("far.rrd")
    assert "the floor was wet" in saved.text()
    assert saved.series("/charts/cmd/linear.x")[-1][1] == 0.9


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--save", "absent/a.rrd"], "is no folder"),
        (["--save", "runs/run.mcap"], "ends in .rrd"),
        (["--save", "a.rrd", "--recording", "moved.mcap"], "is not there"),
        (["--workspace", ".backtrail"], "--save incident.rrd --workspace .backtrail"),
    ],
)
def test_what_cannot_work_is_refused(arguments, said, capsys, no_display):
    (incident,) = attributed(10)
    assert main(["view", incident.id, *arguments]) == 2
    assert said in " ".join(capsys.readouterr().err.split())
    assert not Path("a.rrd").exists()


def test_the_demo_without_a_display_says_how_to_save(capsys, no_display):
    assert main(["demo", "--view"]) == 2
    printed = capsys.readouterr()
    assert "4 incidents" in printed.out
    collision = backtrail.list_incidents(recording="warehouse.mcap")[0]
    assert f"backtrail view {collision.id[:10]} --save" in " ".join(printed.err.split())


def test_a_missing_extra_gets_the_line_that_installs_it(monkeypatch, capsys):
    monkeypatch.setattr("backtrail.model.extras.find_spec", lambda module: None if module == "rerun" else module)
    assert main(["view", "3fa9"]) == 2
    package = capsys.readouterr().err.partition("install '")[2].partition("'")[0]
    assert package.startswith("rerun-sdk")
    assert f'"{package}"' in (Path(__file__).parents[3] / "pyproject.toml").read_text()


def test_the_real_viewer_opens_paused_at_the_outcome_with_no_complaint(monkeypatch):
    if not list(Path("/usr/share/vulkan/icd.d").glob("*.json")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs a Vulkan driver, such as mesa-vulkan-drivers")
    drawn(arm_scene(), ARM)
    home = Path("home").absolute()
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    with window.opened(Path("out.rrd").absolute(), "--headless", "--window-size", "800x450") as (process, viewer):

        def screenshot():
            # Without a GPU, a frame may take longer than Rerun's client waits, and the next request may be dropped.
            with suppress(TimeoutError, ConnectionError):
                return viewer.take_screenshot()

        assert eventually(screenshot).startswith(b"\x89PNG")
        state = eventually(lambda: (now := viewer.get_state()).recordings[0].current_time == 0 and now)
        assert state.recordings[0].current_timeline == "since_outcome"
        assert not [report for view in state.views for report in view.reports]
        (child,) = psutil.Process(process.pid).children()
        assert {each.laddr.ip for each in child.net_connections()} == {"127.0.0.1"}
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
