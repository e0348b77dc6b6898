"""Filters, keys, and what holds from the start."""

import random

import pytest

import backtrail
from scenes import flag, only, ros, rule, run, seconds, series, stream, times, warnings


def diagnostics(**levels):
    return ros("diagnostic_msgs/DiagnosticArray", status=[{"name": n, "level": level} for n, level in levels.items()])


def goals(*statuses):
    listed = [{"goal_info": {"goal_id": {"uuid": [goal] * 16}}, "status": status} for goal, status in statuses]
    return ros("action_msgs/GoalStatusArray", status_list=listed)


def fired(result):
    return [(seconds(incident.outcome.time_ns), incident.outcome.key) for incident in result.incidents]


THINGS = [
    {"source": "a", "things": [{"name": "box", "size": 1, "at": {"x": -3}}, {"name": "cup", "size": 5}]},
    {"source": "b", "things": [{"name": "cup", "size": 2}, {"name": "box", "size": 7, "at": {"x": 1}}]},
    {"source": "a", "things": [{"name": "cup", "size": 9}]},
    {"source": "a", "things": [{"name": "box", "size": 8}]},
]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ('things[:]{name=="box"}.size > 4', [1, 3]),
        ("things[:]{ name != 'box' }.size > 4", [0, 2]),
        ('things[:]{size>=7}{size<9}.name == "box"', [1, 3]),
        ("things[:]{at.x==-3}.size", [0]),
        ('things[0]{name=="cup"}.size > 0', [1, 2]),
        ('{source=="a"}.things[:].size > 6', [2, 3]),
        ('things[:]{name=="box"}.size > things[:]{name=="cup"}.size', [1]),
        ('things[:]{name=="box"}.size - prev(things[:]{name=="box"}.size) == 1', [3]),
    ],
)
def test_a_filter_selects_elements(when, expected):
    assert times(run(series("/a", THINGS), rule(when, fire="each"))) == expected


def test_a_message_without_the_element_leaves_the_edge_alone():
    messages = [diagnostics(lidar=0), diagnostics(lidar=2), diagnostics(imu=0), diagnostics(), diagnostics(lidar=2)]
    incident = only(run(series("/a", messages), rule('status[:]{name=="lidar"}.level >= 2')))
    assert (seconds(incident.outcome.time_ns), incident.outcome.detail) == (
        1,
        'status[:]{name=="lidar"}.level was ERROR',
    )


def test_another_topic_gives_the_latest_element_that_passed():
    scene = [*series("/d", [diagnostics(lidar=2), diagnostics(imu=0)]), (5, "/a", {"x": 1})]
    assert times(run(scene, rule('x and /d.status[:]{name=="lidar"}.level == 2'))) == [5]


def test_nested_filters_agree_with_plain_loops():
    chance = random.Random(6)

    def status():
        values = [
            {"key": chance.choice("tv"), "value": f"{chance.randrange(9)}.5 C"} for _ in range(chance.randrange(4))
        ]
        return {"name": chance.choice("ab"), "values": values}

    lists = [[status() for _ in range(chance.randrange(5))] for _ in range(150)]
    expected = [
        number
        for number, statuses in enumerate(lists)
        if any(s["name"] == "a" and v["key"] == "t" and v["value"] > "6" for s in statuses for v in s["values"])
    ]
    when = 'number(status[:]{name=="a"}.values[:]{key=="t"}.value) > 6'
    for encode in (lambda **fields: ros("diagnostic_msgs/DiagnosticArray", **fields), dict):
        scene = series("/a", [encode(status=statuses) for statuses in lists])
        assert times(run(scene, rule(when, fire="each"))) == expected


def test_a_second_aborted_goal_is_its_own_incident():
    messages = [goals((1, 2)), goals((1, 6)), goals((1, 6), (2, 2)), goals((2, 6), (1, 6)), goals((2, 6), (3, 4))]
    result = run(series("/a", messages), rule("status_list[:].status == 6", cooldown="1m"))
    assert fired(result) == [(1, "01" * 16), (3, "02" * 16)]
    assert [incident.outcome.detail for incident in result.incidents] == ["status_list[0].status was ABORTED"] * 2


def test_components_that_fail_together_have_different_ids():
    result = run(series("/a", [diagnostics(a=0, b=0), diagnostics(a=2, b=3)]), rule("status[:].level >= 2"))
    assert fired(result) == [(1, "a"), (1, "b")]
    assert len({incident.id for incident in result.incidents}) == 2


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"when": "status[:].level == 2", "key": ""}, [(1, "")]),
        ({"when": "not status[:].level == 0"}, [(2, "")]),
        ({"when": "status[:].level == 2 and status[:].level == 0"}, [(1, "")]),
        ({"when": 'status[:].level == 2 and status[:].name == "b"', "key": "status[:].name"}, [(2, "b")]),
    ],
)
def test_a_key_is_not_assumed_where_it_would_change_the_meaning(settings, expected):
    messages = [diagnostics(a=0, b=0), diagnostics(a=2, b=0), diagnostics(a=2, b=2)]
    assert fired(run(series("/a", messages), rule(**settings))) == expected


