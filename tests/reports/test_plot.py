import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.model.v1.incident_pb2 import ROLE_DECISION, ROLE_OUTCOME, ROLE_SIGNAL, Excerpt, Incident, Series
from backtrail.reports import plot

S = 10**9
NAN = math.nan


def lead(topic, start_s, end_s):
    return {"topic": topic, "time_ns": int(start_s * S), "end_ns": int(end_s * S)}


def series(offsets_s, values, role=ROLE_SIGNAL, topic="/odom", **fields):
    return Series(topic=topic, field="x", role=role, offsets_s=offsets_s, values=values, **fields)


class Drawing:
    """A plot as an XML parser reads it, with places turned back into seconds by the plot's own tick labels."""

    def __init__(self, *all_series, leads=(), window_s=4):
        incident = Incident(outcome={"kind": "collision"}, window_ns=int(window_s * S), bindings=leads)
        self.root = ElementTree.fromstring(plot.standalone(incident, Excerpt(series=all_series)))
        self.lanes = self.having("series")
        self.ticks = {
            float(text.text.replace("\N{MINUS SIGN}", "-")): float(text.get("x")[:-1])
            for text in self.having("plot")[0].findall("{*}text")
            if re.fullmatch(r"[\N{MINUS SIGN}+]?[\d.e+\N{MINUS SIGN}]+", text.text)
        }

    def having(self, name, within=None):
        return [
            each for each in (self.root if within is None else within).iter() if name in each.get("class", "").split()
        ]

    def seconds(self, percent):
        first = min(self.ticks)
        return round(first * (self.ticks[0] - float(str(percent).rstrip("%"))) / (self.ticks[0] - self.ticks[first]), 1)

    def words(self, lane=0):
        return [text.text for text in self.lanes[lane].findall(".//{*}text") if text.text]

    def moves(self, name="curve"):
        """Each command of the path, with the time that it goes to."""
        found = re.findall(r"([MLH])(\d+)", self.having(name)[0].get("d"))
        return [(command, self.seconds(int(x) / 20)) for command, x in found]


def test_decisions_are_steps_that_start_with_the_value_in_force():
    drawing = Drawing(series([-30, -9, -3, -1], [9, 0.1, 0.35, 0.2], ROLE_DECISION))
    assert drawing.moves() == [("M", -4), ("H", -3), ("H", -1)]
    assert drawing.moves("held")[0] == ("M", -1)
    assert drawing.words() == ["0.1", "0.35"]


def test_higher_values_are_drawn_higher():
    low, high = Drawing(series([-3, -1], [-0.5, 0.5])).having("dot")
    assert float(high.get("cy")) < float(low.get("cy"))


def test_unknown_values_are_gaps():
    offsets, values = [-4, -3, -2, -1, 0], [0.1, 0.2, NAN, 0.3, 0.4]
    assert Drawing(series(offsets, values)).moves() == [("M", -4), ("L", -3), ("M", -1), ("L", 0)]
    steps = Drawing(series(offsets, values, ROLE_DECISION))
    assert steps.moves() == [("M", -4), ("H", -3), ("H", -2), ("M", -1), ("H", 0)]
    assert Drawing(series([-1], [NAN])).words() == ["unknown throughout"]


def test_only_sparse_or_lone_samples_are_dots():
    sparse = Drawing(series([-3, -1], [0.5, 0.7]))
    assert [sparse.seconds(dot.get("cx")) for dot in sparse.having("dot")] == [-3, -1]
    offsets = [index / 10 - 4 for index in range(40)]
    dense = Drawing(series(offsets, [0.5] * 19 + [NAN, 0.7, NAN] + [0.5] * 18))
    assert [dense.seconds(dot.get("cx")) for dot in dense.having("dot")] == [-2]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 0], ["0"]),
        ([0.35, 0.35], ["0.35"]),
        ([-0.005871, 0.35412], ["-0.006", "0.354"]),
        ([47.397742, 47.397751], ["47.397742", "47.397751"]),
        ([101325.2, 101311.7], ["101311.7", "101325.2"]),
        ([-1e308, 1e308], ["-1e+308", "1e+308"]),
    ],
)
def test_the_lowest_and_highest_value_are_labelled_so_that_they_differ(values, labels):
    assert Drawing(series([-2, -1], values)).words() == labels


