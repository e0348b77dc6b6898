"""Programs in real child processes, on recordings that Python's mcap and rosbags wrote."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import backtrail
from backtrail.cli import main
from backtrail.model.v1 import program_pb2 as contract
from scenes import STOP, config, cut_short, ns, odometry, presses, ros, stream, twist, write
from served import eventually

EXAMPLE = Path(__file__).parents[3] / "examples" / "programs"
HALVE = """
def node(topic, message, time_ns, gain=0.5):
    print("a log line, which is no answer")
    speed = message.twist.twist.linear.x
    return {"/cmd": {"linear": {"x": gain * speed}}}
"""


def declare(code=HALVE, more="", how='source = "node.py:node"', inputs='"/odom"'):
    Path(".backtrail").mkdir(exist_ok=True)
    Path(".backtrail/node.py").write_text(textwrap.dedent(code))
    table = f'[[programs]]\nname = "node"\n{how}\ninputs = [{inputs}]\noutputs = ["cmd"]\n{more}\n'
    Path(".backtrail/backtrail.toml").write_text(table)


def halved(end=10):
    """The speed is the time, and the command half of it, 3 ms later."""
    commands = stream("/cmd", lambda time: twist((time - 0.003) / 2), 0.003, end + 0.003)
    return stream("/odom", odometry, 0, end) + commands


def rerun(scene=None):
    return backtrail.replay_programs(write(scene or halved()), "node")


def test_an_unchanged_program_matches_and_is_deterministic_with_no_store():
    declare()
    run = rerun()
    assert (run.matches, run.inputs, run.agreed, run.not_compared) == (True, 100, 100, 0)
    assert run.repeatability == contract.REPEATABILITY_DETERMINISTIC
    assert "deterministic: two runs" in run.summary and "numbers within 1e-06" in run.summary
    assert sorted(path.name for path in Path(".backtrail").iterdir()) == ["backtrail.toml", "node.py"]


@pytest.mark.parametrize(
    ("change", "kind", "time", "field", "recorded", "produced"),
    [
        ("speed = min(speed, 4)", "VALUE", 4.103, "linear.x", "2.05", "2.0"),
        ("if speed == 6: return", "MISSING", 6.003, "", '{"linear": {"x": 3.0,', ""),
        ('if speed == 7: return [("/cmd", {"linear": {"x": 3.5}})] * 2', "EXTRA", 7, "", "", '{"linear"'),
    ],
)
def test_the_first_difference_is_shown_with_both_sides(change, kind, time, field, recorded, produced):
    declare(HALVE.replace("    return", f"    {change}\n    return"))
    run = rerun()
    found = run.first_difference
    assert not run.matches
    assert contract.OutputDifferenceKind.Name(found.kind).endswith(kind)
    assert (found.topic, found.time_ns, found.field) == ("/cmd", ns(time), field)
    assert found.recorded.startswith(recorded) and found.produced.startswith(produced)
    assert (bool(found.recorded), bool(found.produced)) == (bool(recorded), bool(produced))


@pytest.mark.parametrize("noise", ["__import__('random').random() * 1e-9", "hash('a') % 999 * 1e-12"])
def test_a_program_whose_two_runs_differ_is_never_called_deterministic(noise):
    declare(HALVE.replace("gain * speed", f"gain * speed + {noise}"))
    run = rerun()
    assert run.matches and run.repeatability == contract.REPEATABILITY_VARIES
    assert run.between_runs.field == "linear.x" and "determinis" not in run.summary


ADDING = """
class node:
    total = 0.0
    def on_state(self, topic, message, time_ns):
        self.total = message.data
    def on_message(self, topic, message, time_ns):
        self.total += 1
        yield "/cmd", {"linear": {"x": self.total}}
