"""What a proof may do to an incident, whatever the leads and repairs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backtrail
from backtrail import _core
from backtrail.model import proofs
from backtrail.model.v1 import incident_pb2 as pb
from backtrail.model.v1.calibration_pb2 import Calibration, Curve
from backtrail.store import Store
from manual_robot import in_this_process, recorded

SPAN = {"topic": st.sampled_from(["/a", "/b", "/c"]), "time_ns": st.sampled_from([10**9, 3 * 10**9])}
LEADS = st.builds(
    pb.Binding,
    score=st.floats(0.01, 1),
    method=st.sampled_from([pb.METHOD_TEMPORAL, pb.METHOD_EVIDENCE]),
    part=st.integers(0, 4),
    **SPAN,
)
REPAIRS = st.builds(pb.Repair, effect=st.integers(0, 2), narrow=st.booleans(), text=st.just("Tried."), **SPAN)


def one_a_span(each):
    return st.lists(each, max_size=4, unique_by=lambda span: (span.topic, span.time_ns))


@settings(max_examples=400)
@given(one_a_span(LEADS), one_a_span(REPAIRS), st.integers(2, 4), st.booleans())
def test_only_one_clear_validated_repair_gives_trust_and_it_can_be_taken_off(leads, repairs, tier, was_trusted):
    for span in (*leads, *repairs):
        span.end_ns = span.time_ns + 10**8
    status = pb.STATUS_TRUSTED if was_trusted and leads else pb.STATUS_NEEDS_REVIEW
    leads.sort(key=lambda lead: -lead.score)
    before = pb.Incident(bindings=leads, engine_status=status, outcome=pb.Outcome(time_ns=5 * 10**9))
    proof = pb.Proof(tier=tier, repairs=repairs)
    after = proofs.with_proof(before, proof)
    assert proofs.unproved(after) == before
    assert proofs.with_proof(after, after.proof) == after
    assert [lead.score for lead in after.bindings][: len(leads)] == sorted(
        (lead.score for lead in after.bindings[: len(leads)]), reverse=True
    )
    if after.engine_status == pb.STATUS_TRUSTED and tier != pb.TIER_POLICY_ONLY:
        first = after.bindings[0]
        assert first.repair.effect != pb.REPAIR_EFFECT_STILL_FAILS
        if status != pb.STATUS_TRUSTED or (first.topic, first.time_ns) != (leads[0].topic, leads[0].time_ns):
            (clear,) = (each for each in repairs if each.effect == pb.REPAIR_EFFECT_REMOVES_FAILURE and not each.narrow)
            assert (tier, first.topic, first.time_ns) == (pb.TIER_PHYSICS_VALIDATED, clear.topic, clear.time_ns)
    if tier == pb.TIER_POLICY_ONLY:
        assert after.engine_status == status
        assert [(lead.topic, lead.score) for lead in after.bindings] == [(lead.topic, lead.score) for lead in leads]


def test_a_calibration_restates_the_engines_leads_under_a_proof(tmp_path):

    incident = recorded()
    with in_this_process():
        backtrail.replay_incident(incident.id, leads=True)
    curves = [Curve(method=method, scores=[0, 1], probabilities=[0.2, 0.2], reviews=99) for method in (2, 6)]
    calibration = Calibration(id="c", embodiment="cart", curves=curves)
    with Store.open(tmp_path / ".backtrail", create=False) as store:
        store.save_calibration("default", calibration, lambda b: _core.recalibrate(b, calibration.SerializeToString()))
    after = backtrail.show(incident.id)
    assert (after.status, after.bindings[0].calibration_reviews) == (pb.STATUS_TRUSTED, 0)
    assert after.proof.unproved_bindings[0].confidence == pytest.approx(0.2)
