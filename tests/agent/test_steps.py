"""Steps reach the agent from Python and from C, and a sidecar from C."""

import os
import random
import socket
import subprocess
from pathlib import Path

import httpx

import backtrail
from agent.rig import DIST, ROOT
from backtrail.model.v1.incident_pb2 import METHOD_EXPLICIT, STATUS_TRUSTED, ReportedOutcome
from backtrail.model.v1.service_pb2 import PushRequest, PushResponse, Step
from live.rig import settings
from scenes import messages_of
from served import TOKEN, eventually, robot, serving

TEXT = settings(after="0s")
EXAMPLE = ROOT / "examples/log_decisions.c"
STATIC = [DIST / "lib/libbacktrail.a", "-lpthread", "-ldl", "-lm"]
SHARED = [f"-L{DIST}/lib", "-lbacktrail", f"-Wl,-rpath,{DIST}/lib"]
PROTOBUF = {"Content-Type": "application/x-protobuf"}


def compiled(source, link, compiler=("cc", "-std=c99")):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    subprocess.run([*compiler, *strict, f"-I{DIST}/include", source, "-x", "none", *link, "-o", "program"], check=True)
    return Path("program").absolute()


def ran(program, *arguments):
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def steps_in(incident):
    messages = messages_of(incident.clip.path)
    return [Step.FromString(message.data) for _, channel, message in messages if channel.topic == "/backtrail/steps"]


def assert_is_the_examples(incident, said):
    assert (incident.status, incident.bindings[0].method) == (STATUS_TRUSTED, METHOD_EXPLICIT)
    assert (incident.outcome.detail, incident.identity.policy_version) == ("hit the shelf", "pick-2.3")
    steps = steps_in(incident)
    assert [step.index for step in steps] == list(range(100))
    assert (list(steps[60].action), steps[60].confidence, steps[60].episode_id) == ([0.9, -0.4], 0.2, "episode-1")
    assert steps[60].id == incident.outcome.decision_id == said.split()[-1].rstrip(".")


def test_the_c_example_linked_statically_reaches_a_sidecar():
    with serving(config=robot(after="0s")) as (server, client):
        said = ran(compiled(EXAMPLE, STATIC), f"http://{server.http_address}")
        eventually(client.list_incidents)
    (incident,) = backtrail.list_incidents()
    assert_is_the_examples(incident, said)


def test_the_c_example_as_cpp_on_the_shared_library_reaches_an_agent(start):
    agent = start(TEXT)
    said = ran(compiled(EXAMPLE, SHARED, ("c++", "-std=c++11", "-x", "c++")), agent.http)
    (incident,) = agent.terminate()
    assert_is_the_examples(incident, said)


def test_the_c_library_refuses_bad_calls_and_carries_every_field(start):
    agent = start(TEXT)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ran(
            compiled(Path(__file__).with_name("calls.c"), SHARED),
            agent.http,
            f"http://127.0.0.1:{deaf.getsockname()[1]}",
        )
    (incident,) = agent.terminate()
    (step,) = steps_in(incident)
    assert (incident.outcome.kind, incident.outcome.time_ns - step.time_ns) == ("e_stop", 1000)
    assert (list(step.pointers), step.inference_us, step.HasField("confidence")) == (["a.png", "ü.png"], 7, False)


def test_the_shared_library_exports_what_the_header_declares_and_no_more():
    symbols = ran("nm", "-D", "--defined-only", "-j", DIST / "lib/libbacktrail.so").split()
    header = (DIST / "include/backtrail.h").read_text()
    assert len(symbols) == 8
    assert all(f"{symbol}(" in header for symbol in symbols)


def test_a_python_log_needs_the_token_that_the_agent_was_given(start):
    agent = start(TEXT, env=os.environ | {"BACKTRAIL_TOKEN": TOKEN})
    body = PushRequest(outcomes=[ReportedOutcome(kind="collision")]).SerializeToString()
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert httpx.post(f"{agent.http}/v1/push", content=body, headers=PROTOBUF | headers).status_code == 401
    with backtrail.DecisionLog(server=agent.http, token=TOKEN) as log:
        step_id = log.log_step("episode-1", 0, log.register_context("pick-2.3"), 180)
        log.report("E-Stop", decision_id=step_id)
        assert log.flush(60)
    (incident,) = agent.terminate()
    assert (incident.outcome.kind, incident.status) == ("e_stop", STATUS_TRUSTED)


def test_a_batch_sent_again_is_taken_once_and_a_bad_outcome_is_named(start):
    agent = start(TEXT)
    outcomes = [ReportedOutcome(kind="collision"), ReportedOutcome(kind=" ")]
    body = PushRequest(sender_id="a", sequence=1, outcomes=outcomes, sender_dropped=3).SerializeToString()
    with httpx.Client(base_url=agent.http, headers=PROTOBUF) as client:
        first, second = (PushResponse.FromString(client.post("/v1/push", content=body).content) for _ in range(2))
    assert (first.accepted, first.dropped, "needs a kind" in first.problems[0], second.duplicate) == (1, 1, True, True)
    assert (agent.counters.duplicate_batches, agent.counters.sender_dropped, len(agent.terminate())) == (1, 3, 1)


def test_what_is_no_decision_logs_request_is_refused_with_a_reason(start):
    agent = start(TEXT)
    cases = [
        (403, {"headers": PROTOBUF | {"Origin": "https://example.com"}}),
        (403, {"headers": PROTOBUF | {"Host": "example.com"}}),
        (404, {"url": "/sessions/save"}),
        (415, {"json": {}, "headers": {}}),
        (411, {"content": iter([b""])}),
        (413, {"content": bytes(5 << 20)}),
        (400, {"content": b"\xff"}),
        (400, {"headers": PROTOBUF | {"Cookie": "x" * 20_000}}),
    ]
    with httpx.Client(base_url=agent.http) as client:
        for status, request in cases:
            response = client.post(**{"url": "/v1/push", "headers": PROTOBUF} | request)
            assert (response.status_code, bool(response.json()["message"])) == (status, True)
    assert agent.terminate() == []


def test_damaged_requests_never_stop_it(start):
    agent, chance = start(TEXT), random.Random(1)
    body = PushRequest(steps=[Step(id="a", action=[1, 2], time_ns=5)], sender_id="s").SerializeToString()
    head = f"POST /v1/push HTTP/1.1\r\nContent-Type: application/x-protobuf\r\nContent-Length: {len(body)}\r\n\r\n"
    statuses = set()
    for _ in range(300):
        request = bytearray(head.encode() + body)
        for _ in range(chance.randrange(3)):
            request[chance.randrange(len(request))] = chance.randrange(256)
        with socket.create_connection(("127.0.0.1", int(agent.http.rpartition(":")[2])), timeout=60) as client:
            client.sendall(request[: chance.choice([None, None, chance.randrange(1, len(request))])])
            client.shutdown(socket.SHUT_WR)
            statuses.add(client.makefile("rb").read()[:12])
    assert {b"HTTP/1.1 200", b"HTTP/1.1 400"} <= statuses
    assert b"" not in statuses
    agent.terminate()