"""


def test_a_clip_is_rerun_by_id_or_as_a_file_from_the_state_that_the_robot_published():
    counted = stream("/cmd", lambda time: twist(round(time * 10) + 1), 0.003, 20)
    states = stream("/total", lambda time: ros("std_msgs/Float64", data=int(time * 10) + 1), 0.55, 19.55, hz=1)
    config(STOP + '[clip]\nbefore = "5s"\nafter = "1s"')
    scene = stream("/odom", odometry, 0, 20) + counted + states + presses(15.002)
    (incident,) = backtrail.attribute(write(scene)).incidents
    declare(ADDING)
    cold = backtrail.replay_programs(incident.id[:6], "node")
    assert not cold.matches and "a clip begins in the middle of a run" in cold.summary
    assert backtrail.replay_programs("run.mcap", "node").matches

    declare(ADDING, 'state = "/total"')
    backtrail.clip(incident.id, "clip.mcap")
    Path("ci").mkdir()
    for name in ("backtrail.toml", "node.py"):
        shutil.copy(Path(".backtrail", name), "ci")
    run = backtrail.replay_programs("clip.mcap", ["node"], workspace="ci")
    assert run.matches, run.summary
    assert (run.compared_from_ns, run.agreed) == (ns(10.55) + 1, 54)


CLOCKED = """
def node(topic, message, time_ns):
    return {"/cmd": {"at": time_ns, "by": topic}} if message is None else None
