"""Alerts as a user meets them: from a sidecar, and from the command line."""

import time

import httpx
import pytest

import backtrail
from backtrail.alerting import posting
from backtrail.cli import main
from outbox_rig import settings, target
from scenes import STOP, config, stop_scene, write
from served import drive, eventually, robot, serving
from stand_ins import PagerDuty, Slack, Webhook


def test_a_live_failure_reaches_one_target_while_another_hangs_and_its_link_opens(monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_S", 3600)
    with Slack() as slack, Webhook() as hook:
        slack.hangs = True
        settings(target(slack) + target(hook))
        with serving(config=robot()) as (_, client):
            client.push(drive(0, 12, bumps=[5]))
            eventually(lambda: slack.requests)
            client.push(drive(12, 80, bumps=[70]))
            eventually(lambda: [each.sent for each in client.status().alert_targets] == [0, 2])
            page = httpx.get(hook.taken[0]["incidents"][0]["link"], trust_env=False)
    assert "Collision on /bumper" in page.text


def test_a_sidecar_follows_its_settings_file_and_shows_the_outbox_in_status(capsys, monkeypatch):
    monkeypatch.delenv("NO_SUCH_URL", raising=False)
    with Webhook() as hook, serving(config=robot()) as (server, client):
        with pytest.raises(backtrail.UsageError, match="No alert target"):
            client.alerts()
        settings(target(hook) + "[[alerts]]\nto = 'slack'\nurl.env = 'NO_SUCH_URL'")
        eventually(lambda: any("NO_SUCH_URL is empty" in problem for problem in client.status().problems))
        remote = f"--server={server.grpc_address}"
        assert main(["alerts", "webhook", "--test", remote]) == 0
        assert [alert["type"] for alert in hook.taken] == ["ALERT_TYPE_TEST"]
        assert main(["alerts", "--test", remote]) == 1

        settings("[[alert]]")
        eventually(lambda: any("keep their earlier settings" in problem for problem in client.status().problems))
        client.push(drive(0, 12, bumps=[5]))
        eventually(lambda: client.alerts(target="webhook")[0].sent)
        capsys.readouterr()
        main(["status", remote])
    rows = [line.split()[:5] for line in capsys.readouterr().out.splitlines()]
    assert ["webhook", "webhook", "1", "0", "0"] in rows


def test_http_sends_a_test_alert():
    with Webhook() as hook:
        settings(target(hook))
        with serving() as (server, _):
            answer = httpx.post(f"http://{server.http_address}/v1/alerts/send", json={"test": True}, trust_env=False)
    assert (answer.json()["targets"][0]["problem"], len(hook.taken)) == ("", 1)


def test_with_no_sidecar_the_commands_send_and_resolve(capsys):
    attribute = ["attribute", str(write(stop_scene(20), "run.mcap")), "--config", str(config(STOP))]
    with PagerDuty() as pagerduty:
        settings(target(pagerduty, "max_age = '100y'"))
        assert main(attribute) == main(attribute) == 0
        assert capsys.readouterr().err.count("alerted: pagerduty, of 1 incident.") == 1
        assert len(pagerduty.open) == 1
        main(["review", backtrail.list_incidents()[0].id, "--exclude"])
    assert (pagerduty.pages, pagerduty.open) == (1, {})


def test_a_process_without_the_secret_leaves_the_alert_for_one_that_has_it(rig, monkeypatch):
    monkeypatch.delenv("HOOK_URL", raising=False)
    rig.configure("[[alerts]]\nto = 'webhook'\nurl.env = 'HOOK_URL'")
    rig.now = time.time_ns()
    rig.put(rig.failure(1))
    (state,) = backtrail.alerts(send=True)
    assert (state.waiting, state.next_try_ns) == (1, 0)
    assert "HOOK_URL is empty or not set" in state.problem
    with Webhook() as hook:
        monkeypatch.setenv("HOOK_URL", hook.url)
        assert backtrail.alerts(send=True)[0].sent == 1


def test_the_live_demo_pages_nobody(pagerduty, capsys):
    settings(target(pagerduty))
    assert main(["demo", "--live"]) == 2
    assert "would page" in capsys.readouterr().err
