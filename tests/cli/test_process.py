"""What only a real process shows: pipes, terminals and imports."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import backtrail
from scenes import STOP, config, rule, series, stop_scene, twist, write

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(backtrail.__file__).parents[1])}


def python(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, *arguments], env=ENVIRONMENT, text=True, check=False, **streams)


def test_two_processes_give_the_same_bytes_and_change_no_input():
    inputs = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (config(STOP), write(stop_scene(10)))}
    first, second = (python("-m", "backtrail", "attribute", "run.mcap", "--json", "--workspace", w) for w in "ab")
    assert (first.returncode, first.stdout.count("\n"), first.stdout) == (0, 1, second.stdout)
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in inputs} == inputs


def test_a_reader_that_stops_early_causes_no_traceback():
    config(rule())
    write(series("/a", [twist()] * 500))
    reading, writing = os.pipe()
    os.close(reading)
    done = python("-m", "backtrail", "attribute", "run.mcap", "--json", "--no-store", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_file_name_that_is_not_utf8_is_read():
    config(STOP)
    done = python("-m", "backtrail", "attribute", write(stop_scene(10), os.fsdecode(b"caf\xe9.mcap")))
    assert (done.returncode, done.stderr) == (0, "")


def test_piped_json_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "PYTHONIOENCODING", "ascii")
    config('robot_id = "Zo\\u00eb"\n' + STOP)
    done = python("-m", "backtrail", "attribute", write(stop_scene(10)), "--json", "--no-store", encoding="utf-8")
    assert json.loads(done.stdout)["identity"]["robot_id"] == "Zoë"


def test_a_progress_bar_appears_on_a_terminal_and_nowhere_else():
    config(STOP)
    for name in "ab":
        write(stop_scene(10), f"{name}.mcap")
    # With no quiet time, any work counts as long.
    script = "from backtrail.cli import main, terminal; terminal._QUIET_S = -1; main(['doctor', '.'])"
    assert python("-c", script).stderr == ""
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    done = python("-c", script, stderr=terminal)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert ("Checking" in shown, "%|" in shown, "%|" in done.stdout) == (True, True, False)


def test_help_loads_no_heavy_library():
    loaded = python("-X", "importtime", "-m", "backtrail", "--help").stderr
    assert "backtrail.cli" in loaded
    assert [name for name in ("numpy", "sqlalchemy", "pyarrow", "protobuf", "rosbags") if name in loaded] == []


def test_every_command_and_every_public_name_is_there_from_python():
    assert set(backtrail.__all__) >= {"demo", "init", "doctor", "attribute", "list_incidents", "show", "clip"}
    public = [getattr(backtrail, name) for name in backtrail.__all__]
    assert all(item.__doc__ for item in public if type(item).__name__ == "function")
    assert python("-m", "backtrail", "--version").stdout == f"backtrail {backtrail.__version__}\n"
    with pytest.raises(AttributeError):
        _ = backtrail.attribut
