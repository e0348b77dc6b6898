"""The chain, expected against actual, and what a number is called, on every surface."""

import html
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import backtrail
from backtrail.cli import evidence_text, incident_text, main, text
from backtrail.model.v1.incident_pb2 import (
    PART_ORIGIN,
    ROLE_DECISION,
    ROLE_OUTCOME,
    ROLE_SIGNAL,
    STATUS_CONFIRMED,
    Excerpt,
    Series,
)
from backtrail.reports import plot, write_report
from reviewed import explained
from served import put, serving

everywhere = pytest.mark.parametrize("surface", ["show", "report.html", "report.md"])


def read(surface, incident, excerpt):
    """The text that a reader sees, on one line."""
    if surface == "show":
        return " ".join(" ".join(incident_text.full(incident, excerpt)).split())
    write_report(Path(surface), [(incident, excerpt)], [], [])
    source = Path(surface).read_text(encoding="utf-8")
    source = MarkdownIt().enable("table").render(source) if surface.endswith(".md") else source
    source = re.sub(r"<(style|svg class).*?</(style|figure)>", "", source, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", source)).split())


@everywhere
def test_the_chain_is_told_in_time_order_with_each_part_and_the_baseline(surface):
    incident, excerpt = explained()
    incident.baseline.thin = True
    seen = read(surface, incident, excerpt)
    assert re.search("Chain .*decoy /mode data.* origin /plan y.* echo /cmd_vel angular.z.* reaction /brake", seen)
    assert re.search("Leads .*/plan.{0,80}origin:? unexpected value", seen)
    assert "5be1c0de, from 1 h 30 min of normal running in 200 recordings (thin)" in seen
    assert "The baseline is thin" in seen


@everywhere
def test_a_number_is_a_probability_only_with_its_count_of_reviews(surface):
    before, after = (read(surface, *explained(reviews=reviews)).lower() for reviews in (0, 240))
    assert "score 0.93" in before
    assert not re.search(r"probability \d", before)
    assert not re.search(r"score \d", after)
    assert len(re.findall(r"probability 0\.\d\d \(?from 240 reviews", after)) == len(re.findall("probability 0", after))
    assert "probability 0.91" in after


@everywhere
def test_a_cause_outside_the_software_blames_no_lead_until_a_person_does(surface):
    incident, excerpt = explained(outside=True)
    seen = read(surface, incident, excerpt)
    assert "appears to lie outside the software, so no decision is blamed" in seen
    assert "(none is blamed)" in seen
    assert not re.search(r"first of 3 leads|[Cc]redit \d", seen)
    assert 'class="badge"' not in plot.inline(incident, excerpt)
    assert "/cmd_vel" not in " ".join(text.table([incident]))
    incident.reviews.add(verdict=STATUS_CONFIRMED, topic="/brake", time_ns=incident.outcome.time_ns)
    assert "is blamed" not in read(surface, incident, excerpt)
    assert "/brake: named by a review" in " ".join(text.table([incident]))


@everywhere
def test_what_people_and_robots_wrote_stays_text(surface):
    incident, excerpt = explained()
    nasty = "<img src=x> | *a* [b](c)"
    incident.chain[0].reason = incident.chain[0].field = incident.baseline.id = nasty
    incident.notes.add(text=f"{nasty}\n# {nasty}\x1b", author=nasty)
    incident.reviews.add(verdict=STATUS_CONFIRMED, topic="/plan", replaced_status=1, replaced_topic=nasty)
    seen = read(surface, incident, excerpt)
    assert seen.count(nasty) == 7
    assert "\x1b" not in seen


def test_show_marks_where_a_field_left_its_range_here_and_through_a_sidecar(capsys):
    incident, excerpt = explained()
    put(incident, excerpt=excerpt)
    main(["show", incident.id])
    local = capsys.readouterr().out
    assert "/plan y: 0.9 where 0.3 ± 0.05 was expected, 2 s before the outcome" in local
    # 48 columns hold 8 s, and the field is off from 3 s to 1 s before the outcome.
    assert f"\n{' ' * (14 + 30)}{'^' * 13}\n" in local
    with serving() as (server, _):
        main(["show", incident.id, "--server", address := str(server.grpc_address)])
    assert capsys.readouterr().out.replace(f" --server {address}", "") == local
    assert backtrail.show(incident.id).chain == incident.chain


def test_show_holds_a_state_between_its_changes_and_not_through_an_unknown():
    nan = float("nan")
    series = Series(offsets_s=[-9, -6, -4, -2, 0], values=[1, 1, 0, 0, 0], expected=[1, nan, 0, 1, 1])
    actual, expected, marks = (
        line[14:] for line in list(evidence_text.expectations(explained()[0], Excerpt(series=[series])))[2:5]
    )
    # A second is six columns.
    assert actual == "█" * 12 + " " * 12 + "▁" * 24
    assert expected == "█" * 12 + " " * 12 + "▁" * 12 + "█" * 12
    assert marks == " " * 36 + "^" * 12


def test_an_origin_outside_the_software_has_the_first_lane():
    incident, excerpt = explained(outside=True)
    (origin,) = (link.topic for link in incident.chain if link.part == PART_ORIGIN)
    excerpt.series.sort(key=lambda series: series.topic == origin)
    lanes = re.findall(r'"series (?:decision|signal)".*?"topic">([^<]*)', plot.inline(incident, excerpt))
    assert lanes[0] == origin


def test_a_rules_term_on_another_topic_carries_none_of_this_topics_leads():
    def badges(field):
        series = Series(topic="/plan", field=field, role=ROLE_OUTCOME, offsets_s=[0], values=[1])
        return plot.inline(explained()[0], Excerpt(series=[series])).partition("\n")[0].count('class="badge"')

    assert (badges("speed(/plan)"), badges("speed(/odom)")) == (1, 0)


def test_a_mode_names_the_state_that_was_expected_only_while_it_differs():
    series = Series(offsets_s=[-8, -6, -4, -2], values=[0, 0, 1, 1], expected=[0, 0, 0, 1], labels=["auto", "dry"])
    drawn = plot.inline(explained()[0], Excerpt(series=[series]))
    assert re.findall("<title>(.*?)</title>", drawn) == ["auto", "dry (expected auto)", "dry"]


def test_the_band_lies_a_tolerance_on_each_side_of_the_expected_line():
    series = Series(offsets_s=[-8, -4, 0], values=[0.5, 10.5, 0.5], expected=[3.5] * 3, tolerance=1)
    root = ElementTree.fromstring(plot.standalone(explained()[0], Excerpt(series=[series])))
    heights = {
        path.get("class"): sorted({float(y) for y in re.findall(r" ([\d.]+)", path.get("d"))})
        for path in root.findall(".//{*}path")
    }
    top, bottom = heights["curve"]
    values = {name: [10.5 - 10 * (y - top) / (bottom - top) for y in ys] for name, ys in heights.items()}
    assert (values["normal"], values["expected"]) == (pytest.approx([4.5, 2.5]), pytest.approx([3.5]))


@given(
    st.lists(st.tuples(st.floats(-9, 1, width=32), st.floats(), st.floats()), max_size=12),
    st.floats(),
    st.sampled_from([ROLE_DECISION, ROLE_SIGNAL]),
    st.sampled_from([[], ["idle", "dock"]]),
)
def test_any_numbers_can_be_shown(samples, tolerance, role, labels):
    offsets, values, expected = zip(*sorted(samples), strict=True) if samples else ([], [], [])
    series = Series(offsets_s=offsets, values=values, expected=expected, tolerance=tolerance, role=role, labels=labels)
    incident, excerpt = explained()[0], Excerpt(series=[series])
    root = ElementTree.fromstring(plot.standalone(incident, excerpt))
    assert not any(re.search("nan|inf", path.get("d")) for path in root.findall(".//{*}path"))
    assert not re.search(r"\b(nan|inf)\b", read("show", incident, excerpt))
