import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import Engine, event

from backtrail.model.v1.incident_pb2 import (
    STATUS_CONFIRMED,
    STATUS_EXCLUDED,
    STATUS_NEEDS_REVIEW,
    STATUS_TRUSTED,
    Clip,
    Excerpt,
    Review,
)
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import Store
from store.stored import EXCERPT, change_numbers, dump, incident, numbers, save, sql, success

CUT = Clip(path="/clips/1.mcap", start_ns=-60, end_ns=5, missing=["/camera was not recorded."])


def test_a_run_comes_back_as_it_was_saved(store):
    found = [incident(2), incident(1)]
    assert save(store, found, successes=[success(4), success(3)]) == (found, 2, 0, 0)
    assert store.incidents() == [incident(1), incident(2)]
    assert store.successes() == [success(3), success(4)]
    assert store.excerpt(found[0]) == EXCERPT
    assert store.recording("acme", "a").duration_ns == 10**10
    assert store.config("acme", "c1").text == "robot_id = 'amr-07'"


def test_a_second_identical_run_changes_nothing_even_after_a_review_and_a_clip(store, folder):
    found = [incident(1), incident(2, bindings=[{"score": float("nan")}])]
    save(store, found, successes=[success(3)])
    store.add_review(found[0], Review(verdict=STATUS_CONFIRMED))
    store.set_clip(found[0], CUT)
    before = dump(folder)
    assert save(store, found, successes=[success(3)])[1:] == (0, 0, 0)
    store.set_clip(found[0], CUT)
    assert dump(folder) == before


def test_a_rerun_replaces_the_engines_fields_and_keeps_a_persons(store):
    save(store, [incident(1)])
    store.add_review(incident(1), Review(verdict=STATUS_EXCLUDED, note="a test bump"))
    store.set_clip(incident(1), CUT)
    rerun = incident(1, engine_status=STATUS_TRUSTED, status=STATUS_TRUSTED, repeats=3)
    saved = save(store, [rerun])
    (now,) = store.incidents(status=STATUS_EXCLUDED)
    assert saved == ([now], 0, 1, 0)
    assert (now.engine_status, now.repeats, now.clip, now.reviews[0].note) == (STATUS_TRUSTED, 3, CUT, "a test bump")
    assert not rerun.reviews


def test_a_clips_path_goes_when_its_window_changes(store):
    save(store, [incident(1)])
    store.set_clip(incident(1), CUT)
    wider = Clip(start_ns=-90, end_ns=5)
    assert save(store, [incident(1, clip=wider)]).incidents[0].clip == wider


def test_a_change_of_only_the_excerpt_the_recording_or_a_success_is_saved(store):
    save(store, [incident(1)], successes=[success(2)])
    moved = Recording(path="/moved/a.mcap", fingerprint="a")
    assert save(store, [incident(1)], excerpt=Excerpt(), recording=moved, successes=[success(2, start_ns=1)]).changed
    assert store.excerpt(incident(1)) == Excerpt()
    assert store.recording("acme", "a") == Recording(path=moved.path, fingerprint="a", config_id="c1")
    assert store.successes() == [success(2, start_ns=1)]


def test_only_what_this_runs_rules_no_longer_find_in_this_recording_is_withdrawn(store):
    save(store, [incident(1), incident(2), incident(3), incident(4, rule="other")], successes=[success(8)])
    save(store, [incident(5)], fingerprint="b", successes=[success(9)])
    save(store, [incident(6, tenant="globex")], tenant="globex")
    store.add_review(incident(3), Review(verdict=STATUS_EXCLUDED))
    assert save(store, [incident(1)])[1:] == (0, 0, 1)
    assert numbers(store.incidents()) == [1, 3, 4, 5, 6]
    assert numbers(store.successes()) == [9]


def test_a_withdrawn_incident_returns_with_its_clip_and_each_step_takes_one_change_number(store, folder):
    save(store, [incident(1)])
    store.set_clip(incident(1), CUT)
    last = change_numbers(folder)[-1]
    save(store, [])
    assert save(store, []).withdrawn == 0
    assert sql(folder, "SELECT change FROM incidents") == [(last + 1,)]
    assert save(store, [incident(1)]) == ([incident(1, clip=CUT)], 1, 0, 0)
    assert sql(folder, "SELECT change FROM incidents") == [(last + 2,)]


def test_a_clip_adds_what_is_new_and_leaves_the_rest(store):
    save(store, [incident(1)], successes=[success(7)])
    reviewed = store.add_review(incident(1), Review(verdict=STATUS_CONFIRMED))
    from_clip = [incident(1, recording="/clips/1.mcap"), incident(2, recording="/clips/1.mcap")]
    saved = save(store, from_clip, fingerprint="clip", successes=[success(7, start_ns=5)], is_clip=True)
    assert saved[1:] == (1, 0, 0)
    first = saved.incidents[0]
    assert (first.recording, first.status, first.reviews) == ("/clips/1.mcap", STATUS_CONFIRMED, reviewed.reviews)
    assert save(store, [], fingerprint="clip", is_clip=True).withdrawn == 0
    assert store.incidents() == [reviewed, from_clip[1]]
    assert store.successes() == [success(7)]


def test_of_two_with_one_id_the_first_is_stored(store):
    twins = [incident(1), incident(1, repeats=9)]
    assert save(store, twins, successes=[success(2), success(2)]) == ([incident(1), incident(1)], 1, 0, 0)
    assert save(store, twins)[1:] == (0, 0, 0)


def test_a_large_run_takes_few_statements(store):
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        assert save(store, [incident(number) for number in range(3000)]).added == 3000
        assert save(store, [incident(number, repeats=1) for number in range(1000, 4000)])[1:] == (1000, 2000, 1000)
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert len(statements) < 70
    assert numbers(store.incidents()) == list(range(1000, 4000))


RUNS = st.dictionaries(st.integers(1, 5), st.integers(0, 1))
REVIEWS = st.tuples(st.integers(1, 5), st.sampled_from([STATUS_CONFIRMED, STATUS_EXCLUDED]))


@given(st.lists(RUNS | REVIEWS, max_size=10))
def test_any_order_of_runs_and_reviews_agrees_with_a_dictionary(steps):
    repeats, verdicts = {}, {}
    with tempfile.TemporaryDirectory() as name, Store.open(folder := Path(name), create=True) as store:
        save(store, [])
        for step in steps:
            before, last = (dict(repeats), dict(verdicts)), change_numbers(folder)[-1]
            if isinstance(step, dict):
                save(store, [incident(number, repeats=count) for number, count in step.items()])
                repeats = {number: count for number, count in repeats.items() if number in verdicts} | step
            elif step[0] in repeats:
                store.add_review(incident(step[0]), Review(verdict=step[1]))
                verdicts[step[0]] = [*verdicts.get(step[0], []), step[1]]
            assert [(each.outcome.time_ns, each.repeats, each.status) for each in store.incidents()] == [
                (number, repeats[number], verdicts.get(number, [STATUS_NEEDS_REVIEW])[-1]) for number in sorted(repeats)
            ]
            changes = change_numbers(folder)
            assert len(set(changes)) == len(changes)
            assert (changes[-1] > last) == (before != (repeats, verdicts))
            assert sql(folder, "SELECT change FROM counter") == [(changes[-1],)]