def test_text_is_drawn_as_one_labelled_band_a_stretch():
    drawing = Drawing(series([-9, -3, -2, -1.5, -1], [0, 0, 1, NAN, 1], labels=["IDLE", "DOCK"]))
    bands = [band for band in drawing.lanes[0] if drawing.having("band", band)]
    assert [drawing.seconds(band.get("x")) for band in bands] == [-4, -2, -1]
    assert drawing.words() == ["IDLE", "DOCK", "DOCK"]


def test_leads_are_shaded_and_numbered_on_their_own_topics_lanes():
    leads = [lead("/cmd", -2, -0.5), lead("/plan", -12, -11), lead("/cmd", -3, -3)]
    drawing = Drawing(series([-1], [1]), series([-1], [1], topic="/cmd"), leads=leads)

    def spans(lane):
        edges = [(float(each.get("x")[:-1]), float(each.get("width")[:-1])) for each in drawing.having("lead", lane)]
        ranks = [badge.find("{*}text").text for badge in drawing.having("badge", lane)]
        return {rank: (drawing.seconds(x), drawing.seconds(x + w)) for rank, (x, w) in zip(ranks, edges, strict=True)}

    assert [spans(lane) for lane in drawing.lanes] == [{}, {"1": (-2, -0.5), "3": (-3, -3)}, {"2": (-12, -11)}]
    assert drawing.seconds(0) == -12
    assert drawing.seconds(drawing.having("window")[0].get("x1")) == -4
    assert drawing.seconds(drawing.having("moment")[0].get("x1")) == 0


def test_numbers_of_leads_at_one_time_do_not_cover_each_other():
    drawing = Drawing(leads=[lead("/cmd", -2, -2), lead("/cmd", -2.01, -2.01)])
    first, second = (float(badge.find("{*}circle").get("cy")) for badge in drawing.having("badge"))
    assert second - first >= 16


def test_the_axis_goes_a_little_past_the_outcome_when_samples_follow():
    assert Drawing(series([-1, 0.5], [0, 1])).seconds(100) == 0.5
    assert Drawing(series([-1, 60], [0, 1])).seconds(100) == 0.8


SERIES = st.builds(
    series,
    st.lists(st.floats(width=32), max_size=30).map(sorted) | st.lists(st.floats(-5, 1), max_size=30).map(sorted),
    st.lists(st.floats() | st.integers(-1, 3), max_size=30),
    st.integers(0, 4),
    st.text(),
    labels=st.lists(st.text(), max_size=2),
)


@given(st.lists(SERIES, min_size=1, max_size=3), st.sampled_from([0, 1e-9, 0.15, 5, 1e9]), st.floats(-1e9, 0))
def test_any_excerpt_gives_well_formed_svg_with_everything_on_the_axis(all_series, window_s, lead_s):
    drawing = Drawing(*all_series, window_s=window_s, leads=[lead(all_series[0].topic, lead_s, 0)])
    assert len(drawing.lanes) == len(all_series)
    assert 2 <= len(drawing.ticks) <= 7
    for element in drawing.root.iter():
        for name in {"x", "y", "cx", "cy", "x1", "width", "d"} & set(element.attrib):
            value = element.get(name)
            assert not re.search("nan|inf", value)
            assert not value.endswith("%") or 0 <= float(value[:-1]) <= 100


def test_a_rules_term_holds_to_the_outcome_and_is_named_without_the_rules_topic():
    term = Series(topic="/cmd_vel", field="speed(/odom)", role=ROLE_OUTCOME, offsets_s=[-9, -2], values=[0.1, 0.9])
    drawing = Drawing(term)
    assert drawing.moves() == [("M", -4), ("H", -2)]
    assert drawing.moves("held")[0] == ("M", -2)
    assert [each.text for each in drawing.having("topic")] == ["speed(/odom)"]