"""


@pytest.mark.parametrize(
    ("timer", "times"),
    [
        ('period = "250ms"', [0.07 + n / 4 for n in range(8)]),
        ('follows = "/cmd"', [0.07, 0.31, 0.9, 1.85]),
    ],
)
def test_timers_fire_on_the_recorded_clock(timer, times):
    declare(CLOCKED, f'latency = "2ms"\ntimers = [{{ name = "tick", {timer} }}]')
    outputs = [(time + 0.002, "/cmd", {"at": ns(time), "by": "tick"}) for time in times]
    run = rerun(stream("/odom", odometry, 0, 2) + outputs)
    assert run.matches, run.summary
    assert run.agreed == run.timer_firings == len(times)


@pytest.mark.parametrize("name", ['"linear.x"', "linear.x"])
def test_a_fields_tolerance_is_named_with_or_without_quotes(name):
    declare(more=f"parameters = {{ gain = 0.501 }}\ntolerances = {{ {name} = 0.005 }}")
    assert rerun().first_difference.recorded in ("2.5", "2.55")


def test_inputs_of_one_instant_keep_the_order_of_the_file():
    declare('def node(topic, message, time_ns): return {"/cmd": {"by": topic}}', inputs='"/a", "/b"')
    order = ["/b", "/a", "/a", "/b", "/a"]
    scene = [(1, topic, {}) for topic in order] + [(1, "/cmd", {"by": topic}) for topic in order]
    assert rerun(scene).agreed == 5


def test_the_example_suggests_its_warm_up_and_runs_as_an_approximate_graph():
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    subprocess.run(["cc", "-o", "guard", "guard.c"], check=True)
    subprocess.run([sys.executable, "make_run.py"], check=True)
    assert backtrail.replay_programs("run.mcap", "guard", workspace=".").agreed == 200
    graph = backtrail.replay_programs("run.mcap", ["guard", "smoother"], workspace=".")
    assert graph.matches and graph.repeatability == contract.REPEATABILITY_APPROXIMATE
    assert "approximate" in graph.summary and "determinis" not in graph.summary

    settings = Path("backtrail.toml")
    text = settings.read_text()
    settings.write_text(text.replace('warm_up = "1s"', ""))
    assert 'set warm_up = "0.5s"' in backtrail.replay_programs("run.mcap", "smoother", workspace=".").summary
    # The guard is fed by the changed smoother, and not by the recording.
    settings.write_text(text.replace("most_change = 0.05", "most_change = 0.1"))
    changed = backtrail.replay_programs("run.mcap", ["guard", "smoother"], workspace=".")
    assert (changed.first_difference.program, changed.agreed) == ("smoother", 80)


def test_a_graph_that_feeds_itself_for_ever_is_stopped():
    echo = json.dumps(["sh", "-c", """while read l; do echo '[{"topic":"/cmd","message":{}}]'; done"""])
    other = f'[[programs]]\nname = "other"\ncommand = {echo}\ninputs = "/cmd"\noutputs = "/cmd"'
    declare(more=other)
    with pytest.raises(backtrail.ReplayError, match="answer one another without end on /cmd"):
        backtrail.replay_programs(write(halved()), ["node", "other"])


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def node(t, m, ns): 1 / 0", r"failed on /odom at \+0.000 s: ZeroDivisionError at line 1 of node.py"),
        ("def node(t, m, ns): m.speed", "no field `speed`, only header, child_frame_id"),
        ("def node(t, m, ns): return 0.5", "it returned 0.5, and not None"),
        ("def node(t, m, ns): return {'/cmd': 0.5}", "Give each message as a dict"),
        ("import os\ndef node(t, m, ns): os.kill(os.getpid(), 9)", "was ended by signal 9"),
        ("import time\ndef node(t, m, ns): time.sleep(600)", "gave no answer in 1 s on /odom"),
        ("import not_installed", "at its start.*ModuleNotFoundError"),
        ("class node: pass", "has no method `on_message`"),
    ],
)
def test_a_python_program_that_misbehaves_gets_a_clear_error(code, said):
    declare(code, 'timeout = "1s"' if "sleep" in code else "")
    with pytest.raises(backtrail.ReplayError, match=said):
        rerun()


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("read l; echo starting up; read l", "answered `starting up` at its start"),
        ("read l; echo no config >&2; exit 3", "exited with code 3.*`no config`"),
        ("while read l; do echo []; echo []; done", "more lines than it was sent"),
        ("while read l; do echo []; done; exit 4", "exited with code 4 at the end of its input"),
        ("cat /dev/zero", "printed over 67.11 MB"),
        ("sleep 600 & echo $! > pid; wait", "gave no answer in 1 s at its start. Flush"),
    ],
)
def test_an_executable_that_misbehaves_gets_a_clear_error_and_leaves_nothing_running(script, said):
    declare(how=f"command = {json.dumps(['sh', '-c', script])}", more='timeout = "1s"' if "sleep" in script else "")
    with pytest.raises(backtrail.ReplayError, match=said):
        rerun(halved(1))
    if "sleep" in script:
        state = Path("/proc", Path(".backtrail/pid").read_text().strip(), "stat")
        eventually(lambda: not state.exists() or " Z " in state.read_text())


@pytest.mark.parametrize(
    ("declared", "error", "said"),
    [
        ({"inputs": '"/odometry"'}, backtrail.ReplayError, "no message on /odometry.*The nearest is /odom"),
        ({"more": 'warm_up = "1m"'}, backtrail.ReplayError, "would prove nothing"),
        ({"more": 'state = "/state"'}, backtrail.ReplayError, "no message on /state"),
        ({"how": 'command = ["./absent"]'}, backtrail.ReplayError, "cannot be started: ./absent"),
        ({"how": 'command = "./node --flag"'}, backtrail.ConfigError, "line 3: `command` must be a list"),
        ({"how": ""}, backtrail.ConfigError, "either `source`"),
        ({"more": 'warmup = "1s"'}, backtrail.ConfigError, "line 6.*did you mean `warm_up`"),
        ({"more": 'timers = [{ name = "t" }]'}, backtrail.ConfigError, "a timer needs `period`"),
    ],
)
def test_a_declaration_that_does_not_fit_is_refused(declared, error, said):
    declare(**declared)
    with pytest.raises(error, match=said):
        rerun()


def test_a_program_needs_a_name():
    declare()
    file = Path(".backtrail/backtrail.toml")
    file.write_text(re.sub(r'name = "\w+"', 'name = ""', file.read_text(), count=1))
    with pytest.raises(backtrail.ConfigError, match="`name` is empty"):
        rerun()


def test_only_a_declared_name_is_run_and_only_on_one_clock():
    declare()
    with pytest.raises(backtrail.UsageError, match=r"has no program `node.py:node`"):
        backtrail.replay_programs(write(halved()), "node.py:node")
    twice = sorted(halved(100), key=lambda each: each[0]) * 2
    with pytest.raises(backtrail.InputError, match="clock that jumps back"):
        backtrail.replay_programs(write(twice, sort=False), "node")


def test_a_damaged_recording_is_rerun_as_far_as_it_goes_and_says_so():
    declare()
    run = backtrail.replay_programs(cut_short(write(halved(), chunk_size=4000), 0.5), "node")
    assert run.matches and 0 < run.agreed < 100 and run.lost


def test_the_command_exits_as_a_ci_step_needs(capsys):
    declare()
    command = ["replay", str(write(halved(), chunk_size=4000)), "--program", "node"]
    assert main(command) == 0
    assert capsys.readouterr().out.startswith("node matches run.mcap")
    assert main([*command, "--set", "gain=1"]) == 2
    assert "takes no --set" in capsys.readouterr().err
    cut_short("run.mcap", 0.5)
    assert main(command) == 3
    declare(more="parameters = { gain = 2 }")
    capsys.readouterr()
    assert main([*command, "--json"]) == 1
    found = json.loads(capsys.readouterr().out)["first_difference"]
    assert (found["field"], float(found["recorded"]), found["produced"]) == ("linear.x", pytest.approx(0.05), "0.2")
