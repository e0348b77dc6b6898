import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.memory import likeness, shapes
from backtrail.model.v1.incident_pb2 import Excerpt, Series
from histories import failure

TIMES = [n / 10 - 5 for n in range(51)]
NUMBERS = st.lists(st.floats(), max_size=6)
SERIES = st.builds(
    Series,
    topic=st.sampled_from(["/a", "/b"]),
    offsets_s=st.just([-4, -2, -1, 0]) | st.lists(st.floats(width=32), max_size=6),
    values=st.lists(st.floats(), min_size=4, max_size=4) | NUMBERS,
    expected=st.lists(st.floats(), min_size=4, max_size=4) | NUMBERS,
    tolerance=st.floats(),
)
SIGNATURES = st.builds(
    likeness.signature,
    st.builds(failure, st.just(1), st.just(1), st.sampled_from([None, "/a", "/b"])),
    st.builds(Excerpt, series=st.lists(SERIES, max_size=3)),
)


def shape(value):
    return shapes.shape(Series(offsets_s=TIMES, values=map(value, TIMES)), 5)


def test_a_shape_is_the_same_in_any_unit_and_direction_and_tells_a_jump_from_a_wobble():
    jump = shape(lambda time: float(time > -0.5))
    assert shapes.likeness(jump, shape(lambda time: 700 - 30 * (time > -0.5))) == pytest.approx(1)
    assert shapes.likeness(jump, shape(lambda time: math.sin(9 * time))) < 0.1


@given(SIGNATURES, SIGNATURES)
def test_similarity_is_symmetric_and_from_0_to_1_whatever_the_numbers(one, other):
    value = likeness.similarity(one, other)
    assert 0 <= value <= 1
    assert value == pytest.approx(likeness.similarity(other, one))
    assert likeness.explained(one, other)[0]
