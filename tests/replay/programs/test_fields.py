import base64
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtrail.replay.programs.fields import Judge
from backtrail.replay.programs.values import python_line, read_line, strict_line

JUDGE = Judge("/a", 1e-6, {"/a.loose": 0.5, "/b.x": 9.0}, ("header.stamp",))
leaves = st.one_of(st.floats(), st.integers(-(2**63), 2**64), st.text('aé\n"N'), st.binary(), st.booleans())
names = st.text("abc", min_size=1)
messages = st.dictionaries(
    names, st.recursive(leaves, lambda it: st.lists(it) | st.dictionaries(names, it), max_leaves=8)
)


@settings(max_examples=30)
@given(messages)
def test_a_message_that_is_echoed_over_either_wire_is_the_same(message):
    def refuse(token):
        raise AssertionError(f"{token} is not JSON")

    assert not Judge("/a").mismatch(message, json.loads(strict_line(message), parse_constant=refuse))
    assert not Judge("/a").mismatch(message, read_line(python_line(message)))


@pytest.mark.parametrize(
    ("recorded", "produced", "field"),
    [
        ({"x": 0.10000000149011612}, {"x": 0.1}, None),
        ({"x": 1.0}, {"x": 1.00001}, "x"),
        ({"x": 1_760_000_000_000_000_000}, {"x": 1_760_000_000_000_000_001}, "x"),
        ({"x": math.nan}, {"x": 0.0}, "x"),
        ({"x": math.inf}, {"x": 1e308}, "x"),
        ({"x": 1.0}, {"x": 10**400}, "x"),
        ({"x": 1.0}, {"x": "1.0"}, "x"),
        ({"x": 0.0}, {"x": None}, "x"),
        ({"loose": {"x": [1.0]}}, {"loose": {"x": [1.4]}}, None),
        ({"loose": {"x": [1.0]}}, {"loose": {"x": [1.6]}}, "loose.x[0]"),
        ({"poses": [{"header": {"stamp": 1}}]}, {"poses": [{"header": {"stamp": 2}}]}, None),
        ({"a": {"x": 0.0, "name": "", "covariance": [0.0] * 9}}, {}, None),
        ({"a": {"x": 0.0, "y": 2.0}}, {}, "a.y"),
        ({"x": 0.0}, {"x": 0.0, "misspelt": 0.0}, "misspelt"),
        ({"x": [1, 2]}, {"x": [1, 2, 0]}, "x[2]"),
        ({"x": [1, 0]}, {"x": [1]}, "x[1]"),
        ({"data": b"abc"}, {"data": [97, 98, 99]}, None),
        ({"data": b"abc"}, {"data": base64.b64encode(b"abd").decode()}, "data[2]"),
    ],
)
def test_the_first_field_outside_its_tolerance_is_named(recorded, produced, field):
    found = JUDGE.mismatch(recorded, produced)
    assert (found and found.field) == field