def test_keyed_edges_agree_with_a_dictionary():
    chance, state, expected, messages = random.Random(2), {}, [], []
    for time in range(300):
        levels = {name: chance.choice([0, 2, 2]) for name in chance.sample("abcde", chance.randrange(4))}
        expected += [(time, name) for name, level in levels.items() if level and not state.get(name)]
        state |= levels
        messages.append(diagnostics(**levels))
    assert fired(run(series("/a", messages), rule("status[:].level == 2"))) == expected


def test_each_key_has_its_own_for_and_prev():
    def joints(time):
        efforts = {"wrist": 20.0 * (1 <= time < 1.5), "elbow": 20.0 * (time >= 1.2)}
        names = sorted(efforts, reverse=round(time * 10) % 2)
        return ros("sensor_msgs/JointState", name=names, effort=[efforts[name] for name in names])

    scene = stream("/a", joints, 0, 4)
    assert fired(run(scene, rule("effort[:] > 10", key="name[:]", for_="1s"))) == [(1.2, "elbow")]
    assert fired(run(scene, rule("effort[:] < prev(effort[:])", key="name[:]"))) == [(1.5, "wrist")]


def test_a_plain_field_is_a_key_with_its_own_cooldown():
    scene = series("/a", [{"node": node, "level": 40} for node in "aaba"])
    result = run(scene, rule("level >= 40", key="node", fire="each", cooldown="1m"))
    assert fired(result) == [(0, "a"), (2, "b")]
    assert [incident.repeats for incident in result.incidents] == [2, 0]


def test_a_flood_of_new_keys_does_not_push_out_a_standing_one():
    messages = [
        ros(
            "diagnostic_msgs/DiagnosticArray",
            status=[{"name": "old", "level": 2}, *({"name": f"{n}.{k}"} for k in range(100))],
        )
        for n in range(60)
    ]
    assert fired(run(series("/a", messages), rule("status[:].level == 2"))) == [(0, "old")]


def test_what_is_set_from_the_start_can_be_ignored_until_it_clears():
    scene = series("/a", [flag(is_set) for is_set in (True, True, False, True)])
    assert times(run(scene, rule())) == [0, 3]
    assert times(run(scene, rule(ignore_start="2s"))) == [3]
    assert times(run(series("/a", [flag(True)] * 3), rule("data", ignore_start="2s", fire="each"))) == [2]
    late = [(0, "/b", {"x": 0}), (9, "/a", flag(True))]
    assert times(run(late, rule(ignore_start="2s"))) == [9]


def test_a_component_that_fails_from_the_start_hides_no_other():
    messages = [diagnostics(gps=2), diagnostics(fan=2), diagnostics(gps=2), diagnostics(gps=2, lidar=2)]
    result = run(series("/a", messages), rule("status[:].level == 2", ignore_start="2s"))
    assert fired(result) == [(3, "lidar")]
    assert not only(result).outcome.held_from_start


def test_lately_remembers_a_message_that_others_followed():
    commands = [(0.5, "/b", {"command": 176}), (0.6, "/b", {"command": 1})]
    text = rule("x and not lately(/b.command == 176, 2)", fire="each")
    assert times(run(series("/a", [{"x": 1}] * 4) + commands, text)) == [0, 3]
    alone = run(series("/a", [{"x": 1}]), text)
    assert (times(alone), warnings(alone)) == ([0], "")


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"when": 'status[:]{name="a"}.level'}, "write == to compare"),
        ({"when": "status[:]{name==lidar}.level"}, "text in quotes"),
        ({"when": 'status[:]{name=="a" and level==1}.level'}, "braces of its own"),
        ({"when": 'status[:]{name=="a"}'}, "name a field after the filter"),
        ({"when": 'status[:]{nmae=="a"}.level'}, r"did you mean `status\[:\].name`"),
        ({"when": "status[:]{name==1}.level"}, "put the value in quotes"),
        ({"when": "status[:].level", "key": "status[:].values[:].key"}, r"at most one \[:\]"),
        ({"when": "status[:].level", "key": "status[:].id"}, "has no field"),
        ({"when": "lately(status[:].level)"}, "and seconds"),
    ],
)
def test_a_mistake_is_named_with_its_line(settings, told):
    with pytest.raises(backtrail.ConfigError, match=rf"(?s)line \d.*{told}"):
        run(series("/a", [diagnostics(a=0)]), rule(**settings))
