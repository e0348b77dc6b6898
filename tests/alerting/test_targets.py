"""What each kind of target is sent, and what it never is."""

import json
import logging
import re

import pytest

import backtrail
from backtrail.model.v1 import incident_pb2 as contract
from outbox_rig import WORKSPACE, settings, target

HOSTILE = "<!channel> <@U1> <https://e.example|go> *bold* `x` & @here\r\nX-Evil: 1 \u202e"


def test_users_text_cannot_mention_link_or_format_in_slack(rig, slack):
    rig.configure(target(slack, "link = 'https://fleet.example/{robot}/{id}'"))
    rig.put(rig.failure(1, robot=HOSTILE, kind=HOSTILE + "&" * 9000))
    rig.run()
    (message,) = slack.taken
    title, *_, footer = message["blocks"]
    assert message["mrkdwn"] is False
    assert title["text"]["type"] == "plain_text"
    assert "&lt;!channel&gt;" in title["text"]["text"]
    assert not re.search("[<>\r\u202e]", message["text"] + title["text"]["text"])
    markup = footer["elements"][0]["text"]
    assert re.fullmatch(r"<https://fleet\.example/[\w%.-]+/0{19}1\|Open> or run `backtrail show 0{10}`", markup)


def test_an_alert_says_how_often_it_happened_before_and_what_fixed_it(rig, slack, pagerduty):
    rig.put(*(rig.failure(number, at_s=-86_400 * number) for number in (1, 2)))
    backtrail.resolve(f"{1:020x}", cause="worn <!here> bumper", fix="new bumper", ticket="OPS-7", author="on-call")
    rig.configure(target(slack) + target(pagerduty))
    rig.put(new := rig.failure(3, at_s=600))
    rig.run()
    (payload,) = pagerduty.open.values()
    assert payload["summary"] == f"amr-3: {rig.store.incident(new.id).summary}"
    assert payload["custom_details"]["earlier_occurrences"] == 2
    said = json.dumps(slack.taken)
    assert all(part in said for part in ("Seen 2 times before", "back after", "new bumper", "OPS-7", "&lt;!here"))
    assert "on-call" not in said + json.dumps(payload)


@pytest.mark.parametrize(("state", "still_open"), [("investigating", 1), ("resolved", 0), ("wont_fix", 0)])
def test_a_resolution_resolves_the_pagerduty_alert(rig, pagerduty, state, still_open):
    rig.configure(target(pagerduty))
    rig.put(failure := rig.failure(1))
    rig.run()
    backtrail.resolve(failure.id, state)
    rig.run()
    assert (pagerduty.pages, len(pagerduty.open)) == (1, still_open)


def test_a_webhook_is_signed_so_that_the_standard_library_verifies_it(rig, hook, monkeypatch):
    monkeypatch.setenv("HOOK_AUTH", "Bearer t0ken")
    rig.configure(target(hook, "headers.Authorization.env = 'HOOK_AUTH'"))
    hook.verifies = True
    rig.put(rig.failure(1, robot=HOSTILE))
    rig.run()
    assert hook.ids() == [1]
    headers = hook.requests[0][1]
    assert headers["authorization"] == "Bearer t0ken"
    assert "x-evil" not in headers
    hook.key = "whsec_" + "A" * 32
    rig.put(rig.failure(2))
    rig.run()
    assert "HTTP 401" in rig.state().problem


def test_only_metadata_is_sent(rig, slack, pagerduty, hook, otlp):
    services = slack, pagerduty, hook, otlp
    rig.configure("".join(map(target, services)))
    rig.put(failure := rig.failure(1, recording="/private/run.mcap", clip={"path": "/private/clip.mcap"}))
    rig.store.add_note(failure, contract.Note(text="private words", author="private"))
    rig.run()
    for service in services:
        ((*_, body),) = service.requests
        assert b"amr-1" in body
        assert b"private" not in body


def test_pagerduty_takes_the_longest_names_and_a_nameless_robot(rig, pagerduty):
    rig.configure(target(pagerduty, "severity = 'critical'"))
    nameless = rig.failure(2, outcome={"time_ns": 7}, identity={"tenant_id": "acme"})
    rig.put(rig.failure(1, robot="r" * 5000, kind="k" * 5000), nameless, live=True)
    rig.run()
    assert [payload["severity"] for payload in pagerduty.open.values()] == ["critical"] * 2


