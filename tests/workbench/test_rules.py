"""The rule language, form by form."""

from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from mcap.writer import Writer

import backtrail
from scenes import NAN, Raw, config, flag, ns, odometry, only, ros, rule, run, series, stream, times, twist, warnings


def matches(when, payloads):
    """The indexes of the messages for which `when` is true."""
    return times(run(series("/a", payloads), rule(when, fire="each")))


XS = [{"x": x} for x in (-2, 0, 1, 2.5, 31)]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("x", [0, 2, 3, 4]),
        ("not x", [1]),
        ("x == 1", [2]),
        ("x != 1", [0, 1, 3, 4]),
        ("x < 1", [0, 1]),
        ("x <= 1", [0, 1, 2]),
        ("x > 1", [3, 4]),
        ("1 <= x", [2, 3, 4]),
        ("x == 0x1F", [4]),
        ("x == 25e-1", [3]),
        ("x == -2", [0]),
        ("-x == 2", [0]),
        ("x == true", [2]),
        ("x + 2 * 3 == 7", [2]),
        ("(x + 2) * 3 == 9", [2]),
        ("x - 1 - 1 == 0.5", [3]),
        ("x / 2 == 0.5", [2]),
        ("x % 2 == 1", [2, 4]),
        ("1 / x > 0 or 1 / x <= 0", [0, 2, 3, 4]),
        ("abs(x) == 2", [0]),
        ("x == 0 or x > 0 and x > 30", [1, 4]),
        ("not x > 0 and x != 0", [0]),
        ("x > prev(x) + 1", [1, 3, 4]),
    ],
)
def test_numbers_compare_and_calculate_with_the_usual_precedence(when, expected):
    assert matches(when, XS) == expected


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("data", [1, 2]),
        ('data == "stop"', [1]),
        ("data != 'stop'", [0, 2]),
        ('contains(data, "top")', [1, 2]),
        ('contains(data, "\\"é")', [2]),
        ("data != prev(data)", [1, 2]),
    ],
)
def test_text_compares_and_is_true_when_not_empty(when, expected):
    assert matches(when, [ros("std_msgs/String", data=text) for text in ("", "stop", 'top "é"')]) == expected


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("position", [1, 2, 3]),
        ("position[0] == 5", [1]),
        ("position[-1] == 1", [1, 2]),
        ("not position[2] == 7", [2]),
        ("position[:] < 2", [1, 2]),
        ("not position[:] < 2", [0]),
        ("position[:] > velocity[:]", [2]),
    ],
)
def test_lists_are_read_by_index_or_by_any_known_element(when, expected):
    states = [([], []), ([5, 1], [6, 2]), ([NAN, 9, 1], [0, 8, 2]), ([NAN], [0])]
    payloads = [ros("sensor_msgs/JointState", position=position, velocity=velocity) for position, velocity in states]
    assert matches(when, payloads) == expected


def test_the_detail_names_the_element_that_matched():
    status = [{"level": 0, "name": "imu"}, {"level": 2, "name": "lidar"}]
    scene = [(0, "/a", ros("diagnostic_msgs/DiagnosticArray", status=status))]
    assert only(run(scene, rule("status[:].level >= 2"))).outcome.detail == "status[1].level was ERROR"


def test_whole_numbers_stay_exact_past_what_a_float_holds():
    payloads = [ros("std_msgs/UInt64", data=2**63 + n) for n in range(3)]
    assert matches(f"data - 1 == {2**63}", payloads) == [1]


@pytest.mark.parametrize(("when", "expected"), [("data == 0.1", [0]), ("data > 0.1", [1, 2]), ("data <= 0.2", [0, 1])])
def test_a_float32_equals_the_decimal_that_it_was_set_to(when, expected):
    assert matches(when, [ros("std_msgs/Float32", data=value) for value in (0.1, 0.2, 0.3)]) == expected


