"""Saves, stops, crashes, a lost bridge and a full disk, and what a sidecar makes of each."""

import json
import resource
import shutil
import stat
from pathlib import Path

import pytest

import backtrail
from agent.rig import age, answer, refusal
from live.bridges import MockBridge, free_port, sent
from live.rig import BUMPS, assert_whole, driving, missing, settings, summary
from served import eventually, serving

TEXT = BUMPS + settings()
SLOW = BUMPS + settings(after="600s")


def test_a_save_is_on_disk_when_it_returns_and_stopping_finishes_its_clip(start, sdk):
    agent, messages = start(SLOW, sdk), sent(driving(0, 20))
    agent.hear(sdk, messages)
    said = answer("save", "--label", "odd wobble\x1b[2J")
    (pending,) = agent.incidents()
    assert pending.id in said
    assert (pending.outcome.kind, pending.outcome.detail, pending.clip.pending) == ("manual", "odd wobble\x1b[2J", True)

    (saved,) = agent.terminate()
    assert_whole(saved, messages)
    assert "The last" in missing(saved)
    assert f"incident {saved.id}: manual" in agent.said
    assert f"clip {saved.id}: {saved.clip.path}" in agent.said
    assert "No agent is running" in refusal("save")


def test_status_shows_topics_and_problems_to_a_person(start, sdk):
    agent = start(TEXT + '[[signals]]\ntopic = "/odom"\n', sdk)
    agent.hear(sdk, sent(driving(0, 2)))
    lines = [" ".join(line.split()) for line in answer("status").splitlines()]
    assert f"bridge {sdk.url}, connected" in lines
    assert any(line.startswith("/cmd 20 ") and "decision" in line for line in lines)
    assert "the bridge does not offer /odom" in lines[-1]


def test_it_waits_for_a_bridge_and_comes_back_after_losing_it(start, open_bridge):
    port = free_port()
    agent = start(TEXT, f"ws://127.0.0.1:{port}")
    assert "No connection to the bridge" in agent.problems()
    bridge = open_bridge(MockBridge, port)
    agent.hear(bridge, sent(driving(0, 5)))
    bridge.cut()
    agent.hear(bridge, sent(driving(7, 15, [9])))
    (incident,) = agent.finished(1)
    assert (agent.counters.bridge_losses, "The bridge was lost" in incident.caveats[0]) == (1, True)


def test_a_sidecar_that_starts_beside_it_leaves_its_pending_clip_alone_and_picks_it_up(start, sdk):
    agent, messages = start(SLOW, sdk), sent(driving(0, 10, [5]))
    agent.hear(sdk, messages)
    eventually(agent.incidents)
    (partial := Path(".backtrail/clips/.clip-being-written.partial")).touch()
    with serving() as (_, client):
        assert ([each.clip.pending for each in client.list_incidents()], partial.exists()) == ([True], True)
        agent.child.terminate()
        (incident,) = eventually(lambda: [each for each in client.list_incidents() if not each.clip.pending])
        assert_whole(incident, messages)
        assert not client.status().problems


def test_a_sidecar_beside_it_never_asks_for_a_bridge_and_objects_to_one(start, sdk):
    agent = start(TEXT)
    with serving(config=Path("robot.toml").absolute()) as (_, client):
        assert "backtrail-agent status" in client.status().detectors[0].remedy
    with serving(config=Path("robot.toml").absolute(), bridge=sdk.url) as (_, client):
        assert "count twice" in str(client.status().problems)
        agent.child.kill()
        agent.child.wait()
        assert "count twice" not in str(client.status().problems)


def test_an_incident_outlives_a_kill_and_says_that_it_has_no_clip(start, sdk):
    agent = start(SLOW, sdk)
    agent.hear(sdk, sent(driving(0, 10, [5])))
    eventually(agent.incidents)
    agent.child.kill(), agent.child.wait()
    assert "No agent is running" in refusal("status")
    (partial := Path(".backtrail/clips/.clip-left.partial")).touch()
    age(partial)

    (incident,) = start(SLOW, sdk).terminate()
    assert (summary([incident]), incident.clip.pending, incident.clip.path) == ([("collision", 5)], False, "")
    assert ("stopped before it could write" in missing(incident), partial.exists()) == (True, False)


def test_a_copied_workspace_opens_elsewhere_and_a_damaged_record_is_named(start, sdk):
    agent, messages = start(TEXT, sdk, workspace="robot"), sent(driving(0, 20, [5, 15]))
    agent.hear(sdk, messages)
    eventually(lambda: agent.counters.clips_written == 2)
    agent.child.terminate(), agent.child.wait()
    shutil.copytree("robot", ".backtrail"), shutil.rmtree("robot")
    damaged = next(path for path in Path(".backtrail/agent").glob("*.record1") if len(path.stem) == 20)
    damaged.write_bytes(damaged.read_bytes()[:-7])

    with serving() as (_, client):
        found = client.list_incidents(with_linked=True)
        assert [f"{damaged.name} is no whole record" in problem for problem in client.status().problems] == [True]
    assert sorted(summary(found)) == [("collision", 5), ("collision", 15)]
    for incident in found:
        assert_whole(incident, messages)


