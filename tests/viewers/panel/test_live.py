"""The panel on a connection to the viewer port."""

import re

from playwright.sync_api import expect

from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED
from served import attributed, drive, put, robot, serving
from store.stored import incident
from viewers.panel.evidenced import EXCERPT, at, evidenced

HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>\u202e'


def rows(page):
    return page.get_by_role("listbox").get_by_role("option")


def sign_and_send(page, name="ops"):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".composer")).to_have_count(0)


def test_an_incident_appears_and_a_verdict_reaches_the_store_and_a_second_viewer(viewer):
    with serving(config=robot()) as (server, client):
        first, second = viewer(server), viewer(server)
        expect(first.get_by_text("No incidents yet")).to_be_visible()
        client.push(messages=drive(0, 8, bumps=[5]))
        expect(rows(first)).to_contain_text("Collision")
        first.get_by_role("button", name="Confirm lead 1").click()
        sign_and_send(first)

        (stored,) = client.list_incidents()
        (review,), lead = stored.reviews, stored.bindings[0]
        assert (stored.status, review.reviewer) == (STATUS_CONFIRMED, "ops")
        assert (review.topic, review.time_ns, review.end_ns) == ("/cmd", lead.time_ns, lead.end_ns)
        expect(rows(second)).to_contain_text("Confirmed")
        expect(second.get_by_label("Reviews and notes")).to_contain_text(re.compile("ops confirmed /cmd.*UTC · was "))

        first.get_by_role("button", name="Save now").click()
        expect(rows(second)).to_have_count(2)
        assert {each.outcome.kind for each in client.list_incidents()} == {"manual", "collision"}


def test_a_review_needs_no_pointer(viewer):
    put(evidenced(0xFF), incident(2), incident(1))
    with serving() as (server, client):
        page = viewer(server, width=360)
        expect(rows(page)).to_have_count(3)
        for key in ("Tab", "/", *"collision", "Enter", "r"):
            page.keyboard.press(key)
        expect(rows(page)).to_have_count(2)
        for key in ("Home", "Enter", "x", *"a test", "Tab", *"ops", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".composer")).to_have_count(0)
        expect(page.get_by_label("Finding")).to_contain_text("ops excluded this incident")
        assert page.locator(".page").evaluate("it => it.scrollWidth <= it.clientWidth")
        for key in ("j", "o", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".composer")).to_have_count(0)
        expect(page.get_by_label("Finding")).to_contain_text("ops put the cause outside the software")
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="To review")).to_have_text("To review 0")

        (outside,), (excluded,), _ = (each.reviews for each in client.list_incidents())
        assert (excluded.verdict, excluded.note) == (STATUS_EXCLUDED, "a test")
        assert (outside.verdict, outside.outside_software, outside.reviewer) == (STATUS_CONFIRMED, True, "ops")


def test_evidence_is_shown_and_a_score_is_never_a_probability(viewer):
    tied = {"kind": "REFUSAL_KIND_LEADS_TIED", "reason": "Both began within 20 ms."}
    held = {"status": "STATUS_NEEDS_REVIEW", "engine_status": "STATUS_NEEDS_REVIEW", "refusal": tied}
    thin = {"recordings": 1, "seconds": 14, "thin": True}
    put(evidenced(0x32, reviews=140), evidenced(0x33), evidenced(0x34, baseline=thin, **held), excerpt=EXCERPT)
    with serving() as (server, _):
        page = viewer(server)
        leads, finding = page.get_by_label("Leads"), page.get_by_label("Finding")
        expect(leads).to_contain_text("probability 0.93 (from 140 reviews)")
        expect(page.get_by_label("Chain").locator(".tag")).to_have_text(["decoy", "origin", "echo", "echo", "reaction"])
        expect(page.get_by_label("Timeline").locator(".departure")).to_have_count(5)
        expect(leads.get_by_role("figure").first).to_contain_text("expected ±0.1")
        expect(leads.locator("path.band")).to_have_count(2)
        rows(page).nth(2).click()
        expect(finding).to_contain_text("cannot be told apartBoth began within 20 ms.Thin baseline: only 14 s")
        expect(leads).to_contain_text("score 0.93")
        expect(leads).not_to_contain_text("probability")
        page.get_by_role("button", name="To review").click()
        expect(rows(page)).to_have_text([re.compile("Trusted.*spot check"), re.compile("Needs review")])


