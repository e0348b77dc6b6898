"""Disorder, clock jumps, stamps of zero, and the ids that must hold through them."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import backtrail
from backtrail import RefusalKind
from scenes import (
    STOP,
    config,
    flag,
    in_order,
    ns,
    only,
    presses,
    rule,
    run,
    stop_scene,
    stream,
    table,
    times,
    twist,
    warnings,
    write,
)

DROPOUT = table("outcomes", preset="dropout", topic="/cmd")


def essence(result):
    return [(i.id, i.outcome, list(i.bindings), i.repeats, i.clip) for i in result.incidents]


def shifted(scene, by):
    return [(time + by, topic, payload) for time, topic, payload in in_order(scene)]


@pytest.mark.parametrize("block", [1, 7, 50])
@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_file_gives_the_ordered_files_result(block, seed):
    scene = in_order(stop_scene(9.05, 9.55, 15.05, end=40))
    blocks = [scene[start : start + block] for start in range(0, len(scene), block)]
    random.Random(seed).shuffle(blocks)
    ordered = run(scene, STOP + DROPOUT)
    assert times(ordered) == [9.05, 15.05]
    assert essence(run([m for part in blocks for m in part], STOP + DROPOUT, sort=False)) == essence(ordered)


def test_a_clock_that_steps_back_invents_nothing_and_is_reported():
    pressed = stream("/estop", lambda time: flag(time >= 10), 0, 20)
    first = in_order(stream("/cmd", twist(1), 0, 20) + pressed)
    second = in_order(stream("/cmd", twist(1), 5.03, 20.03) + stream("/estop", flag(True), 5.03, 20.03))
    result = run(first + second, STOP + DROPOUT, sort=False)
    assert times(result) == [10]
    assert "jumps back" in warnings(result)


def test_no_lead_crosses_a_step_back():
    first = in_order(stream("/cmd", twist(1), 0, 20) + stream("/estop", flag(False), 0, 20))
    second = stream("/estop", lambda time: flag(time >= 12), 10.05, 20.05)
    incident = only(run(first + second, STOP, sort=False))
    assert (list(incident.bindings), incident.refusal.kind) == ([], RefusalKind.REFUSAL_KIND_DIFFERENT_CLOCKS)
    assert incident.clip.start_ns == ns(10.05)


def test_a_simulation_that_restarts_gives_two_incidents_at_one_time():
    scene = in_order(stop_scene(10))
    result = run(scene + shifted(stream("/cmd", twist(2), 0, 20) + presses(10), 0), STOP, start_ns=10**9, sort=False)
    assert times(result, 10**9) == [10, 10]
    assert len({incident.id for incident in result.incidents}) == 2


@pytest.mark.parametrize("jump", [120, 86_400 * 365 * 20])
def test_a_jump_forward_is_no_dropout_and_completes_no_for(jump):
    scene = stream("/cmd", twist(), 0, 10) + stream("/cmd", twist(1), 10, 11) + stream("/cmd", twist(), jump, jump + 5)
    result = run(scene, DROPOUT + rule("linear.x > 0", topic="/cmd", for_="5s"))
    assert times(result) == []
    assert "no dropout" in warnings(result)
    assert result.recordings[0].duration_ns < 20 * 10**9


def test_a_short_silence_of_every_topic_is_still_a_dropout():
    assert times(run(stream("/cmd", twist(), 0, 10) + stream("/cmd", twist(), 40, 45), DROPOUT)) == [10.9]


@pytest.mark.parametrize("place", [0, 100, 1000])
def test_a_stamp_of_zero_is_counted_and_hidden_from_rules(place):
    scene = in_order(stop_scene(10))
    scene[place:place] = [(None, "/estop", flag(True)), (None, "/cmd", twist(9))]
    result = run(scene, STOP + DROPOUT, sort=False)
    recording = result.recordings[0]
    assert (times(result), result.complete) == ([10], True)
    assert (recording.messages, recording.start_ns) == (len(scene), ns(0))
    assert "time of zero" in warnings(result)


def test_a_clock_that_really_starts_at_zero_is_seen_from_its_first_message():
    assert times(run(stream("/estop", flag(True), 0, 2) + stream("/cmd", twist(), 0, 2), STOP, start_ns=0), 0) == [0]


def test_an_id_follows_tenant_robot_rule_and_time_and_nothing_else():
    def id_of(text, time=10, end=20):
        return only(run(stop_scene(time, end=end), text)).id

    assert id_of(STOP) == id_of('policy_version = "2"\n' + STOP + 'window = "9s"', end=30)
    others = [id_of('tenant_id = "t"\n' + STOP), id_of('robot_id = "r"\n' + STOP), id_of(STOP + 'name = "n"')]
    assert len({id_of(STOP), id_of(STOP, time=11), *others}) == 5


def test_two_boots_with_an_outcome_at_the_same_uptime_get_two_ids_that_survive_a_move():
    config(STOP)
    paths = [write(stop_scene(10, end=end), f"boot{end}.mcap", start_ns=10**9) for end in (20, 21)]
    ids = [incident.id for incident in backtrail.attribute(paths, store=False).incidents]
    assert len(set(ids)) == 2
    assert only(backtrail.attribute(paths[0].rename("moved.mcap"), store=False)).id == ids[0]


def test_episodes_have_their_own_clocks_states_ids_and_tasks():
    Path("set/meta").mkdir(parents=True)
    Path("set/data/chunk-000").mkdir(parents=True)
    Path("set/meta/info.json").write_text('{"codebase_version": "v2.1", "robot_type": "so100", "features": {}}')
    Path("set/meta/tasks.jsonl").write_text('{"task_index": 0, "task": "pick"}\n{"task_index": 1, "task": "put"}\n')
    for episode in range(2):
        columns = {"timestamp": [0, 0.5, 1], "episode_index": [episode] * 3, "task_index": [episode] * 3}
        columns |= {"action": [0.0, 1, 1], "dropped": [False, False, True]}
        pq.write_table(pa.table(columns), f"set/data/chunk-000/episode_{episode:06}.parquet")
    config(table("decisions", topic="/frames", fields=["action"]) + rule("dropped", topic="/frames", cooldown="1m"))
    result = backtrail.attribute("set")
    identities = [(i.identity.embodiment, i.identity.task_id, i.identity.episode_id) for i in result.incidents]
    assert (times(result, 0), identities) == ([1, 1], [("so100", "pick", "0"), ("so100", "put", "1")])
    assert result.added == 2

    with pytest.raises(backtrail.UsageError, match="Add --episode"):
        backtrail.attribute("set", at="0.7s")
    reported = [i for i in backtrail.attribute("set", at="0.7s", episode="1").incidents if i.HasField("reported")]
    assert [incident.identity.episode_id for incident in reported] == ["1"]
