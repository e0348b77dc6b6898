"""Jobs in the panel: starting a replay, steering it, and what each kind found."""

import re
from pathlib import Path

from playwright.sync_api import expect

import backtrail
from backtrail import Change
from backtrail.model import tiers
from backtrail.replay.changes import described
from backtrail.replay.valuing import networks
from gated_cart import run, with_history
from manual_robot import edit, in_this_process, recorded
from served import serving

HELD = """import os, time
while os.path.exists("hold"):
    time.sleep(0.02)
assert not os.path.exists("broken"), "it is <b>broken</b>"
"""


def cells(page, table, column):
    return page.get_by_role("table", name=table).locator(f"td[data-column='{column}']")


def test_a_replay_is_started_cancelled_resumed_and_its_proof_shows(viewer):
    recorded()
    Path("policy.py").write_text(HELD + Path("policy.py").read_text())
    edit(".backtrail/backtrail.toml", "[replay]", "[jobs]\nworkers = 1\n[replay]")
    Path("hold").touch()
    with serving() as (server, client):
        page = viewer(server)
        box, job = (
            page.get_by_label("Replay", exact=True),
            page.get_by_role("list", name="Jobs").get_by_role("listitem"),
        )
        expect(box).to_contain_text("Not replayed")
        expect(page.locator(".top .view")).to_have_text(["Incidents", "Stats", "Ask"])
        box.get_by_role("button", name="Replay the leads").dblclick()
        expect(box.get_by_role("progressbar")).to_contain_text(re.compile(r"0 of \d"))
        box.get_by_role("button", name="Cancel").click()
        expect(box).to_contain_text("The last replay was cancelled")

        Path("hold").rename("broken")
        box.get_by_role("button", name="Its job").click()
        job.get_by_role("button", name="Resume").click()
        expect(job).to_contain_text(re.compile("Failed.*it is <b>broken</b>", re.DOTALL))
        Path("broken").unlink()
        job.get_by_role("button", name="Resume").click()
        expect(cells(page, "Repairs", "Finding").first).to_have_text("proved at physics_validated")
        page.get_by_role("button", name="Back").click()
        expect(box.locator(".tier")).to_have_text("proved at physics_validated")
        expect(page.get_by_label("Finding")).to_contain_text("The trusted lead is /estimate")
        assert [each.attempts for each in client.list_jobs()] == [3]


def test_what_a_scan_a_gate_a_change_and_an_ensemble_found(viewer, monkeypatch):
    monkeypatch.setattr(networks, "_STEPS", 400)
    robot = with_history()
    (fall,) = run(robot, 9, Change(target="/estimate.angle", add=0.7, after_s=5))
    with in_this_process():
        scan = backtrail.scan(budget=20, size=3)
        backtrail.gate("better", episodes=40, seed=1)
        worse = backtrail.gate("balance-1", baseline="better", episodes=40, seed=1)
        change = Change(target="/estimate.angle", add=-0.7)
        replay = backtrail.replay_incident(fall.id, [change])
        backtrail.distill("better", rollouts=80)
    with serving() as (server, client), in_this_process():
        page = viewer(server)
        page.get_by_role("listbox").get_by_role("option").click()
        value = page.get_by_label("Value", exact=True)
        expect(value).to_contain_text(re.compile("q_proxy_return is not shown.*bound to the policy better"))
        page.get_by_role("button", name="Jobs").click()
        jobs = page.get_by_role("list", name="Jobs")
        expect(jobs.locator(".pill")).to_have_text(["Done", "Done", "Blocked", "Passed", "Done"])

        jobs.get_by_role("button", name="Scan").click()
        first = scan.findings[:10]
        expect(cells(page, "Findings", "Tier")).to_have_text([tiers.name(each.tier) for each in first])
        expect(cells(page, "Findings", "Perturbation")).to_have_text([described(each.change) for each in first])
        jobs.get_by_role("button", name="balance-1 against better").click()
        expect(page.get_by_label("Verdict")).to_contain_text(f"Blocked: balance-1 against better{worse.reasons[0]}")
        regressions = [each.name for each in worse.results if each.regression]
        assert sum(map(int, cells(page, "Cases", "Regressions").all_inner_texts())) == len(regressions) > 0
        for more in page.get_by_role("button", name=re.compile(r"Show \d+ more")).all():
            more.click()
        assert sorted(cells(page, "Regressions", "Regression").all_inner_texts()) == sorted(regressions)
        jobs.get_by_role("button", name="Replay of").click()
        for said in (replay.finding, described(change), tiers.explained(replay.tier)):
            expect(page.get_by_label("Result")).to_contain_text(said)

        assert backtrail.distill(rollouts=1200).verdict.passed
        page.get_by_role("button", name="Incidents").click()
        expect(value.get_by_role("figure", name="q_proxy_return")).to_be_visible()
        expect(value).to_contain_text(client.value(fall.id).ensemble.verdict.text)
        assert not backtrail.distill(rollouts=80).verdict.passed
        expect(value).to_contain_text(re.compile("is not shown. Its ensemble failed the check.*has a median of"))
        expect(value.get_by_role("figure")).to_have_count(0)
