"""The decision log against a real `backtrail serve` process."""

import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from mcap.reader import make_reader

import backtrail
from backtrail.model.v1.service_pb2 import Step

TOKEN = "a-token-for-the-tests"
ROBOT = """
robot_id = "arm-1"
policy_version = "from-the-config"
[clip]
after = "0s"
max_memory = "16MB"
"""


class Serve:
    """Starts on any port, and starts again on the same one."""

    def __init__(self):
        Path("robot.toml").write_text(ROBOT)
        self.url = "http://127.0.0.1:0"

    def start(self):
        environment = {**os.environ, "PYTHONPATH": str(Path(backtrail.__file__).resolve().parents[1])}
        command = ["serve", "--grpc=127.0.0.1:0", "--foxglove=127.0.0.1:0", "--http", self.url.removeprefix("http://")]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "backtrail", *command],
            env={**environment, "BACKTRAIL_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for line in self.process.stdout:
            if "http: " in line:
                self.url = line.split()[-1]
                return
        pytest.fail("serve ended before it listened")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.communicate(timeout=60)

    def call(self, method, path):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return httpx.request(method, self.url + path, headers=headers, trust_env=False, timeout=60).raise_for_status()

    def incident(self, kind):
        """Waits for it, and for its clip."""
        for _ in range(1200):
            for incident in self.call("GET", f"/v1/incidents?kind={kind}").json()["incidents"]:
                if incident.get("clip", {}).get("path") and Path(incident["clip"]["path"]).exists():
                    return incident
            time.sleep(0.05)
        pytest.fail(f"no {kind} with a clip came")


@pytest.fixture
def serve():
    serve = Serve()
    serve.start()
    yield serve
    serve.stop(signal.SIGKILL)


def steps_in(incident):
    with Path(incident["clip"]["path"]).open("rb") as file:
        return [Step.FromString(found.data) for *_, found in make_reader(file).iter_messages(["/backtrail/steps"])]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_steps_from_before_during_and_after_a_restart_arrive_and_an_outcome_binds_to_its_step(serve, how):
    with backtrail.DecisionLog(serve.url, token=TOKEN) as log:
        old = log.register_context("pick-1", "sha256:01", "arm", "pick-can")
        new = log.register_context("pick-2", "sha256:02", "left-arm", "pick-box")

        def log_steps(episode, context):
            return [log.log_step(episode, index, context, 180, action=[index]) for index in range(50)]

        before = log_steps("before", old)
        log.report("e_stop")
        assert [step.id for step in steps_in(serve.incident("e_stop"))] == before
        # What is not yet acknowledged would be sent again.
        assert log.flush(60)

        serve.stop(how)
        during = log_steps("during", new)
        assert not log.flush(0.2)
        serve.start()
        after = log_steps("after", old)
        log.report("collision", decision_id=during[7], note="hit the shelf")
        assert log.flush(60), log.last_error()

        incident = serve.incident("collision")
        steps = steps_in(incident)
        assert [step.id for step in steps] == during + after
        assert log.dropped() == 0

    lead = incident["bindings"][0]
    assert (incident["status"], lead["method"]) == ("STATUS_TRUSTED", "METHOD_EXPLICIT")
    assert (lead["topic"], int(lead["time_ns"])) == ("/backtrail/steps", steps[7].time_ns)
    names = ("robot_id", "policy_version", "model_hash", "embodiment", "task_id", "episode_id")
    found = [incident["identity"][name] for name in names]
    assert found == ["arm-1", "pick-2", "sha256:02", "left-arm", "pick-box", "during"]


def test_a_loop_that_logs_while_the_sidecar_stops_and_starts_loses_nothing(serve):
    with backtrail.DecisionLog(serve.url, token=TOKEN, capacity=50_000, max_action=0, max_pointer_bytes=0) as log:
        context = log.register_context()
        serve.process.terminate()
        while serve.process.poll() is None:
            log.log_step("e", 0, context, 1)
            log.flush(0.002)
        serve.stop()
        serve.start()
        assert log.flush(60), log.last_error()
        assert log.dropped() == 0


def test_a_wrong_token_can_be_found_out(serve):
    log = backtrail.DecisionLog(serve.url, token="not-the-sidecar-s-token")
    log.log_step("e", 0, log.register_context(), 1)
    for _ in range(600):
        if log.flush(0.1) or log.last_error():
            break
    with pytest.warns(RuntimeWarning, match="refused the token"):
        log.close(0)


def test_the_example_s_collision_is_trusted_to_its_last_step(serve, monkeypatch, capsys):
    monkeypatch.setenv("BACKTRAIL_TOKEN", TOKEN)
    monkeypatch.setattr(sys, "argv", ["log_decisions.py", serve.url])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/log_decisions.py"))
    incident = serve.incident("collision")
    last = steps_in(incident)[-1]
    assert last.id in capsys.readouterr().out
    assert (incident["status"], int(incident["bindings"][0]["time_ns"])) == ("STATUS_TRUSTED", last.time_ns)


def test_a_failure_early_in_a_long_outage_binds_to_its_step_and_so_does_one_after_it(serve):
    serve.stop()
    with backtrail.DecisionLog(serve.url, token=TOKEN) as log:
        context, began_ns = log.register_context(), time.time_ns() - 600 * 10**9
        log.log_step("e", 0, context, 1, time_ns=began_ns)
        assert not log.flush(0.2)
        early = [log.log_step("e", index, context, 1, time_ns=began_ns + index * 10**8) for index in range(1, 20)]
        log.report("e_stop", decision_id=early[7], time_ns=began_ns + 2 * 10**9)
        for second in range(3, 600):
            log.log_step("e", 20 + second, context, 1, time_ns=began_ns + second * 10**9)
        serve.start()
        reported_ns = time.time_ns()
        log.report("collision", decision_id=log.log_step("e", 620, context, 1))
        assert log.flush(60), log.last_error()
    stop, collision = serve.incident("e_stop"), serve.incident("collision")
    assert [(each["status"], each["bindings"][0]["method"]) for each in (stop, collision)] == [
        ("STATUS_TRUSTED", "METHOD_EXPLICIT")
    ] * 2
    assert [step.id for step in steps_in(stop)][1:] == early
    assert int(collision["outcome"]["time_ns"]) >= reported_ns