def test_the_cap_takes_its_oldest_clips_and_spares_pinned_and_foreign_files(start, sdk):
    agent = start(TEXT, sdk)
    agent.hear(sdk, sent(driving(0, 100, [15, 35, 55, 75])))
    clips = [Path(incident.clip.path) for incident in agent.finished(4)]
    agent.terminate()
    backtrail.pin(clips[0].stem)
    foreign = [Path(shutil.copy(clips[0], clips[0].with_stem(name))) for name in ("mine", "f" * 20)]
    for older, path in enumerate(reversed([*foreign, *clips]), 1):
        age(path, seconds=100 * older)
    room = sum(path.stat().st_size for path in (foreign[1], clips[0], clips[3])) + 1000
    Path(".backtrail/backtrail.toml").write_text(f'[retention]\nmax_disk = "{room}B"\n')

    found = start(TEXT, sdk).terminate()
    assert [path.exists() for path in (*foreign, *clips)] == [True, True, True, False, False, True]
    assert [incident.clip.removed for incident in found] == [False, True, True, False]
    with pytest.raises(backtrail.NotFoundError, match="under its cap"):
        backtrail.clip(found[1].id, "out.mcap")


def test_on_a_full_disk_incidents_wait_and_are_written_once_there_is_room(start, sdk):
    agent = start(TEXT, sdk)
    resource.prlimit(agent.child.pid, resource.RLIMIT_FSIZE, (10, resource.RLIM_INFINITY))
    agent.hear(sdk, sent(driving(0, 10, [5])))
    eventually(lambda: agent.counters.clips_failed and "Incidents wait in memory" in agent.problems())
    assert "is not on disk yet" in refusal("save")
    resource.prlimit(agent.child.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    bump, _saved = agent.finished(2)
    assert (bump.clip.path, "could not be written" in missing(bump)) == ("", True)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o640), (0o007, 0o660), (0, 0o660)])
def test_only_its_user_and_where_the_umask_says_its_group_may_use_the_socket(start, umask, mode):
    deep = Path("a-long-name-" * 12, "workspace")
    agent = start(TEXT, workspace=deep, umask=umask)
    assert stat.S_IMODE((deep / "agent/socket").stat().st_mode) == mode
    assert json.loads(agent.ask("save", "--json"))["outcome"]["kind"] == "manual"


def test_a_second_agent_and_an_overlong_label_are_refused_and_the_first_goes_on(start):
    agent = start(TEXT)
    assert "Another agent is using the workspace" in refusal("run", "--http=127.0.0.1:0")
    assert "Cannot listen on" in refusal("run", "--workspace=other", "--http", agent.http.removeprefix("http://"))
    assert "at most 10000 bytes" in refusal("save", "--label", "x" * 100_000)
    agent.child.stdout.close()
    assert answer("save").startswith("Saved")


CURVE = '{"curves": [{"method": "METHOD_TEMPORAL", "scores": [0.9, 0.1], "probabilities": [0, 1], "reviews": 3}]}'


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({}, "stats", "The nearest is status"),
        ({}, "", "Give a command"),
        ({}, "--label x", "Give a command"),
        ({}, "serve --bridge ws://127.0.0.1:1", "command for that is run"),
        ({}, "run --ros2", "Only `backtrail serve` takes --ros2"),
        ({}, "--config robot.toml", "There is nothing to listen to"),
        ({}, "run --label x", "run takes no --label"),
        ({}, "run --config", "missing argument"),
        ({}, "run --config absent.toml", "There is no"),
        ({}, "run", "There is nothing to listen to"),
        ({}, "check --http 0.0.0.0:0", "Give a loopback address"),
        ({}, "check --bridge wss://127.0.0.1", "uses TLS"),
        ({"robot.toml": "\n[clip]\nbefor = 3"}, "check", "robot.toml line 3"),
        ({"robot.toml": "a\0b"}, "check", "is not a text file"),
        ({"robot.toml": "#" * (1 << 21)}, "check", "is over 1 MiB"),
        ({"robot.toml": 'message_definitions = ["absent"]'}, "check", "absent does not exist"),
        ({"b": ""}, "check --http=127.0.0.1:0 --baseline b", "b is no baseline"),
        ({"b": "x" * 100}, "check --http=127.0.0.1:0 --baseline b", "b is no baseline"),
        ({"c": "[" * 1000}, "check --http=127.0.0.1:0 --calibration c", "c is no calibration"),
        ({"c": CURVE}, "check --http=127.0.0.1:0 --calibration c", "rising scores"),
        ({"c": '{"embodiment": "arm"}'}, "check --http=127.0.0.1:0 --calibration c", 'only for "arm"'),
        ({"backtrail.toml": "[retention]\nmax_disk = 5"}, "run --http=127.0.0.1:0 --workspace .", "line 2: max_disk"),
        ({"backtrail.toml": '[retention]\nmaxdisk = "1GB"'}, "run --http=127.0.0.1:0 --workspace .", "has no key"),
        ({"taken": ""}, "run --http=127.0.0.1:0 --workspace taken", "Cannot write in the workspace"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_before_anything_is_written(files, arguments, said):
    for name, text in ({"robot.toml": TEXT} | files).items():
        Path(name).write_text(text)
    assert said in refusal(*arguments.split())
    assert not Path(".backtrail").exists()