def test_a_drag_across_a_lane_names_another_span(viewer):
    put(evidenced(1), excerpt=EXCERPT)
    with serving() as (server, client):
        page = viewer(server)
        lane = page.get_by_role("group", name="/mode").locator(".track").bounding_box()
        ticks = page.locator(".timeline .ticks")
        x = [ticks.get_by_text(f"\N{MINUS SIGN}{second} s").evaluate("it => it.offsetLeft") for second in (3, 2)]
        page.mouse.move(lane["x"] + x[0], lane["y"] + 9)
        page.mouse.down()
        page.mouse.move(lane["x"] + x[1], lane["y"] + 9, steps=3)
        page.mouse.up()
        page.get_by_label("To, in seconds").fill("1.25")
        sign_and_send(page)
        (review,) = client.list_incidents()[0].reviews
        assert (review.topic, review.end_ns) == ("/mode", at(-1.25))
        assert abs(review.time_ns - at(-3)) < 30_000_000


def test_text_from_recordings_and_notes_stays_text(viewer):
    lead = {"topic": HOSTILE, "time_ns": 1, "reasons": [HOSTILE], "fields": [HOSTILE]}
    chain = [{"topic": HOSTILE, "reason": HOSTILE}]
    put(incident(9, kind=HOSTILE, robot=HOSTILE, bindings=[lead], chain=chain, caveats=[HOSTILE], recording=HOSTILE))
    with serving() as (server, client):
        page = viewer(server)
        page.get_by_role("button", name="Note", exact=True).click()
        page.get_by_label("Text").fill(HOSTILE)
        sign_and_send(page, HOSTILE)
        assert client.list_incidents()[0].notes[0].text == HOSTILE
        for part in ("Finding", "Chain", "Leads", "Reviews and notes"):
            expect(page.get_by_label(part)).to_contain_text(HOSTILE.replace("\u202e", r"\u202e"))
        assert "\u202e" not in page.inner_text("body")
        assert (page.locator("body img, body script").count(), page.evaluate("window.hacked")) == (0, None)


def test_ten_thousand_incidents_are_all_within_reach_and_few_are_drawn(viewer):
    put(*(incident(number * 10**9, robot=f"amr-{number}-x") for number in range(1, 10_001)))
    with serving() as (server, _):
        page = viewer(server)
        expect(page.get_by_role("button", name="All")).to_have_text("All 10,000")
        page.get_by_role("listbox").press("End")
        expect(rows(page).last).to_contain_text("amr-1-x")
        expect(rows(page).last).to_be_in_viewport()
        assert rows(page).count() < 40
        page.get_by_label("Search").fill("AMR-4711-x")
        expect(rows(page)).to_have_text([re.compile("amr-4711-x")])


def test_it_says_when_the_sidecar_is_gone_and_catches_up_when_it_is_back(viewer):
    put(incident(1))
    with serving() as (server, _):
        page = viewer(server)
        expect(rows(page)).to_have_count(1)
    expect(page.get_by_role("alert")).to_contain_text("No connection to the sidecar")
    expect(page.get_by_role("button", name="Exclude")).to_have_count(0)
    attributed(5)
    with serving(foxglove=server.foxglove_address):
        expect(rows(page)).to_have_count(2)
        expect(page.get_by_role("button", name="Exclude")).to_be_visible()


def test_a_click_plays_the_stored_clip_from_that_moment(viewer, tmp_path):
    (found,) = attributed(8)
    with serving(allowed_folders=[tmp_path]) as (server, _):
        page = viewer(server)
        page.get_by_title("Go to the outcome").click()
        expect(page.get_by_text("The viewer shows the stored clip")).to_be_visible()
        page.wait_for_function(f"host.times.includes('{found.outcome.time_ns}')")
        page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.get_by_role("status")).to_have_text("Workspace")


def test_a_refusal_that_the_viewer_drops_is_still_told(viewer):
    put(evidenced(1))
    with serving() as (server, _):
        page = viewer(server)
        page.get_by_role("button", name="Play").click()
        expect(page.locator(".toast")).to_contain_text("The sidecar refused")
