"""The panel on a hub: its robots, clips that stayed on them, and a group's event."""

import re
import time
from contextlib import ExitStack, closing
from dataclasses import asdict

from playwright.sync_api import expect

import backtrail
from backtrail.fleet import timeline
from backtrail.model.v1.hub_pb2 import Health
from backtrail.store import Store, tables
from backtrail.store.senders import Sender
from backtrail.workbench.fleet import hub as use_cases
from fleet.clipped import until
from fleet.fleets import HOUR_NS, HUB, Workspace, hub
from fleet.grouped import Robot
from served import TOKEN
from tenants import secret


def crowd(tenant, numbers, last_ns):
    """Robots that have sent only their health. A real batch from each would take too long."""
    health = Health(version="1.0", topics=9).SerializeToString()
    rows = [asdict(Sender(tenant, f"{tenant}{n}", f"amr-{n}", last_ns=last_ns, health=health)) for n in numbers]
    with Store.open(HUB, create=False) as store, store.database.writing() as connection:
        connection.execute(tables.senders.insert(), rows)


def test_a_thousand_robots_are_paged_with_the_worst_first(viewer, monkeypatch):
    monkeypatch.setattr(use_cases, "MAX_PAGE", 300)
    silent = [{"topic": "/scan", "problems": ["No message for 12 s.", "<b>Stamps</b> of zero."]}]
    with hub() as (server, _), ExitStack() as opened:
        one, twin, deaf = (Workspace(*names) for names in (("amr-998",), ("amr-998", "twin"), ("amr-999",)))
        for robot in (one, twin, deaf):
            opened.enter_context(closing(robot.store))
        deaf.save(deaf.incident(1), hours=12)
        for robot in (one, twin, one):
            robot.send(server)
        deaf.send(server, version="1.0", topics=9, topic_problems=silent)
        crowd("acme", range(997), time.time_ns() + HOUR_NS)
        crowd("acme", [997], time.time_ns() - 73 * HOUR_NS)
        crowd("other", range(5), time.time_ns())

        page = viewer(server, token=secret(HUB, "viewer", "acme"))
        page.get_by_role("button", name="Robots").click()
        expect(page.get_by_label("Fleet").locator("b")).to_have_text(["1,000", "999", "3", "12"])
        rows = page.get_by_role("list", name="Robots").get_by_role("listitem")
        expect(rows).to_have_count(50)
        expect(rows.nth(0)).to_contain_text(re.compile("amr-998 2 robots, one id.*Give each its own robot_id"))
        expect(rows.nth(1)).to_contain_text(re.compile("amr-999 2 problems.*12 h run.*Online/scan: No message"))
        expect(rows.nth(2)).to_contain_text(re.compile("amr-997 Last contact 3 days ago.*Offline"))
        rows.nth(1).get_by_role("button").click()
        expect(rows.nth(1)).to_contain_text("/scan: <b>Stamps</b> of zero.")
        page.get_by_role("button", name="Next").click()
        expect(page.get_by_label("Pages")).to_contain_text("51 to 100 of 1,000")
        expect(rows.first.locator("b")).to_have_text("amr-47")
        page.get_by_label("Search robots").fill("/SCAN")
        expect(rows.locator(".title b")).to_have_text(["amr-999"])

        page.get_by_role("status").click()
        expect(page.get_by_label("Disk")).to_contain_text("Store1 incident")
        expect(page.locator(".top .view")).to_have_text(["Incidents", "Robots", "Stats", "Ask"])


def test_a_groups_event_states_the_offset_and_a_clip_that_stayed_is_no_error(viewer, tmp_path):
    with hub() as (server, client), ExitStack() as opened:
        robots = [Robot(tmp_path, "amr-1", server), Robot(tmp_path, "amr-2", server, -3600.25, uploads=False)]
        for robot in robots:
            opened.enter_context(robot.opened)
        for robot in robots:
            robot.wait_until_it_listens()
        robots[0].bump()
        (fired,) = until(lambda: [each for each in client.list_incidents() if each.upload.location])
        (saved,) = until(lambda: [each for each in client.list_incidents(robot="amr-2") if "is on" in str(each.clip)])
        until(lambda: len(client.group(fired.id)) == 2)
        opened.close()

        page, (first, second) = viewer(server, token=TOKEN), timeline.sides(client.group(fired.id))
        group = page.get_by_label("Group")
        expect(group.locator("dd")).to_have_text([timeline.clock_words(side, first) for side in (first, second)])
        expect(group).to_contain_text(re.compile(r"3,600\.\d+ s behind amr-1's"))
        expect(page.get_by_label("Summary")).not_to_contain_text("unavailable")
        page.get_by_role("button", name="Play").click()
        page.get_by_role("button", name="Stop").click()

        group.get_by_role("button", name="amr-2").click()
        expect(page.get_by_label("Finding")).to_contain_text("No failure of its own")
        expect(page.get_by_label("Summary")).to_contain_text(
            re.compile(r"collision\)Its clip is unavailable. The clip is on amr-2, at /")
        )
        expect(page.get_by_role("button", name="Play")).to_have_count(0)
        page.keyboard.press("g")
        expect(page.locator(".toast")).to_contain_text("Its clip is unavailable")
        queue = backtrail.review_queue(workspace=HUB)
        assert saved.id not in [each.id for each in queue]
        expect(page.get_by_role("button", name="To review")).to_have_text(f"To review {len(queue)}")

        (copy,) = HUB.glob("tenants/*/uploads/*.mcap")
        copy.unlink()
        group.get_by_role("button", name="amr-1").click()
        page.get_by_role("button", name="Play").click()
        expect(page.get_by_label("Summary")).to_contain_text(re.compile("unavailable.*on amr-1.*copy is gone"))
        expect(page.locator("[data-tone=error], [role=alert]")).to_have_count(0)
