"""Faults are put into a simulated robot at known times, and must be named. Scores are left free."""

import pytest
from pytest import approx

import backtrail
import cart
from backtrail.model.v1 import incident_pb2 as contract
from cart import always, plus, second
from claims import FORMS, checked, json_rows
from scenes import config, only, run, seconds

CRASH = 20
FAULTS = {
    "value": [("/estimate", 18, 20, plus(0.8))],
    "late": [("/plan", 18, 20, always(None))],
    "frozen": [("/estimate", 17, 20, "freeze")],
    "rare mode": [("/mode", 18, 20, always("limp"))],
    "overdue": [("/gate", 15, 21, "freeze")],
    "bad plan": [("/plan", 18, 20, plus(1))],
    "bad command": [("/cmd", 18, 20, plus(1))],
    "decoy": [("/fan", 15.5, 15.8, plus(3)), ("/plan", 19, 20, plus(1))],
    "slip": [("/speed", 18, 20, plus(-0.7))],
    "person": [("/range", 18, 20, always(0.4))],
    "none": [],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cart")


@pytest.fixture(scope="module")
def baseline(folder):
    return cart.learned(folder)


@pytest.fixture(scope="module")
def runs(folder):
    return {
        name: cart.record(folder / f"{name}.mcap", 100 + index, 21, [CRASH], faults)
        for index, (name, faults) in enumerate(FAULTS.items())
    }


@pytest.fixture(scope="module", params=[None, cart.INPUTS], ids=["learned order", "declared inputs"])
def found(request, folder, baseline, runs):
    settings = config(cart.settings(request.param), folder / "robot.toml")
    result = backtrail.attribute(runs.values(), config=settings, baseline=baseline, store=False)
    return dict(zip(runs, result.incidents, strict=True))


def parts(incident):
    """Of each topic's first link in the chain."""
    return {link.topic: contract.Part.Name(link.part).removeprefix("PART_") for link in reversed(incident.chain)}


def is_held(incident, kind):
    return (incident.status, incident.refusal.kind) == (contract.STATUS_NEEDS_REVIEW, kind)


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("value", contract.EVIDENCE_UNEXPECTED_VALUE),
        ("late", contract.EVIDENCE_LATE),
        ("frozen", contract.EVIDENCE_FROZEN),
        ("rare mode", contract.EVIDENCE_RARE_MODE),
        ("bad plan", contract.EVIDENCE_UNEXPECTED_VALUE),
        ("bad command", contract.EVIDENCE_UNEXPECTED_VALUE),
    ],
)
def test_a_lone_fault_is_the_trusted_first_lead_from_when_it_began(found, name, evidence):
    ((topic, start, *_),), lead = FAULTS[name], found[name].bindings[0]
    assert (lead.topic, second(lead.time_ns)) == (topic, approx(start, abs=0.15))
    assert (lead.method, lead.part) == (contract.METHOD_EVIDENCE, contract.PART_ORIGIN)
    assert evidence in lead.evidence
    assert (found[name].status, found[name].baseline.thin) == (contract.STATUS_TRUSTED, False)


def test_a_change_that_never_comes_is_dated_from_when_it_was_due(found, runs):
    requests = [(second(at), row["open"]) for at, row in json_rows(runs["overdue"])["/request"]]
    gate = json_rows(runs["overdue"])["/gate"][-1][1]["open"]
    asked = next(time for time, is_open in requests if time > 14.5 and is_open != gate)
    lead = found["overdue"].bindings[0]
    assert (lead.topic, second(lead.time_ns)) == ("/gate", approx(asked + cart.GATE_TAKES_S, abs=0.15))
    assert contract.EVIDENCE_LATE in lead.evidence


def test_a_controller_that_follows_a_bad_plan_is_an_echo(found):
    assert parts(found["bad plan"]).items() >= {"/plan": "ORIGIN", "/cmd": "ECHO"}.items()


def test_an_oddity_that_had_died_out_is_a_decoy(found):
    assert found["decoy"].bindings[0].topic == "/plan"
    assert parts(found["decoy"]).items() >= {"/plan": "ORIGIN", "/fan": "DECOY"}.items()


@pytest.mark.parametrize(
    ("name", "signal", "answer"), [("slip", "/speed", "/estimate"), ("person", "/range", "/brake")]
)
def test_when_a_signal_departs_first_the_cause_is_outside_and_what_answers_is_a_reaction(found, name, signal, answer):
    assert is_held(found[name], contract.REFUSAL_KIND_OUTSIDE_SOFTWARE)
    assert signal in found[name].refusal.reason
    assert parts(found[name]).items() >= {signal: "ORIGIN", answer: "REACTION"}.items()
    assert signal not in [lead.topic for lead in found[name].bindings]


def test_a_failure_after_normal_running_is_not_trusted(found):
    assert found["none"].status == contract.STATUS_NEEDS_REVIEW
    assert found["none"].refusal.reason


def test_every_incident_is_well_formed(found):
    for incident in found.values():
        scores = [lead.score for lead in incident.bindings]
        assert scores == sorted(scores, reverse=True)
        assert sum(lead.credit for lead in incident.bindings) == approx(1)
        assert all(each.time_ns <= each.end_ns <= incident.outcome.time_ns for each in incident.bindings)
        assert [link.time_ns for link in incident.chain] == sorted(link.time_ns for link in incident.chain)


def test_the_numbers_in_each_reason_are_true_of_the_recording(found, runs):
    claims = [claim for name in runs for claim in checked(found[name], json_rows(runs[name]))]
    assert [reason for _, reason, is_true in claims if not is_true] == []
    assert len({form for form, *_ in claims}) == len(FORMS), "a kind of reason is worded anew: see tests/claims.py"


def test_what_was_expected_is_what_the_fault_replaced(found, runs):
    reason = found["value"].bindings[0].reasons[0]
    was, expected = (float(reason.split(word)[1].split()[0].rstrip(",")) for word in (" was ", " where "))
    assert was - expected == approx(0.8, abs=0.05)
    assert "/speed" in reason


def test_a_single_short_recording_gets_its_lead_and_says_how_thin_the_baseline_is():
    incident = only(run(cart.scene(7, 61, [60], [("/estimate", 58, 60, plus(0.8))]), cart.settings()))
    assert (incident.bindings[0].topic, seconds(incident.bindings[0].time_ns)) == ("/estimate", approx(58, abs=0.15))
    assert is_held(incident, contract.REFUSAL_KIND_THIN_BASELINE)
    assert (incident.baseline.thin, incident.baseline.seconds) == (True, approx(55, abs=0.2))
    assert "55 s" in incident.refusal.reason
