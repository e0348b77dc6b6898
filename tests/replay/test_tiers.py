"""One resolver and one wording."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import backtrail
from backtrail import Change, ReplayError
from backtrail.cli import main
from backtrail.model import extras, tiers
from backtrail.replay import preflight
from backtrail.store import Store
from backtrail.workbench import adapters
from manual_robot import edit, in_this_process, recorded
from served import put, serving
from viewers.panel.conftest import chromium, site, viewer  # noqa: F401
from viewers.panel.evidenced import evidenced

PLAYBACK, POLICY, REROLL, VALIDATED = 1, 2, 3, 4
SEEN = {
    "nothing": [],
    "observation": [Change(target="/estimate.angle", add=-0.7)],
    "topic": [Change(target="/estimate", hold=True, for_s=0.1)],
    "policy": [Change(target="policy", policy="balance-1")],
}
UNSEEN = {
    "action": [Change(target="/force.newtons", set=0)],
    "parameter": [Change(target="gain", scale=0.5)],
    "delay": [Change(target="delay", delay_s=0.04)],
    "push": [Change(target="push.x", add=3)],
}


def without(module):
    return lambda monkeypatch: monkeypatch.setattr(extras, "_is_installed", lambda name: name != module)


def edited(*given):
    return lambda _: edit(*given)


def removed(name):
    return lambda _: Path(name).unlink()


# The state of the artifacts: how it comes about, the tier of a run, and a word of why it is no higher.
STATES = {
    "whole": (lambda _: None, VALIDATED, ""),
    "wrong mass": (edited("cart.xml", 'mass="1"', 'mass="1.3"'), REROLL, "left the recording"),
    "another policy under its name": (edited("policy.py", "45 *", "60 *"), REROLL, "recorded action"),
    "observe() in degrees": (edited("cart.py", "[data.qpos,", "[data.qpos * 57.3,"), REROLL, "sign, unit"),
    "no mujoco": (without("mujoco"), POLICY, "pip install mujoco"),
    "no model named": (edited("adapter.toml", 'model = "cart.xml"', ""), POLICY, "no `model`"),
    "model gone": (removed("cart.xml"), POLICY, "cart.xml"),
    "code gone": (removed("cart.py"), POLICY, "cart.py"),
    "no state named": (edited("adapter.toml", 'state = "/state.values"', ""), POLICY, "no `state`"),
    "state not recorded": (edited("adapter.toml", "/state.values", "/sim.values"), POLICY, "/sim"),
    "policy gone": (removed("policy.py"), PLAYBACK, "policy.py"),
    "policy unknown": (edited("adapter.toml", '"balance-1"', '"balance-2"'), PLAYBACK, "balance-1"),
    "topic not recorded": (
        edited(
            "adapter.toml", 'topic = "/force"', 'topic = "/force"\nfields = ["newtons"]\n[[actions]]\ntopic = "/brake"'
        ),
        PLAYBACK,
        "/brake",
    ),
    "recording gone": (removed("run.mcap"), PLAYBACK, "run.mcap"),
    "another robot's adapter": (edited("adapter.toml", '"cart"', '"arm"'), PLAYBACK, "no adapter"),
}


def resolved(incident, changes):
    folder = Path(".backtrail").absolute()
    with Store.open(folder, create=False) as store:
        return preflight.reach(adapters.facts_of(store, folder, adapters.adapters_of(folder), incident), changes)


@pytest.mark.parametrize("state", STATES)
def test_what_is_offered_is_what_runs_for_every_change(state, monkeypatch):
    incident, (bring_about, tier, word) = recorded(), STATES[state]
    bring_about(monkeypatch)
    badge = backtrail.show(incident.id).reach
    assert badge == backtrail.list_incidents()[0].reach
    assert badge.tier == min(tier, REROLL)
    with in_this_process():
        for name, changes in (SEEN | UNSEEN).items():
            expected = PLAYBACK if tier == POLICY and name in UNSEEN else tier
            offered = resolved(incident, changes)
            assert offered.tier == min(expected, REROLL), name
            if expected == PLAYBACK:
                with pytest.raises(ReplayError, match=re.escape(offered.why_not_higher)):
                    backtrail.replay_incident(incident.id, changes)
                assert word in offered.why_not_higher
            else:
                result = backtrail.replay_incident(incident.id, changes)
                assert (result.tier, word in result.why_not_higher) == (expected, True), name
                assert result.unchanged.HasField("failed") == (expected >= REROLL)
        if tier != PLAYBACK:
            proved = backtrail.replay_incident(incident.id, leads=True).incident
            assert proved.proof.tier == backtrail.show(incident.id).reach.tier == tier
            assert (proved.status == backtrail.Status.STATUS_TRUSTED) == (tier == VALIDATED)


def test_a_validation_does_not_outlive_the_model_that_earned_it():
    incident = recorded()
    with in_this_process():
        backtrail.replay_incident(incident.id, leads=True)
    edit("cart.xml", 'mass="1"', 'mass="1.3"')
    assert backtrail.show(incident.id).reach.tier == REROLL


@pytest.mark.parametrize(("recorded_hash", "tier"), [("ours", REROLL), ("sha256:0123456789abcdef", PLAYBACK)])
def test_a_policy_is_bound_by_its_hash(recorded_hash, tier):
    unbound = recorded(("robot.toml", "embodiment", 'model_hash = "0000000000"\nembodiment'))
    ours = re.search(r"there has (sha256:\w+)", backtrail.show(unbound.id).reach.why_not_higher)[1]
    edit("robot.toml", "0000000000", ours[7:19].upper() if recorded_hash == "ours" else recorded_hash)
    (incident,) = backtrail.attribute("run.mcap").incidents
    assert backtrail.show(incident.id).reach.tier == tier


@pytest.mark.parametrize("state", ["whole", "wrong mass", "no mujoco"])
def test_every_surface_words_a_tier_alike_and_names_no_higher_one(state, monkeypatch, capsys):
    from backtrail.reports import page

    incident, (bring_about, tier, _) = recorded(), STATES[state]
    bring_about(monkeypatch)
    said = {}
    with in_this_process():
        for name, command in {
            "replay": ["replay", incident.id, "--leads"],
            "show": ["show", incident.id],
            "list": ["list"],
            "attribute": ["attribute", "run.mcap", "--report", "report.md"],
        }.items():
            assert main(command) == 0
            said[name] = capsys.readouterr().out
    proved = backtrail.show(incident.id)
    with Store.open(Path(".backtrail"), create=False) as store:
        said["page"] = "\n".join(page.render_one(proved, store.excerpt(proved)))
    said["markdown"], said["account"] = Path("report.md").read_text().replace("\\", ""), backtrail.account(proved)
    for name, text in said.items():
        text = " ".join(text.split())
        if name != "attribute":
            assert (tiers.name(tier) if name == "list" else tiers.explained(tier)) in text, name
        assert not any(tiers.name(higher) in text for higher in range(tier + 1, VALIDATED + 1)), name
        assert "deterministic" not in text.lower()


@pytest.mark.parametrize("state", ["whole", "wrong mass", "no mujoco", "policy gone"])
def test_the_panel_says_what_the_resolver_and_the_proof_say_and_names_no_higher_tier(state, monkeypatch, viewer):  # noqa: F811
    incident, (bring_about, tier, word) = recorded(), STATES[state]
    bring_about(monkeypatch)
    with serving() as (server, client):
        page = viewer(server)
        row, box = page.get_by_role("listbox").get_by_role("option"), page.get_by_label("Replay", exact=True)
        offered = client.get(incident.id)
        expect(box).to_contain_text(tiers.explained(PLAYBACK))
        expect(box).to_contain_text(offered.reach.why_not_higher.replace("`", ""))
        expect(row.locator(".tier")).to_have_text([tiers.badge(offered)] * (tier > PLAYBACK))
        expect(box.get_by_role("button", name="Replay the leads")).to_have_count(int(tier > PLAYBACK))
        if tier > PLAYBACK:
            with in_this_process():
                proved = backtrail.replay_incident(incident.id, leads=True).incident
            for part in (row, box):
                expect(part.locator(".tier")).to_have_text(tiers.badge(proved))
            expect(box).to_contain_text(tiers.explained(tier))
            found = [tiers.finding(lead.repair) for lead in proved.bindings[:3] if lead.HasField("repair")]
            expect(page.get_by_label("Leads").locator(".tier")).to_have_text(found)
        expect(box).to_contain_text(word.replace("`", ""))
        shown = page.locator(".backtrail").inner_html().lower()
    assert not any(tiers.name(higher) in shown for higher in range(tier + 1, VALIDATED + 1))
    assert "deterministic" not in shown


def test_the_panel_words_every_repair_at_every_tier_alike(viewer):  # noqa: F811
    endings, stored = [(1, False), (1, True), (2, False), (0, False)], []
    for tier in (POLICY, REROLL, VALIDATED, VALIDATED + 1):
        for first in (0, 1):
            incident = evidenced(len(stored), bindings=[], proof={"tier": tier})
            incident.outcome.time_ns -= len(stored) * 3600 * 10**9
            for effect, narrow in endings[first : first + 3]:
                incident.bindings.add(topic="/pose", repair={"tier": tier, "effect": effect, "narrow": narrow})
            stored.append(incident)
    put(*stored)
    with serving() as (server, client):
        page, listed = viewer(server), [client.get(each.id) for each in stored]
        rows = page.get_by_role("listbox").get_by_role("option")
        expect(rows.locator(".tier")).to_have_text([tiers.badge(each) for each in listed])
        for at, incident in enumerate(listed):
            rows.nth(at).click()
            found = [tiers.finding(lead.repair) for lead in incident.bindings]
            expect(page.get_by_label("Leads").locator(".tier")).to_have_text(found)
    assert [tiers.finding(lead.repair) for lead in listed[2].bindings] == [
        f"{finding} at physics_reroll" for finding in ("proved", "inconclusive", "changes nothing")
    ]


def test_the_manual_has_the_same_words():
    manual = (Path(__file__).parents[2] / "docs" / "replay.md").read_text()
    rows = re.findall(r"(?m)^\| `(playback|p\w+_\w+)` \| (.*?) \|", manual)
    assert rows == [(tiers.name(tier), meaning) for tier, meaning in tiers.MEANINGS.items()]
    assert [name for name, _ in rows] == ["playback", "policy_only", "physics_reroll", "physics_validated"]
