"""Events, similar incidents, resolutions, stats and questions in the panel."""

import re

import pytest
from playwright.sync_api import expect

import backtrail
from backtrail.model.v1 import incident_pb2 as contract
from histories import at, failure, stored_run
from model_stand_ins import Local
from outbox_rig import settings
from served import attributed, put, serving
from viewers.panel import evidenced
from viewers.panel.test_live import HOSTILE, rows

FIXED, TICKET = failure(1, 1).id, "https://tracker.example/NAV-142"


@pytest.fixture
def history():
    """A failure in 10 h of v1, which is fixed; a good 10 h; and two more like it in 5 h of v2."""
    stored_run(0, 10, failure(1, 1), policy_version="v1")
    backtrail.resolve(FIXED, cause="glass wall", fix=f"mapped it {HOSTILE}", ticket=TICKET, fixed_at=at(11))
    stored_run(20, 30, name="good", policy_version="v1", parameters={"max_vel": "0.5"})
    stored_run(40, 45, failure(2, 41), failure(3, 43), policy_version="v2", parameters={"max_vel": "1.2"})


def tab(page, name):
    return page.get_by_role("tab", name=name)


def is_inside(page):
    return page.locator(".top, .page:visible").evaluate_all("all => all.every(it => it.scrollWidth <= it.clientWidth)")


def test_a_return_is_flagged_with_its_fix_and_what_changed_and_a_match_opens(viewer, history):
    with serving() as (server, _):
        page = viewer(server, width=340)
        rows(page).first.click()
        expect(tab(page, "Happened before?")).to_contain_text("back after a fix")
        tab(page, "Happened before?").click()
        expect(page.get_by_label("Pattern")).to_contain_text("Seen 2 times before")
        expect(page.get_by_label("Changes")).to_contain_text("parameter max_vel: 0.5 → 1.2")
        match = page.get_by_label("Similar incidents").get_by_role("listitem").filter(has_text="glass wall")
        expect(match).to_contain_text(re.compile("match .*/plan.*mapped it <img"))
        expect(match.get_by_role("link")).to_have_attribute("href", TICKET)
        assert is_inside(page)
        assert page.locator("body img, body script").count() == 0
        match.get_by_role("button").click()
        expect(tab(page, "Resolution")).to_contain_text("resolved")
        page.keyboard.press("Escape")
        expect(page.get_by_label("Pattern")).to_contain_text("Seen 2 times before")


def test_a_resolution_reaches_the_store_and_leaves_alone_what_another_changed_meanwhile(viewer):
    stored_run(0, 10, failure(1, 1))
    with serving() as (server, client):
        page = viewer(server)
        tab(page, "Resolution").click()
        form = page.get_by_role("form", name="Resolve")
        form.get_by_role("textbox", name="Fix").fill("slowed down")
        form.get_by_role("button", name="Use it").click()
        form.get_by_label("Your name").fill("ops")
        client.resolve(FIXED, "investigating", cause="too fast", author="qa")
        expect(form.get_by_role("textbox", name="Cause")).to_have_value("too fast")
        form.get_by_label("Ticket").fill("javascript:alert(1)")
        page.keyboard.press("Enter")
        expect(form.get_by_role("alert")).to_contain_text("A ticket is an http or https link")
        form.get_by_label("Ticket").fill("NAV-142")
        page.keyboard.press("Enter")

        expect(page.get_by_label("History").get_by_role("listitem")).to_have_text(
            [re.compile("ops.*Resolved · planning · NAV-142"), re.compile("qa.*Investigating")]
        )
        expect(page.get_by_role("link")).to_have_count(0)
        expect(rows(page)).to_contain_text("resolved")
        stored = client.get(FIXED).resolution
        assert (stored.cause, stored.fix, stored.ticket, stored.author) == ("too fast", "slowed down", "NAV-142", "ops")
        assert stored.state == contract.RESOLUTION_STATE_RESOLVED
        assert stored.failure_class == contract.FAILURE_CLASS_PLANNING


def test_stats_give_rates_versions_and_patterns_and_follow_the_store(viewer, history):
    with serving() as (server, _):
        page = viewer(server, width=340)
        page.get_by_role("button", name="Stats").click()
        totals = page.get_by_label("Totals")
        expect(totals).to_contain_text(re.compile("3 in 25 robot-hours.*0.12 95% interval.*67%.*10 h median of 1"))
        expect(page.get_by_label("By policy version").get_by_role("listitem")).to_have_text(
            [re.compile(r"v2 2 failures in 5 h0.4 \S+ to "), re.compile(r"v1 1 failure in 20 h0.05 \S+ to ")]
        )
        assert is_inside(page)
        stored_run(50, 55, robot_id="tug")
        put(evidenced.evidenced(9))
        expect(totals).to_contain_text("4 in 30 robot-hours")
        page.get_by_label("Which robot").select_option("tug")
        expect(totals).to_contain_text("0 in 5 robot-hours")
        page.get_by_label("Which robot").select_option("")
        page.get_by_label("Top patterns").get_by_text("back after its fix").click()
        page.get_by_label("Top patterns").get_by_role("button", name=FIXED[:10]).first.click()
        expect(tab(page, "Resolution")).to_contain_text("resolved")