def test_another_topic_gives_its_latest_value_and_is_unknown_until_seen():
    scene = [*series("/a", [flag(True)] * 5), (1.5, "/odom", odometry(0.1)), (2.5, "/odom", odometry(2))]
    assert times(run(scene, rule("not /odom.twist.twist.linear.x > 1", fire="each"))) == [2]


def test_odd_names_go_in_backticks():
    scene = [(0, "/my-topic", {"x": 3}), *series("/a", [{"Motor Speed": 1}, {"Motor Speed": 4}])]
    assert times(run(scene, rule("`Motor Speed` > `/my-topic`.x"))) == [1]


def test_a_column_named_like_a_topic_takes_a_leading_dot():
    Path("a.csv").write_text("t,/estop/data\n1,0\n2,1\n")
    config(rule(".`/estop/data` == 1"))
    assert times(backtrail.attribute("a.csv", store=False), 0) == [2]


@pytest.mark.parametrize(("recorded", "named"), [("a", "/a"), ("/a", "a")])
def test_a_topics_leading_slash_is_optional(recorded, named):
    assert times(run(series(recorded, XS), rule("x == 1", topic=named))) == [2]


@pytest.mark.parametrize(
    ("when", "expected"),
    [("type == 9", [1]), ('type == "TYPE_STRING"', [1]), ("not options.packed and number == 0", [0, 1])],
)
def test_a_protobuf_enum_has_a_number_and_a_name_and_an_unset_message_has_defaults(when, expected):
    files = descriptor_pb2.FileDescriptorSet()
    descriptor_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    with Path("a.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        schema = writer.register_schema("google.protobuf.FieldDescriptorProto", "protobuf", files.SerializeToString())
        channel = writer.register_channel("/a", "protobuf", schema)
        for n, kind in enumerate((1, 9)):
            data = descriptor_pb2.FieldDescriptorProto(type=kind).SerializeToString()
            writer.add_message(channel, ns(n), data, ns(n))
        writer.finish()
    config(rule(when, fire="each"))
    assert times(backtrail.attribute("a.mcap", store=False)) == expected


def test_speed_and_turn_rate_are_the_sizes_of_a_twist():
    moving = ros("geometry_msgs/Twist", linear={"x": -3, "y": 4}, angular={"z": -2})
    assert matches("speed(/a) == 5 and turn_rate(/a) == 2", [twist(), moving]) == [1]


def test_a_boolean_that_stays_false_is_no_outcome_and_its_rising_edge_is_one():
    scene = stream("/a", lambda time: flag(30 <= time < 40), 0, 60)
    incident = only(run(scene, rule()))
    assert (incident.outcome.time_ns, incident.repeats, incident.outcome.held_from_start) == (ns(30), 0, False)


def test_a_json_message_or_a_row_with_one_boolean_fires_on_its_edge():
    assert times(run(series("/a", [{"on": value} for value in (False, True, True)]), rule())) == [1]
    Path("a.csv").write_text("t,on\n1,false\n2,true\n3,true\n")
    assert times(backtrail.attribute("a.csv", store=False), 0) == [2]


@pytest.mark.parametrize("payload", [ros("std_msgs/Empty"), twist(), {"a": False, "b": False}])
def test_any_other_message_fires_each_time_without_a_when(payload):
    assert times(run(series("/a", [payload] * 3), rule())) == [0, 1, 2]


def test_a_first_message_can_fire_and_says_that_it_held_from_the_start():
    result = run(series("/a", [flag(True), flag(False), flag(True)]), rule())
    assert [incident.outcome.held_from_start for incident in result.incidents] == [True, False]


def test_nan_neither_fires_nor_resets_a_rule():
    payloads = [ros("std_msgs/Float64", data=value) for value in (NAN, 0, 5, NAN, 5, 0, NAN)]
    assert times(run(series("/a", payloads), rule("data != 0"))) == [2]


def test_a_rule_that_was_never_decided_gets_a_warning():
    result = run(series("/a", [ros("std_msgs/Float64", data=NAN)] * 2), rule("data > 0"))
    assert not result.incidents
    assert "could never be decided" in warnings(result)


def test_cooldown_is_one_second_by_default_and_repeats_do_not_extend_it():
    result = run(series("/a", [twist()] * 6, step=0.4), rule(cooldown=None))
    assert (times(result), [incident.repeats for incident in result.incidents]) == ([0, 1.2], [2, 2])


def test_each_rule_has_its_own_cooldown():
    text = rule("x == 0", cooldown="1m") + rule("x == 1", cooldown="1m")
    assert times(run(series("/a", XS), text)) == [1, 2]


def test_for_is_timed_from_when_the_condition_began_and_needs_no_further_message():
    scene = [(1, "/a", flag(True)), (2.9, "/a", flag(False)), (4, "/a", flag(True)), *stream("/b", {}, 0, 7)]
    assert times(run(scene, rule("data", for_="2s"))) == [4]


def test_for_does_not_complete_after_the_recording_ends():
    assert times(run(stream("/a", flag(True), 0, 2), rule("data", for_="2s"))) == []


def test_silence_is_timed_at_the_last_message_plus_the_threshold():
    scene = stream("/a", {}, 0, 2) + stream("/a", {}, 2.4, 5) + stream("/a", {}, 9, 10)
    assert times(run(scene, rule("silent(/a) > 0.5"))) == [5.4]


@pytest.mark.parametrize(
    ("payload", "when", "said"),
    [
        (twist(), "linear.w > 1", r"line 4: /a .*no field `linear.w`.*x, y, z"),
        (twist(), "lineer.x > 1", r"did you mean `linear"),
        (twist(), "linear > 1", "a message; name one of its fields"),
        (twist(), 'linear.x == "1"', "a number, but it is used as text"),
        (twist(), "off_path(/a, /a) > 1", "has no field"),
        (flag(True), 'data == "true"', "write true or false bare"),
        (ros("std_msgs/String", data="3"), "data > 1", "text, but it is used as a number"),
        (ros("sensor_msgs/JointState"), "position > 1", r"position\[:\]"),
        ({"speed": 1}, "sped > 1", "did you mean `speed`"),
        (Raw(b"\0\1\0\0\1", "acme/msg/Secret"), "x > 1", "message_definitions"),
        (twist()._replace(data=b"\0\1\0\0"), "linear.x > 1", "do not fit the type"),
    ],
)
def test_a_rule_that_does_not_fit_the_type_is_an_error_and_never_a_quiet_nothing(payload, when, said):
    with pytest.raises(backtrail.ConfigError, match=said):
        run(series("/a", [payload] * 2), rule(when))


@pytest.mark.parametrize("early", [{}, {"fault": None}, {"fault": {}}])
def test_a_json_field_may_first_appear_late(early):
    assert times(run(series("/a", [early] * 300 + [{"fault": {"code": 7}}]), rule("fault.code == 7"))) == [300]


def test_a_json_list_that_is_absent_is_unknown_and_does_not_reset_the_rule():
    payloads = [{"codes": [0]}, {"codes": [7]}, {}, {"codes": [7]}, {"codes": []}, {"codes": [7]}]
    assert times(run(series("/a", payloads), rule("codes[:] == 7"))) == [1, 5]


def test_a_word_in_the_first_row_of_a_column_of_numbers_does_not_refuse_the_rule():
    Path("a.csv").write_text("t,x\n1,booting\n2,0\n3,5\n4,0\n5,0\n")
    config(rule("x > 1"))
    assert times(backtrail.attribute("a.csv", store=False), 0) == [3]


def test_a_few_malformed_messages_are_left_out_and_counted_as_lost():
    result = run(series("/a", [twist(), twist()._replace(data=b"\0\1\0\0"), twist(2)]), rule("linear.x > 1"))
    assert (times(result), result.complete) == ([2], False)
    assert "1 of 3 messages" in warnings(result)
