"""Save, outcomes and push, from the socket to the clip."""

import html
import io
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from mcap.reader import make_reader

from backtrail.api.http.routes import ROUTES
from backtrail.doors.access import Access
from backtrail.model.v1.service_pb2 import PushRequest, PushResponse
from stand_ins import Webhook

TOKEN = "0123456789abcdef"


def eventually(read):
    for _ in range(400):
        if found := read():
            return found
        time.sleep(0.05)
    return pytest.fail("it never happened")


def push(door, *messages):
    batch = {"messages": [{"topic": topic, "json": json.dumps(value)} for topic, value in messages]}
    return door.http.post("/v1/push", json=batch).raise_for_status().json()


@pytest.mark.parametrize(
    ("body", "content_type", "label"),
    [
        (None, None, None),
        (b"", "application/json", None),
        (b"{}", "application/json", None),
        (b'{"label": null}', "application/json", None),
        ('{"label": "Tür 3 & <b>"}'.encode(), "application/x-www-form-urlencoded", "Tür 3 & <b>"),
    ],
)
def test_a_save_answers_as_missiondebugs_does(door, body, content_type, label):
    push(door, ("/cmd", {"x": 1}))
    headers = {"content-type": content_type} if content_type else {}
    saved = door.http.post("/sessions/save", content=body, headers=headers).raise_for_status().json()
    assert (saved["label"], saved["incident"]["outcome"]["kind"]) == (label, "manual")
    assert [each["id"] for each in door.incidents()] == [saved["session_id"]] == [saved["incident"]["id"]]
    assert (label or "") in saved["incident"]["outcome"]["detail"]


def test_a_saved_clip_holds_what_was_pushed(door):
    push(door, ("/cmd", {"x": 1}), ("/cmd", {"x": 2}))
    url = door.http.post("/sessions/save").json()["clip_url"]
    clip = eventually(lambda: (response := door.http.get(url)).is_success and response.content)
    messages = make_reader(io.BytesIO(clip), validate_crcs=True).iter_messages(topics=["/cmd"])
    assert [message.data for _, _, message in messages] == [b'{"x": 1}', b'{"x": 2}']


def test_a_pending_clip_says_when_to_try_again(serve):
    door = serve(after="60s")
    push(door, ("/cmd", {"x": 1}))
    saved = door.http.post("/sessions/save").json()
    response = door.http.get(saved["clip_url"])
    assert (saved["path"], response.json()["code"], response.headers["retry-after"]) == ("", 503, "1")


def test_a_pushed_message_fires_a_rule_and_is_counted(door):
    assert push(door, ("/cmd", {"x": 1}), ("/bumper", {"hit": True}))["accepted"] == 2
    assert [each["outcome"]["kind"] for each in eventually(door.incidents)] == ["collision"]
    assert {"/cmd", "/bumper"} <= {each["topic"] for each in door.http.get("/v1/status").json()["topics"]}
    metrics = door.http.get("/metrics").text.splitlines()
    assert {"backtrail_incidents_total 1.0", 'backtrail_topic_messages_total{topic="/cmd"} 1.0'} <= set(metrics)


def test_protobuf_is_answered_in_kind_and_resending_is_harmless(door):
    batch = PushRequest(sender_id="loop", sequence=1, steps=[{"id": "s1"}, {"id": "s2"}]).SerializeToString()
    headers = {"content-type": "application/x-protobuf"}
    first, again = (door.http.post("/v1/push", content=batch, headers=headers) for _ in range(2))
    assert first.headers["content-type"] == "application/x-protobuf"
    assert PushResponse.FromString(first.content) == PushResponse(sequence=1, accepted=2)
    assert PushResponse.FromString(again.content).duplicate


def test_an_outcome_that_names_a_step_binds_to_it(door):
    door.http.post("/v1/push", json={"steps": [{"id": "s1", "action": [0.5]}]}).raise_for_status()
    answer = door.http.post("/v1/outcomes", json={"outcome": {"kind": "collision", "decision_id": "s1"}}).json()
    assert answer["incident"]["bindings"][0]["method"] == "METHOD_EXPLICIT"


def test_a_success_is_no_incident(door):
    push(door, ("/cmd", {"x": 1}))
    assert door.http.post("/v1/outcomes", json={"outcome": {"kind": "task_success"}}).json() == {}
    assert door.incidents() == []


@pytest.fixture
def hook():
    with Webhook() as listening:
        yield listening


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_every_curl_line_of_the_docs_page_works(demo_id, serve, hook):
    Path("ws/backtrail.toml").write_text(f'[[alerts]]\nto = "webhook"\nurl = "{hook.url}"')
    door = serve(Access(token=TOKEN))
    lines = re.findall("<pre>(.*?)</pre>", door.http.get("/docs", auth=("", TOKEN)).text)
    assert len(lines) == len(ROUTES)
    for line in lines:
        command = (
            re.sub(r"(?<=/)ID|3fa9", demo_id, html.unescape(line)) + " --noproxy '*' -s -w '%{stderr}%{http_code}'"
        )
        done = subprocess.run(f"BACKTRAIL_TOKEN={TOKEN}; {command}", shell=True, capture_output=True, text=True)
        # The owner's token cannot be revoked, the demo's robot has no adapter, and so there is no job.
        refusals = {r"/v1/revoke": "400", r"/v1/job/start": "400", r"/v1/job\b": "404"}
        codes = [code for path, code in refusals.items() if re.search(path, line)][:1] or ["200", "302"]
        assert done.stderr in codes, (command, done.stdout)
