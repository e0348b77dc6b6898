import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.memory.account import account, clock, duration, method_word, printable, span, status_word, summary
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident

S = 10**9
# `date -u -d @1758673646` gives 2025-09-24 00:27:26.
TIME_NS = 1_758_673_646_239_999_999
LEAD = {
    "topic": "/cmd_vel",
    "time_ns": TIME_NS - 1_200_000_000,
    "end_ns": TIME_NS - 40_000_000,
    "method": contract.METHOD_TEMPORAL,
    "score": 0.714,
    "reasons": ["linear.x went from 0.1 to 0.35, 1.2 s before the outcome."],
}


def bump(**fields):
    defaults = {
        "outcome": {"kind": "collision", "topic": "/bump", "time_ns": TIME_NS, "detail": "left_front was 1"},
        "origin": {"start_ns": TIME_NS - 31_200_000_000},
        "bindings": [LEAD],
        "status": contract.STATUS_NEEDS_REVIEW,
        "engine_status": contract.STATUS_NEEDS_REVIEW,
        "refusal": {"kind": contract.REFUSAL_KIND_NEARNESS_ONLY, "reason": "Nothing shows that they caused it."},
    }
    return Incident(**defaults | fields)


@pytest.mark.parametrize(
    ("time_ns", "start_ns", "expected"),
    [
        (TIME_NS, TIME_NS - 31_200_000_000, "2025-09-24 00:27:26.239 UTC (+31.2 s)"),
        (TIME_NS, TIME_NS + 2 * S, "2025-09-24 00:27:26.239 UTC (-2.0 s)"),
        (TIME_NS, 12 * S, "2025-09-24 00:27:26.239 UTC"),
        (412_500_000_000, 300 * S, "412.500 s on the recording's clock (+112.5 s)"),
        (12 * S, TIME_NS, "12.000 s on the recording's clock"),
        (0, 0, "0.000 s on the recording's clock (+0.0 s)"),
        (2**63 - 1, 2**63 - 1, "2262-04-11 23:47:16.854 UTC (+0.0 s)"),
    ],
)
def test_a_clock_shows_no_1970_date_and_no_offset_of_decades(time_ns, start_ns, expected):
    assert clock(time_ns, start_ns) == expected


def test_durations_and_spans_read_as_a_person_would_say_them():
    lengths = [0, 40_000_000, 1_250_000_000, 100 * S, 200 * S, 3_599_900_000_000, 7500 * S]
    assert list(map(duration, lengths)) == ["0 s", "40 ms", "1.25 s", "100 s", "3 min 20 s", "1 h 0 min", "2 h 5 min"]
    assert span(7 * S, 7 * S, 9 * S) == "2 s before the outcome"
    assert span(7 * S, 9 * S, 9 * S) == "from 2 s before the outcome up to it"
    assert span(9 * S, 9 * S, 9 * S) == "at the time of the outcome"


def test_enums_become_words_even_from_a_newer_release():
    assert [status_word(value) for value in (contract.STATUS_NEEDS_REVIEW, 0, 99)] == ["needs review", *["unknown"] * 2]
    assert [method_word(value) for value in (contract.METHOD_UPSTREAM, 99)] == ["upstream", "unknown"]


def test_an_untrusted_lead_is_given_with_a_score_and_never_as_the_cause():
    assert account(bump()) == (
        "Collision on /bump at 2025-09-24 00:27:26.239 UTC (+31.2 s). The rule saw: left_front was 1. "
        "The only lead is /cmd_vel, from 1.2 s to 40 ms before the outcome (temporal, score 0.71): "
        "linear.x went from 0.1 to 0.35, 1.2 s before the outcome. "
        "Nearness in time or place is the only evidence, so this needs review."
    )
    assert summary(bump()) == "00:27:26 UTC, impact; cause unknown"


def test_a_trusted_lead_says_what_earned_it():
    explicit = [LEAD | {"method": contract.METHOD_EXPLICIT}, LEAD]
    text = account(bump(bindings=explicit, engine_status=contract.STATUS_TRUSTED, refusal=None))
    assert "The first of 2 leads" in text
    assert text.endswith("The outcome names this decision by its id, so the lead is trusted.")


def test_other_refusals_are_given_in_the_engines_words():
    refusal = {"kind": contract.REFUSAL_KIND_AMBIGUOUS_DECISION, "reason": "Two decisions carried the id 7."}
    assert account(bump(refusal=refusal)).endswith("needs review. Two decisions carried the id 7.")
    assert account(bump(refusal=refusal, bindings=[])).endswith("There is no lead. Two decisions carried the id 7.")


def test_repeats_an_early_start_and_caveats_are_all_told():
    incident = bump(repeats=2, caveats=["The window is cut short."])
    incident.outcome.held_from_start = True
    assert account(incident).endswith(
        "The rule fired 2 more times within its cooldown. The condition already held when it could first be checked, "
        "so it may have begun earlier. The window is cut short."
    )


def test_the_latest_review_is_told_with_its_own_span():
    excluded = {"verdict": contract.STATUS_EXCLUDED, "note": "a test"}
    confirmed = {"verdict": contract.STATUS_CONFIRMED, "reviewer": "ops", "topic": "/plan", "time_ns": TIME_NS - 3 * S}
    text = account(bump(reviews=[excluded, confirmed]))
    assert text.endswith("A review by ops confirmed /plan, 3 s before the outcome.")
    assert "needs review" not in text
    assert account(bump(reviews=[confirmed, excluded])).endswith("A review ruled this incident out: a test.")


def test_a_reported_outcome_is_not_said_to_come_from_a_rule():
    outcome = {"kind": "dropped_part", "rule": "reported:dropped_part", "time_ns": 4 * S, "detail": "it fell"}
    assert account(Incident(outcome=outcome, origin={"episode": "12"})).startswith(
        "dropped_part (reported) at 4.000 s on the recording's clock (+4.0 s) in episode 12. The report says: it fell."
    )


def test_printable_writes_out_controls_and_keeps_ordinary_text():
    assert printable("a\x1b[2J\r\n\u202eb\udcff") == r"a\x1b[2J\r\n\u202eb\udcff"
    assert printable("größe 速度 שלום C:\\runs 👩‍🔧") == "größe 速度 שלום C:\\runs 👩‍🔧"


@given(st.text(st.characters(categories=["Cc", "Cf", "Zl", "Zp", "Ll"])))
def test_no_text_from_a_recording_can_steer_a_terminal(text):
    incident = bump(outcome={"kind": text, "topic": text, "detail": text}, bindings=[{"topic": text}], caveats=[text])
    for line in (printable(text), summary(incident), account(incident)):
        assert len(line.splitlines()) <= 1
        for character in line:
            assert unicodedata.category(character) != "Cc"
            assert unicodedata.bidirectional(character) not in {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI"}
