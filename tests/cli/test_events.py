"""One failure is one entry, on every surface."""

import json
from pathlib import Path

import pytest

import backtrail
from backtrail.cli import main
from backtrail.model.v1.viewer_pb2 import CatchUpRequest
from backtrail.workbench.sidecar import Sidecar
from scenes import STOP, config, ns, rule, stop_scene, write
from served import WORKSPACE, drive, eventually, robot, serving


@pytest.fixture
def stuck():
    """An e-stop at 10 s, whose goal is aborted 12 s later, and another e-stop at 70 s."""
    config(STOP + rule("aborted", "/goal_status", "goal_aborted"))
    return str(write([*stop_scene(10, 70, end=80), (22, "/goal_status", {"aborted": True})]))


def printed(capsys, *arguments):
    assert main(arguments) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("flags", [[], ["--no-store"]])
def test_attribute_shows_an_event_once_in_the_given_zone_and_json_has_each(stuck, capsys, flags):
    text = printed(capsys, "attribute", stuck, "--tz", "Asia/Kolkata", "--report", "report.md", *flags)
    assert text.splitlines()[0].endswith("  14:23:30, e-stop, then goal aborted; cause unknown")
    assert "2025-10-09 14:23:30.000 +05:30" in text
    assert "goal_aborted on /goal_status, 12 s later" in text
    assert f"2 incidents{'' if flags else ' (2 new)'} with 1 more linked in" in text
    assert Path("report.md").read_text().startswith("# 2 incidents")
    first, abort, later = map(json.loads, printed(capsys, "attribute", stuck, "--json", *flags).splitlines())
    assert [each["linked_to"] for each in (first, abort, later)] == ["", first["id"], ""]
    assert [each["id"] for each in first["linked"]] == [abort["id"]]


def test_lists_the_queue_and_viewers_have_each_event_once(stuck, capsys):
    result = backtrail.attribute(stuck, tz="+05:30")
    ids = [result.incidents[0].id, result.incidents[2].id]
    with Sidecar(WORKSPACE) as sidecar:
        caught = sidecar.catch_up(CatchUpRequest()).incidents
    for shown in (result.events, backtrail.list_incidents(), backtrail.review_queue(), caught):
        assert sorted(each.id for each in shown) == sorted(ids)
    assert printed(capsys, "list").splitlines()[1].startswith(f"{ids[0][:10]}  14:23:30, e-stop, then goal aborted")
    assert len(printed(capsys, "list", "--json").splitlines()) == 3
    assert f"part of the event that {ids[0]}" in backtrail.account(backtrail.show(result.incidents[1].id))
    assert backtrail.review(ids[0], confirm=1).summary.endswith(
        "/cmd went wrong, e-stop, then goal aborted (confirmed)"
    )


def test_a_bag_of_what_was_seen_live_adds_no_entry():
    with serving(config=robot()) as (_, client):
        client.push(drive(0, 10, bumps=[5]))
        (live,) = eventually(client.list_incidents)
        scene = [((m.log_time_ns - ns(0)) / 1e9 - 0.003, m.topic, json.loads(m.json)) for m in drive(0, 10, [5])]
        nameless = config(rule("hit", "/bumper", "collision", name="bump"), "bag.toml")
        result = backtrail.attribute(write(scene), config=nameless)
        assert (result.added, result.incidents[0].linked_to) == (0, live.id)
        assert [each.id for each in client.list_incidents()] == [live.id]
        assert len(client.list_incidents(with_linked=True)) == 2


def test_an_unknown_zone_is_refused_before_anything_is_read(stuck, capsys):
    assert main(["attribute", stuck, "--tz", "Mars/Olympus"]) == 2
    assert "not a known time zone" in capsys.readouterr().err