def test_a_question_gives_matches_or_a_checked_answer_whose_citations_open(viewer, history):
    def send(question):
        page.get_by_label("Question").fill(question)
        page.keyboard.press("Enter")

    with Local() as model, serving() as (server, _):
        page = viewer(server)
        page.get_by_role("button", name="Ask").click()
        send("what about the glass wall?")
        expect(page.get_by_label("Best matches")).to_contain_text("mapped it")

        settings(f"[ask]\nprovider = 'local'\nmodel = 'm'\nurl = '{model.url}'\n")
        model.turns = ["Gremlins did it [0badc0ffee]."]
        send("who put the glass wall there?")
        expect(page.get_by_text("there is no such incident")).to_be_visible()
        assert "Gremlins" not in page.inner_text("body")

        model.turns = [f"It was <b>mapped</b> [{FIXED[:10]}]."]
        send("what fixed the glass wall?")
        expect(page.get_by_label("Answer")).to_contain_text("It was <b>mapped</b>")
        page.get_by_label("Answer").get_by_role("button", name=FIXED[:10]).click()
        expect(tab(page, "Resolution")).to_contain_text("resolved")
        page.get_by_role("button", name="Back", exact=True).click()
        expect(page.get_by_label("Cited incidents")).to_contain_text("glass wall")


def test_an_event_is_one_row_even_when_its_first_incident_comes_last(viewer):
    stall = {"kind": "stall", "topic": "/odom", "rule": "stall", "time_ns": evidenced.at(2), "key": "left wheel"}
    goal = {"topic": "/goal", "method": "METHOD_UPSTREAM", "time_ns": evidenced.at(-840), "end_ns": evidenced.at(-840)}
    first = evidenced.evidenced(1)
    first.bindings.add(**goal)
    put(evidenced.evidenced(2, outcome=stall), excerpt=evidenced.EXCERPT)
    with serving() as (server, client):
        page = viewer(server)
        expect(rows(page)).to_contain_text("Stall left wheel")
        put(first, excerpt=evidenced.EXCERPT)
        expect(rows(page)).to_have_text([re.compile(r"Collision \+1")])
        summary = page.get_by_label("Summary")
        expect(summary).to_contain_text(client.get(first.id).summary)
        expect(page.locator(".timeline .ticks span").first).to_have_text("\N{MINUS SIGN}5 s")
        expect(page.get_by_role("group", name="/goal")).to_contain_text("14 min 0 s before")
        expect(page.get_by_label("Leads")).to_contain_text("y (m)")
        summary.get_by_text("The account in full").click()
        expect(summary.get_by_text(backtrail.account(client.get(first.id)))).to_be_visible()
        summary.get_by_role("button", name="Stall").click()
        expect(summary).to_contain_text("Part of an event")
        expect(rows(page)).to_have_count(1)


def test_a_suggested_moment_is_marked_until_it_is_confirmed(viewer):
    moment = {"kind": "jolt", "rule": "reported:jolt", "time_ns": evidenced.at(0), "suggested": True}
    put(suggested := evidenced.evidenced(1, outcome=moment, reported={"suggested": True}))
    with serving() as (server, client):
        page = viewer(server)
        expect(page.get_by_text("suggested", exact=True)).to_have_count(2)
        client.review(suggested.id, confirm=1, reviewer="ops")
        expect(page.get_by_text("suggested", exact=True)).to_have_count(0)


def test_from_a_clip_a_match_opens_and_back_returns_to_the_clips_own(viewer):
    own, other = attributed(5, 15)
    backtrail.clip(own.id, "clip.mcap")
    with serving() as (server, _):
        page = viewer(clip="clip.mcap", sidecar=server)
        tab(page, "Happened before?").click()
        page.get_by_label("Similar incidents").get_by_role("button").click()
        expect(page.locator(".facts")).to_contain_text(other.id)
        page.get_by_role("button", name="Back", exact=True).click()
        tab(page, "Evidence").click()
        expect(page.locator(".facts")).to_contain_text(own.id)
        expect(rows(page)).to_have_count(0)
