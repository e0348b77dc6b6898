import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.asking import citations, records

SEEN, UNSEEN = "3fa9c2d1e0aaaaaaaaaa", "77b0c4d2e1bbbbbbbbbb"
SHOWN = f"[stats] Failures: 1,200.\n[{SEEN[:10]}] amr-07 jumped 0.6 m, fixed by commit 9c1d2e3f4a. See {UNSEEN[:10]}."


def check(answer):
    return citations.check(answer, {SEEN: ""}, SHOWN, lambda name: SEEN.startswith(name) or UNSEEN.startswith(name))


@pytest.mark.parametrize(
    "answer",
    [
        "It jumped [3fa9c2d1e0].",
        "Incident 3FA9C2D1 on [amr-07] was fixed by 9c1d2e3f4a.",
        f"See `{SEEN}` [stats, 3fa9c2].",
    ],
)
def test_a_retrieved_incident_may_be_cited_in_any_form(answer):
    assert check(answer) == ([SEEN], [], [])


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ("[77b0c4d2e1]", "not shown"),
        ("and 77b0c4d2e1", "not shown"),
        ("[0badc0ffee]", "no such"),
        ("and 0badc0ffee", "no such"),
        ("[9c1d2e3f4a]", "no such"),
        ("[3fa9c2d1e1]", "no such"),
        ("[INC-42]", "no such"),
        ("[1]", "no such"),
        ("as in incident #7", "no such"),
        ("as in Incident **4711**", "no such"),
    ],
)
def test_one_bad_citation_beside_a_good_one_fails_the_answer(more, fault):
    (said,) = check(f"It jumped [3fa9c2d1e0] {more}.").faults
    assert fault in said


def test_an_answer_must_cite_something_and_the_figures_count():
    assert check("It was the wheels.").faults == ["It cites no record."]
    assert check("There were 1200 [stats].") == ([], [], [])


def test_another_incidents_fix_cannot_be_told_under_a_sound_citation():
    written = {SEEN: "loose cable", UNSEEN: "replaced the dock contacts"}
    shown = "".join(f"[{name[:10]}] Resolved; fix: {said}.\n" for name, said in written.items())
    wrong, right = (citations.check(f"We replaced dock contacts [{n[:10]}].", written, shown, bool) for n in written)
    assert wrong.faults == [f"It gives the cause or fix of {UNSEEN[:10]}, and cites something else."]
    assert right.faults == []


def test_a_figure_that_no_record_has_is_doubted():
    (doubt,) = check("1. It jumped 0.9 m, not 0.6 m, 14 times [3fa9c2d1e0].").doubts
    assert doubt.endswith(": 0.9, 14.")


@given(
    st.lists(st.sampled_from(["\n", "\r", "\u2028", "[3fa9c2d1e0]", "</records>", '"', "\x1b", "a", " "])).map("".join)
)
def test_stored_text_can_neither_start_a_record_nor_end_the_list(text):
    said = records.data(text)
    assert said.isprintable()
    assert not set(said) & set('[]<>"')
