"""The panel on an opened clip, with its own connection to a sidecar."""

import pytest
from playwright.sync_api import expect

import backtrail
from backtrail.doors.access import Access
from served import TOKEN, WORKSPACE, Server, attributed, serving


@pytest.fixture
def clipped():
    """The incident of clip.mcap."""
    (found,) = attributed(8)
    backtrail.clip(found.id, "clip.mcap")
    return found


def test_a_click_seeks_and_a_verdict_and_a_note_reach_the_store_and_a_second_viewer(viewer, clipped):
    lead = clipped.bindings[0]
    with serving() as (server, client):
        page, second = viewer(clip="clip.mcap", sidecar=server), viewer(server)
        page.get_by_label("Timeline").get_by_label("Lead 1").click()
        assert page.evaluate("host.seeks") == [str(lead.time_ns)]
        expect(page.get_by_role("status")).to_contain_text(str(server.foxglove_address))
        for keys in (("n", *"here", "Tab", *"ops", "Enter"), ("c", "Enter")):
            for key in keys:
                page.keyboard.press(key)
            expect(page.locator(".composer")).to_have_count(0)

        stored = client.get(clipped.id)
        assert [(note.text, note.time_ns, note.author) for note in stored.notes] == [("here", lead.time_ns, "ops")]
        assert [(review.topic, review.time_ns) for review in stored.reviews] == [(lead.topic, lead.time_ns)]
        expect(second.get_by_label("Finding")).to_contain_text("ops confirmed /cmd")
        client.review(clipped.id, exclude=True, reviewer="qa")
        expect(page.get_by_label("Finding")).to_contain_text("qa excluded")


def test_with_no_sidecar_it_says_how_to_connect_and_the_token_stays_out_of_layouts_and_links(viewer, clipped):
    page = viewer(clip="clip.mcap")
    expect(page.get_by_text("stats and questions need a sidecar: run backtrail serve")).to_be_visible()
    expect(page.get_by_role("button", name="Exclude")).to_have_count(0)
    expect(page.get_by_label("Leads").locator("path.actual").first).to_be_attached()
    with Server(WORKSPACE, access=Access(token=TOKEN)) as server:
        address = f"ws://{server.foxglove_address}/"
        for query, shown in (("?token=wrong", "that the address has its token"), (f"?token={TOKEN}", "Confirm lead 1")):
            page.get_by_label("Sidecar address").fill(address + query)
            page.keyboard.press("Enter")
            expect(page.get_by_text(shown)).to_be_visible()
        assert page.evaluate("host.saved") == {"sidecar": address}
        page.get_by_label("Timeline").get_by_label("Lead 1").click()
        page.get_by_role("button", name="Copy link").click()
        expect(page.get_by_text("Copied a link")).to_be_visible()
        link = page.evaluate("navigator.clipboard.readText()")
    assert TOKEN not in link
    viewer(clip="clip.mcap", link=link).wait_for_function(f"host.seeks[0] === '{clipped.bindings[0].time_ns}'")


def test_a_sidecar_without_the_incident_offers_no_verdict(viewer, clipped, tmp_path):
    with Server(tmp_path / "other") as server:
        page = viewer(clip="clip.mcap", sidecar=server)
        expect(page.get_by_text("This sidecar does not have the incident")).to_be_visible()
        expect(page.get_by_role("button", name="Exclude")).to_have_count(0)


def test_beside_another_source_the_settings_bring_a_sidecars_incidents(viewer, clipped):
    page = viewer()
    expect(page.get_by_text("Nothing from Backtrail is open")).to_be_visible()
    with serving() as (server, _):
        typed = {"path": ["sidecar", "address"], "value": str(server.foxglove_address)}
        for action in ({"action": "update", "payload": typed}, {"action": "perform-node-action", "payload": {}}):
            page.evaluate("action => host.settings.actionHandler(action)", action)
        expect(page.get_by_role("listbox")).to_contain_text("E-stop")