def test_pagerdutys_own_error_is_shown(rig, pagerduty):
    pagerduty.key = "too-short"
    settings(target(pagerduty))
    assert "should be 32 characters" in backtrail.alerts(test=True)[0].problem


def test_no_secret_reaches_a_problem_a_log_or_the_store(rig, slack, pagerduty, caplog):
    caplog.set_level(logging.DEBUG)
    rig.configure(target(slack) + target(pagerduty))
    slack.script = [(500, f"Cannot POST {slack.path}"), (404, slack.path.rpartition("/")[2])]
    pagerduty.script = [(500, pagerduty.key), (400, {"errors": [f"bad key {pagerduty.key}"]})]
    rig.put(rig.failure(1))
    said = ""
    for seconds in (0, 30):
        rig.run(seconds)
        said += "".join(courier.state().problem for courier in rig.couriers)
    (WORKSPACE / "slack.url").write_text(slack.url.replace("http", "htp"))
    said += backtrail.alerts(test=True, target="slack")[0].problem
    assert all(code in said for code in ("500", "404", "400", "must hold a URL"))
    stored = b"".join(file.read_bytes() for file in WORKSPACE.glob("backtrail.db*")).decode("latin-1")
    assert not re.search(f"s3cret|{pagerduty.key}", said + caplog.text + stored + repr(rig.couriers[0].target))


def test_opentelemetry_gets_every_incident_of_a_storm_as_an_event(rig, otlp):
    rig.configure(target(otlp))
    otlp.script = [(503, "")]
    rig.put(*map(rig.failure, range(1, 121)))
    rig.run()
    records = [record for each in otlp.taken for record in each.resource_logs[0].scope_logs[0].log_records]
    attributes = [{pair.key: pair.value.string_value for pair in record.attributes} for record in records]
    assert sorted(each["backtrail.robot_id"] for each in attributes) == sorted(f"amr-{n}" for n in range(1, 121))
    assert {(record.event_name, record.time_unix_nano) for record in records} == {("backtrail.incident", rig.start)}


def test_opentelemetry_gets_the_figures_as_gauges(rig, otlp):
    rig.put(rig.failure(1), rig.failure(2), rig.failure(3, kind="stall"))
    settings(target(otlp))
    backtrail.alerts(send=True)
    (request,) = otlp.taken
    points = {
        (metric.name, *(pair.value.string_value for pair in point.attributes)): point.as_int or point.as_double
        for metric in request.resource_metrics[0].scope_metrics[0].metrics
        for point in metric.gauge.data_points
    }
    assert (points["backtrail.failures",], points["backtrail.kind.failures", "collision"]) == (3, 2)


def test_a_missing_extra_is_named_with_its_install_line(otlp, monkeypatch):
    monkeypatch.setattr("backtrail.model.extras.find_spec", lambda _: None)
    settings(target(otlp))
    assert re.search("pip install .*opentelemetry-sdk", backtrail.alerts()[0].problem)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("to = 'slak'", "line 2: `to` names no known target; did you mean `slack`?"),
        ("to = 'slack'", "line 1: a slack target needs `url`"),
        ("to = 'slack'\nurl = 'https://127.0.0.1/s3cret'", "line 3: this `url` is a secret"),
        ("to = 'webhook'\nurl = 'http://me:s3cret@127.0.0.1/'", "line 3: `url` must start with"),
        ("to = 'webhook'\nurl.env = 'U'\nseverity = 'info'", "line 4: a webhook target takes no `severity`"),
        (
            "to = 'webhook'\nurl.env = 'U'\nrobot = 'a'",
            "line 4: unknown key `robot` in [alerts]; did you mean `robots`",
        ),
        ("to = 'webhook'\nurl.env = 'U'\nstatuses = ['new']", "line 4: `statuses` must be among"),
        ("to = 'webhook'\nurl.env = 'U'\nheaders.Token = 's3cret'", "line 4: `Token` must say where the secret is"),
        ("to = 'webhook'\nurl.env = 'U'\nlink = 'https://a/{name}'", "line 4: `link` must be a URL"),
        (
            "to = 'slack'\nurl.env = 'U'\n[[alerts]]\nto = 'Slack'\nurl.env = 'V'",
            "line 4: two targets are called slack",
        ),
    ],
)
def test_a_wrong_target_is_refused_with_its_line(text, said):
    settings(f"[[alerts]]\n{text}")
    with pytest.raises(backtrail.ConfigError) as raised:
        backtrail.alerts()
    assert said in str(raised.value)
    assert "s3cret" not in json.dumps(str(raised.value))
