"""The leads, the evidence and the words."""

from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import backtrail
from backtrail.memory.account import account
from backtrail.model.v1 import incident_pb2 as pb
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.marks import marks_of
from rerun_scenes import draw, drawn, with_evidence
from scenes import STOP, config, decision, rule, series, stop_scene, write

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("demo")
    return workspace, backtrail.demo(workspace=workspace).incidents[0]


def rgba(color):
    return int.from_bytes(bytes((*color, 255)), "big")


def test_the_demos_first_screen_shows_the_failure_and_its_leads(demo):
    workspace, incident = demo
    saved, lead = draw(incident.id, workspace=workspace), incident.bindings[0]
    screen, start = saved.first_screen(), (lead.time_ns - incident.outcome.time_ns) / 1e9
    assert {kind for kind, _ in screen} == {"TextDocument", "3D", "2D", "TextLog", "StateTimeline", "TimeSeries"}
    assert any(name.startswith(f"{lead.topic}  {lead.fields[0]}") for _, name in screen)
    assert {"/bumper", lead.topic} <= set(saved.contents.key_lanes)
    assert saved.lane("/bumper")[0] == (0, "collision")
    assert next(time for time, state in saved.lane(lead.topic) if state.startswith("#1")) == pytest.approx(
        start, abs=0.1
    )
    chart = f"/evidence/{lead.topic[1:]}/{lead.fields[0]}"
    assert [saved.series(f"{chart}/{mark}")[0][0] for mark in ("_outcome", "_first")] == [0, pytest.approx(start)]
    assert saved.rows("/world/_outcome/label", "Points3D:labels") == [(None, ["collision"])]
    assert saved.at("/world/_leads/1/label", "Points3D:labels")[0].endswith(lead.topic)
    assert all(
        saved.data[f"/world/{name}"] for name in ("map", "footprint", "plan", "scan", "amcl_pose", "_trail/clip")
    )
    assert (saved.contents.skipped, saved.contents.notes) == ({}, {})
    ((_, (selection,)),) = saved.blueprint["/time_panel"]["TimePanelBlueprint:time_selection"]
    assert selection["min"] <= start * 1e9 < 0 < selection["max"]


def test_the_chain_and_what_was_expected_are_shown(demo):
    def edit(incident, excerpt):
        with_evidence(incident, excerpt)
        incident.bindings[0].confidence, incident.bindings[0].calibration_reviews = 0.97, 240

    saved = draw(demo[1].id, edit, demo[0])
    chart = "/evidence/amcl_pose/pose.pose.position.y"
    assert saved.series(f"{chart}/expected") == [(-5, 5.1), (-2.5, 5.11), (0, 5.12)]
    assert [saved.series(f"{chart}/{edge}")[0][1] for edge in ("lower", "upper")] == pytest.approx([5.02, 5.18])
    # The actual values are the clip's, which has the jump and goes on after the outcome.
    times, values = np.transpose(saved.series(f"{chart}/actual"))
    assert times.max() > 1
    assert values.max() == pytest.approx(5.93, abs=0.02)
    for lane, time, label, part in (
        ("/amcl_pose", -1.846, "#1 origin", pb.PART_ORIGIN),
        ("/cmd_vel", -1.75, "#2 echo", pb.PART_ECHO),
        ("/cmd_vel", -0.4, "#3 reaction", pb.PART_REACTION),
        ("/mode", -4.6, "decoy", pb.PART_DECOY),
        ("/odom", -1.7, "echo", pb.PART_ECHO),
    ):
        assert (time, label) in saved.lane(lane)
        paint = dict(zip(*(saved.at(lane, f"StateConfiguration:{part}") for part in ("values", "colors")), strict=True))
        assert paint[label] == rgba(colors.PARTS[part])
    text = saved.text()
    assert "probability 0.97 (from 240 reviews)" in text
    assert "score 0.45" in text
    assert "score 0.90" not in text
    assert "y was 5.93" in text.partition("### Leads")[0]
    text = saved.text("/details").partition("### Chain")[2]
    assert text.index("data was rare") < text.index("angular.z was -1.1") < text.rindex("linear.x was 0.2")


