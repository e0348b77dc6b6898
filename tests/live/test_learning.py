"""A sidecar's baseline and calibration: learned, stored, picked up and pinned."""

import json
from pathlib import Path

import pytest

import backtrail
import cart
from backtrail import Method, Status
from backtrail.model.v1.baseline_pb2 import Baseline
from backtrail.workbench.inputs.baselines import export, list_baselines
from backtrail.workbench.live import studying
from cart import always, plus
from live.bridges import sent
from live.rig import settings
from reviewed import fleet
from scenes import config, ns, only, write
from served import eventually, put, serving

ROBOT = 'tenant_id = "acme"\n' + cart.settings() + settings("20s")


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(studying, "LOOK_EVERY_S", 0.05)
    monkeypatch.setattr(studying, "CORE_SHARE", 1)


def push(client, scene, start=0, end=10**6):
    messages = [
        backtrail.Message(topic=kind.topic, log_time_ns=at, json=data.decode())
        for kind, at, data in sent(scene)
        if ns(start) <= at < ns(end)
    ]
    assert client.push(messages).accepted == len(messages)


def weighed(incident):
    return incident.id, incident.baseline, incident.bindings, incident.chain, incident.refusal, incident.status


def reported(client, time):
    return client.report("slip", time_ns=ns(time))


def test_with_a_pinned_baseline_live_file_and_clip_agree_on_the_evidence(serve, sdk):
    pin = cart.learned(Path("cart"))
    faults = [("/plan", 18, 20, plus(1)), ("/range", 48, 50, always(0.4)), ("/cmd", 78, 80, always(None))]
    scene = cart.scene(50, 83, [20, 50, 80], faults)
    sidecar = serve(ROBOT, sdk, f"--baseline={pin}")
    expected = backtrail.attribute(write(scene), baseline=pin, store=False).incidents
    sidecar.hear(sdk, sent(scene))
    found = sidecar.finished(3)

    assert (found[0].bindings[0].topic, found[0].status) == ("/plan", Status.STATUS_TRUSTED)
    assert list(map(weighed, found)) == list(map(weighed, expected))
    for incident in found:
        assert weighed(only(backtrail.attribute(incident.clip.path, baseline=pin, store=False))) == weighed(incident)
    sidecar.terminate()
    assert list_baselines() == []


def test_it_learns_as_it_runs_and_starts_again_from_what_it_stored():
    scene = cart.scene(1, 202, [200], [("/estimate", 198, 200, plus(0.8))])
    with serving(config=config(ROBOT)) as (server, client):
        push(client, scene, 0, 190)
        eventually(lambda: server.sidecar._dashcam._student._fitted.seconds)
        push(client, scene, 190)
        (incident,) = eventually(client.list_incidents)
    assert (incident.bindings[0].topic, incident.bindings[0].method) == ("/estimate", Method.METHOD_EVIDENCE)
    assert weighed(only(backtrail.attribute(write(scene), baseline=incident.baseline.id, store=False))) == weighed(
        incident
    )

    (stored,) = list_baselines()
    assert stored.summary.seconds == pytest.approx(195, abs=0.2)
    with serving(config=config(ROBOT)) as (_, client):
        push(client, scene, 0, 10)
        assert reported(client, 9).baseline == stored.summary


def test_it_picks_up_what_another_process_learns_and_never_brings_back_what_that_unlearns():
    path = cart.record("run.mcap", 3, 45, [30])
    blind = config(ROBOT.replace('"hit"', '"hit > 5"'), "blind.toml")
    backtrail.attribute(path, config=blind)
    with serving(config=config(ROBOT)) as (_, client):
        push(client, cart.scene(1, 10))
        corrected = backtrail.attribute([path, cart.record("more.mcap", 4, 45)]).incidents[0].baseline
        times = (9 - n / 1000 for n in range(9000))
        eventually(lambda: reported(client, next(times)).baseline.id == corrected.id)
    export(None, "cart.baseline")
    stretches = Baseline.FromString(Path("cart.baseline").read_bytes()).stretches
    crash_ns = cart.start_ns(3) + 29 * 10**9
    assert [each.failure_kind for each in stretches if each.start_ns < crash_ns < each.end_ns] == ["collision"]


@pytest.mark.parametrize("pin", [None, "none"])
def test_a_new_calibration_is_picked_up_unless_one_is_pinned(pin):
    incidents, rows = fleet(60, 1, "cart")
    put(*incidents)
    Path("reviews.jsonl").write_text("\n".join(map(json.dumps, rows)))
    backtrail.import_reviews("reviews.jsonl")
    if pin:
        backtrail.calibrate()
    with serving(config=config(ROBOT), calibration=pin) as (_, client):
        push(client, cart.scene(1, 10))
        assert reported(client, 9.5).calibration_id == ""
        if not pin:
            (result,) = backtrail.calibrate()
            times = (9 - n / 1000 for n in range(9000))
            eventually(lambda: reported(client, next(times)).calibration_id == result.calibration.id)


def test_a_pinned_baseline_of_another_robot_type_shows_in_the_status():
    arm = config(cart.settings(embodiment="arm"), "arm.toml")
    version = only(backtrail.attribute(cart.record("run.mcap", 1, 21, [20]), config=arm)).baseline.id
    with serving(config=config(ROBOT), baseline=version) as (_, client):
        assert "The pinned baseline is of the robot type 'arm', not 'cart'." in client.status().problems
