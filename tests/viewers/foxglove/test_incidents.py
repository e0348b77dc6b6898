"""Backtrail's own topics and services, as a viewer that knows only the protocol meets them."""

import time

import pytest

import backtrail
from scenes import ns
from served import attributed, drive, eventually, put, robot, serving
from store.stored import incident
from viewer_client import SUBPROTOCOLS, Refused, Viewer

UPDATES, INCIDENTS, BINDINGS = "/backtrail/updates", "/backtrail/incidents", "/backtrail/bindings"


def updated(viewer):
    return {each.id: each for update in viewer.values(UPDATES) for each in update.incidents}


@pytest.mark.parametrize("subprotocol", SUBPROTOCOLS)
def test_either_subprotocol_decodes_a_live_incident_from_the_advertised_schemas(subprotocol):
    with serving(config=robot()) as (server, client), Viewer(server.foxglove_address, subprotocols=[subprotocol]) as v:
        assert v.socket.subprotocol == subprotocol
        (first,) = v.subscribe(UPDATES, INCIDENTS, BINDINGS).values(UPDATES)
        assert (first.sequence, first.cursor) == (1, v.call("catch_up")["cursor"])
        client.push(drive(0, 8, bumps=[5]))
        found, lead = v.values(INCIDENTS)[0], v.values(BINDINGS)[0]
        assert (found.outcome.kind, found.outcome.time_ns) == ("collision", ns(5))
        assert (lead.topic, lead.incident_id) == ("/cmd", found.id)
        eventually(lambda: found.id in updated(v) and updated(v)[found.id].clip.path)


def test_a_verdict_and_a_note_reach_the_store_and_a_second_viewer():
    (stop,) = attributed(10)
    with serving() as (server, _), Viewer(server.foxglove_address) as one, Viewer(server.foxglove_address) as other:
        other.subscribe(UPDATES).values(UPDATES)
        verdict = {"incident_id": stop.id[:6], "verdict": "STATUS_EXCLUDED", "reviewer": "tester"}
        assert one.call("review", review=verdict)["incident"]["status"] == "STATUS_EXCLUDED"
        one.call("note", note={"incident_id": stop.id, "text": "<b>a test</b>", "time_ns": str(ns(9))})
        eventually(lambda: stop.id in updated(other) and updated(other)[stop.id].notes)
        assert one.call("get_incident", id=stop.id, with_excerpt=True)["excerpt"]["series"][0]["topic"] == "/estop"
        assert one.call("save", label="odd")["incident"]["outcome"]["detail"] == "odd"
    stored = backtrail.show(stop.id)
    assert (stored.reviews[0].reviewer, stored.notes[0].text, stored.notes[0].time_ns) == (
        "tester",
        "<b>a test</b>",
        ns(9),
    )


def test_a_late_viewer_gets_only_the_open_incidents():
    first, closed, last = attributed(10, 13, 16)
    with serving() as (server, _), Viewer(server.foxglove_address) as viewer:
        viewer.call("review", review={"incident_id": closed.id, "verdict": "STATUS_EXCLUDED"})
        with Viewer(server.foxglove_address) as late:
            late.settle().subscribe(INCIDENTS, BINDINGS).settle()
            assert [each.id for each in late.values(INCIDENTS, 2)] == [first.id, last.id]
            assert {each.incident_id for each in late.values(BINDINGS)} == {first.id, last.id}


def test_a_storm_of_changes_is_coalesced_and_numbered():
    (stop,) = attributed(10)
    with serving() as (server, _), Viewer(server.foxglove_address) as viewer:
        began = time.monotonic()
        viewer.subscribe(UPDATES).values(UPDATES)
        for number in range(40):
            viewer.call("note", note={"incident_id": stop.id, "text": f"note {number}"})
        eventually(lambda: stop.id in updated(viewer) and len(updated(viewer)[stop.id].notes) == 40)
        updates = viewer.values(UPDATES)
        assert [update.sequence for update in updates] == list(range(1, len(updates) + 1))
        assert len(updates) <= 1 + 4 * (time.monotonic() - began)


def test_a_viewer_catches_up_in_pages_after_a_restart():
    put(incident(0))
    with serving() as (server, _), Viewer(server.foxglove_address) as viewer:
        cursor = viewer.subscribe(UPDATES).values(UPDATES)[0].cursor
    missed = [incident(number) for number in range(1, 601)]
    put(*missed)
    with serving() as (server, _), Viewer(server.foxglove_address) as viewer:
        first = viewer.call("catch_up", cursor=cursor)
        second = viewer.call("catch_up", cursor=first["cursor"])
        assert (first["more"], first["reset"], second["more"]) == (True, False, False)
        assert sorted(each["id"] for each in first["incidents"] + second["incidents"]) == sorted(i.id for i in missed)
        assert viewer.call("catch_up", cursor="0123456789abcdef-5")["reset"]
        assert len(viewer.subscribe(INCIDENTS).values(INCIDENTS, 100)) == 100


@pytest.mark.parametrize(
    ("service", "body", "says"),
    [
        ("get_incident", {"id": "ffff"}, "has no incident 'ffff'"),
        ("catch_up", {"cursor": "yesterday"}, "is no cursor"),
        ("review", {"reviev": {}}, "The nearest is 'review'"),
    ],
)
def test_a_refusal_is_a_failure_with_its_sentence(service, body, says):
    with serving() as (server, _), Viewer(server.foxglove_address) as viewer:
        with pytest.raises(Refused, match=says):
            viewer.call(service, **body)
        assert viewer.call("status")["version"]
        assert says in viewer.statuses[0]