def test_a_lead_that_names_no_field_gets_a_chart_which_reaches_back_before_the_clip(demo):
    def edit(incident, excerpt):
        del incident.chain[:], incident.bindings[1:], incident.bindings[0].fields[:]
        kept = next(each for each in excerpt.series if each.topic == incident.bindings[0].topic)
        kept.CopyFrom(pb.Series(topic=kept.topic, field=kept.field, offsets_s=[-90, 0], values=[7, 8], expected=[7, 9]))

    saved, chart = draw(demo[1].id, edit, demo[0]), "/evidence/amcl_pose/pose.pose.position.y"
    assert saved.contents.evidence[0].title.startswith("/amcl_pose")
    first, *rest = saved.series(f"{chart}/actual")
    assert first == (-90, 7)
    assert max(value for _, value in rest) == pytest.approx(5.93, abs=0.02)
    assert not saved.data.get(f"{chart}/upper")


def test_no_decision_is_marked_as_the_finding_when_the_cause_is_outside_or_a_review_names_another():
    incident = pb.Incident(outcome={"time_ns": 90}, bindings=[{"topic": "/cmd", "time_ns": 70}])
    incident.refusal.kind = pb.REFUSAL_KIND_OUTSIDE_SOFTWARE
    incident.chain.add(topic="/imu", part=pb.PART_ORIGIN, time_ns=60)
    found = [(mark.topic, mark.label, mark.color) for mark in marks_of(incident)]
    assert found == [("/imu", "origin", colors.FIRST_LEAD), ("/cmd", "#1", colors.WEAK_LEAD)]
    incident.reviews.add(verdict=pb.STATUS_CONFIRMED, topic="/plan", time_ns=10)
    assert [(m.topic, m.label) for m in marks_of(incident) if m.color == colors.FIRST_LEAD] == [("/plan", "confirmed")]


def test_the_engines_origin_is_not_the_finding_once_a_review_puts_the_cause_outside():
    lead = {"topic": "/cmd", "time_ns": 70, "part": pb.PART_ORIGIN}
    incident = pb.Incident(outcome={"time_ns": 90}, bindings=[lead], chain=[{**lead, "role": pb.ROLE_DECISION}])
    incident.reviews.add(verdict=pb.STATUS_CONFIRMED, outside_software=True)
    assert [mark.color for mark in marks_of(incident)] == [colors.OTHER_ORIGIN]


def test_text_from_recordings_and_notes_stays_text():
    sly = "![a](http://a.invalid/a.png) <b>b</b> **c** [d](recording://d) `e` https://f.invalid &amp; | ~~g~~"

    def edit(incident, _):
        incident.notes.add(text=f"# {sly}\n\n    {sly}\n1. {sly}\n===", author=sly)
        incident.reviews.add(verdict=pb.STATUS_EXCLUDED, reviewer=sly, note=sly)
        incident.chain.add(topic=sly, reason=f"- {sly}", time_ns=incident.outcome.time_ns - 10**9)
        incident.identity.robot_id = sly

    scene = [*series(sly, [{sly: "a"}, {sly: sly}]), (2, "/a", {"bad": True}), (1, f"`{sly}", {"long": "x" * 5000})]
    saved = drawn(scene, decision(sly) + rule("bad"), edit)
    for entity in ("/account", "/details"):
        parser = MarkdownIt().enable(["table", "strikethrough"])
        tokens = [inner for token in parser.parse(saved.text(entity)) for inner in (token, *(token.children or ()))]
        kinds = {token.type for token in tokens}
        assert not kinds & {"image", "link_open", "html_inline", "html_block", "s_open", "code_block", "table_open"}
        assert not kinds & {"ordered_list_open", "em_open", "fence"}
        assert "h1" not in {token.tag for token in tokens}
        assert f"# {sly}" in [token.content for token in tokens if token.type == "text"]


def test_an_incident_whose_recording_is_gone_is_drawn_from_what_was_kept():
    (incident,) = backtrail.attribute(path := write(stop_scene(10)), config=config(STOP)).incidents
    path.unlink()
    saved = draw(incident.id)
    assert "is not there" in saved.text("/details")
    assert {value for _, value in saved.series("/evidence/cmd/linear.x/actual")} == {0.2, 0.9}
    words = MarkdownIt().parse(saved.text())
    assert account(incident) in ["".join(c.content for c in token.children or ()) for token in words]


def test_the_package_carries_the_blueprints():
    def files(folder):
        return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}

    carried = files(Path(colors.__file__).parent / "blueprints")
    assert carried == files(ROOT / "rerun_blueprints"), "stale: run scripts/generate"
    assert set(carried) == {"arm.yaml", "drone.yaml", "ground_robot.yaml", "group.yaml"}
