"""An agent and a sidecar that listen to one foxglove-sdk server store the same."""

import json
import shutil
from pathlib import Path

import pytest

import backtrail
from agent.rig import answer
from backtrail.store import Store
from live.bridges import recorded, sent
from live.rig import BATCH, BUMPS, assert_whole, driving, held, settings
from live.test_same_as_files import DEMO, RULES, SCENE, pinned
from scenes import Raw, config, ros, rule, stream, write
from served import eventually

CURVE = {"scores": [0.1, 0.9], "probabilities": [0.2, 0.7], "reviews": 40}


def both_hear(sidecar, agent, bridge, messages):
    bridge.offer(messages)
    eventually(lambda: len(bridge.subscriptions) == 2 * len(bridge.subscribed))
    for start in range(0, len(messages), BATCH):
        bridge.send(messages[start : start + BATCH])
        count = min(start + BATCH, len(messages))
        eventually(lambda count=count: agent.counters.messages == sidecar.counters.messages == count)


def whole(incident):
    """Every field, but for what names one run of one program."""
    incident.origin.ClearField("fingerprint")
    incident.clip.path = Path(incident.clip.path).name
    return incident


def stored(workspace):
    with Store.open(Path(workspace), create=False) as store:
        incidents, successes = store.incidents(with_linked=True), store.successes()
        first = incidents[0]
        run = store.recording(first.identity.tenant_id, first.origin.fingerprint)
        run.ClearField("fingerprint")
        # The server offers its channels to each client in another order.
        run.topics.sort(key=lambda topic: topic.topic)
        for success in successes:
            success.origin.ClearField("fingerprint")
        return {
            "config": store.config(first.identity.tenant_id, first.origin.config_id),
            "run": run,
            "successes": successes,
            "excerpts": [store.excerpt(incident) for incident in incidents],
            "clips": [sorted(held(incident), key=lambda sent: (sent.time_ns, sent.kind)) for incident in incidents],
            "incidents": [whole(incident) for incident in incidents],
        }


def compare(serve, start, sdk, text, messages, count, *flags):
    sidecar, agent = serve(text, sdk, *flags), start(None, sdk, *flags, workspace="robot")
    both_hear(sidecar, agent, sdk, messages)
    sidecar.finished(count), agent.finished(count)
    sidecar.terminate()
    found = agent.terminate()
    ours, theirs = stored("robot"), stored(".backtrail")
    for name in theirs:
        assert ours[name] == theirs[name], name
    return found, ours


def test_the_demo_with_a_baseline_and_a_calibration_gives_the_same_in_every_field(serve, start, sdk):
    text = (DEMO / "robot.toml").read_text()
    expected, pin = pinned(DEMO / "warehouse.mcap", text)
    curves = [CURVE | {"method": "METHOD_EVIDENCE", "trusted_from": 0.5}, CURVE | {"method": "METHOD_TEMPORAL"}]
    calibrations = [{"embodiment": "other"}, {"embodiment": expected[0].identity.embodiment, "curves": curves}]
    Path("pinned.json").write_text("\n".join(json.dumps(each, indent=1) for each in calibrations))
    messages = recorded(DEMO / "warehouse.mcap")

    found, _ = compare(serve, start, sdk, text, messages, len(expected), pin, "--calibration=pinned.json")

    assert [incident.id for incident in found] == [incident.id for incident in expected]
    assert {incident.baseline.id for incident in found} == {expected[0].baseline.id}
    assert any(binding.calibration_reviews == 40 for incident in found for binding in incident.bindings)
    for incident in found:
        assert_whole(incident, messages)


def test_repeats_after_the_clip_successes_and_hours_are_the_same(serve, start, sdk):
    text = RULES + rule("on", "/chatter", cooldown="100s") + rule("done", "/task", "task_success")
    scene = SCENE + stream("/chatter", lambda time: {"on": time in (20, 60, 90)}, 0, 200, hz=1)
    scene += stream("/task", lambda time: {"done": time in (10, 195)}, 0, 200, hz=1)
    _, pin = pinned(write(scene), text)

    found, kept = compare(serve, start, sdk, text, sent(scene), 9, pin)

    assert (found[0].outcome.topic, found[0].repeats) == ("/chatter", 2)
    assert kept["successes"]
    assert kept["run"].duration_ns == pytest.approx(200e9, rel=0.01)
    assert backtrail.stats(workspace="robot").total.hours == pytest.approx(200 / 3600, rel=0.01)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig", "cp1252"])
def test_a_config_as_an_editor_saves_it_has_the_id_that_attribute_gives_it(start, encoding):
    text = "# Süd – “3”\n" + BUMPS.replace(" = ", "\xa0= ") + settings(after="0s")  # noqa: RUF001
    Path("robot.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (expected,) = backtrail.attribute(write(driving(0, 5, [3])), store=False).incidents
    saved = json.loads(start(None).ask("save", "--json"))
    assert saved["origin"]["config_id"] == expected.origin.config_id


def test_a_type_that_comes_without_its_definition_is_read_from_the_named_folders(start, sdk):
    files = {
        "package.xml": "<name> acme </name>",
        "msg/Bump.msg": "Side left\nSide right\n",
        "msg/Side.msg": "uint8 hit",
    }
    for name, content in files.items():
        (path := Path("msgs/checkout", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    Path("msgs/loop").symlink_to(Path("msgs").absolute())

    def bare(time, name="acme/msg/Bump"):
        return Raw(ros("acme/Bump", right=int(time == 3)).data, name)

    scene = stream("/bumper", bare, 0, 6) + stream("/other", lambda time: bare(time, "acme/msg/Unknown"), 0, 6)
    text = 'message_definitions = ["msgs"]\n' + rule("right.hit", "/bumper", "collision") + settings()
    agent = start(text, sdk)
    agent.hear(sdk, sent(scene))
    (found,) = agent.finished(1)

    (expected,) = backtrail.attribute(write(scene), store=False).incidents
    assert (found.id, found.origin.config_id) == (expected.id, expected.origin.config_id)
    assert "Put acme/msg/Unknown.msg in a folder" in agent.problems()
    shutil.rmtree("msgs"), Path("robot.toml").unlink()
    assert [again.id for again in backtrail.attribute(found.clip.path, store=False).incidents] == [found.id]


def test_a_baseline_of_another_robot_type_is_doubted_and_its_own_is_not():
    _, pin = pinned(write(SCENE), RULES)
    assert "problem" not in answer("check", "--bridge=127.0.0.1:1", pin)
    config('embodiment = "drone"\n' + RULES)
    assert 'not "drone"' in answer("check", "--bridge=127.0.0.1:1", pin)
