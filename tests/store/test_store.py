import pytest

from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, STATUS_TRUSTED, Clip, Review
from store.stored import incident, numbers, save, sql


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [1, 2, 3, 4]),
        ({"kind": "e_stop"}, [2]),
        ({"status": STATUS_TRUSTED}, [3]),
        ({"robot_id": ""}, [4]),
        ({"recording": "a.mcap"}, [1, 4]),
        ({"recording": "%"}, [2]),
        ({"recording": "_"}, [3]),
        ({"recording": "A.MCAP"}, []),
        ({"recording": "\udcff\0'"}, []),
        ({"recording": ""}, [1, 2, 3, 4]),
        ({"limit": 2}, [3, 4]),
        ({"limit": 0}, []),
        ({"limit": 10**30}, [1, 2, 3, 4]),
        ({"robot_id": "amr-07", "kind": "collision", "limit": 1}, [3]),
    ],
)
def test_filters_take_their_text_literally_and_see_all_tenants(store, filters, expected):
    trusted = incident(3, engine_status=STATUS_TRUSTED, recording="/runs/day_2.bag")
    save(store, [trusted, incident(1), incident(2, kind="e_stop", recording="/runs/100%.bag")])
    save(store, [incident(4, tenant="globex", robot="")], tenant="globex")
    assert numbers(store.incidents(**filters)) == expected


def test_a_negative_limit_is_refused(store):
    with pytest.raises(UsageError, match="0 or more"):
        store.incidents(limit=-1)


def test_a_unique_prefix_finds_its_incident_and_any_other_lists_the_candidates(store):
    first, second = "ab" + "0" * 18, "a" + "f" * 19
    save(store, [incident(1, id=first), incident(2, id=second), incident(3, id="b" + "0" * 19)])
    assert [store.incident(text).id for text in ("ab", " AF\n", second)] == [first, second, second]
    for text in ("a", ""):
        with pytest.raises(UsageError, match=f"{first}.*{second}"):
            store.incident(text)
    for text in ("c", "%", "a_", first + "0", "\udcff"):
        with pytest.raises(NotFoundError, match="backtrail list"):
            store.incident(text)


def test_an_empty_id_is_refused_even_when_there_is_only_one_incident(store):
    save(store, [incident(1)])
    with pytest.raises(UsageError, match="empty"):
        store.incident("")


def test_a_long_list_of_candidates_is_cut_short(store):
    save(store, [incident(number) for number in range(50)])
    with pytest.raises(UsageError, match="and more") as error:
        store.incident("0")
    assert str(error.value).count("collision") == 8


def test_a_withdrawn_incident_says_so_and_a_late_review_brings_it_back(store):
    save(store, [incident(1)])
    save(store, [])
    with pytest.raises(NotFoundError, match="withdrawn"):
        store.incident(incident(1).id)
    reviewed = store.add_review(incident(1), Review(verdict=STATUS_CONFIRMED))
    assert store.incidents() == [reviewed]


def test_reviews_are_appended_and_the_last_gives_the_status(store, folder):
    save(store, [incident(1)])
    store.add_review(incident(1), Review(verdict=STATUS_CONFIRMED, reviewer="ops"))
    now = store.add_review(incident(1), Review(verdict=STATUS_EXCLUDED, reviewer="qa"))
    assert now.status == STATUS_EXCLUDED
    assert [(review.reviewer, review.incident_id) for review in now.reviews] == [("ops", now.id), ("qa", now.id)]
    rows = sql(folder, "SELECT body FROM reviews WHERE tenant = 'acme' ORDER BY change")
    assert [Review.FromString(body) for (body,) in rows] == list(now.reviews)


def test_a_person_cannot_give_one_of_the_engines_statuses(store):
    save(store, [incident(1)])
    with pytest.raises(UsageError, match="confirmed or excluded"):
        store.add_review(incident(1), Review(verdict=STATUS_TRUSTED))


def test_setting_a_clip_from_a_stale_copy_keeps_a_newer_review(store):
    (stale,) = save(store, [incident(1)]).incidents
    store.add_review(stale, Review(verdict=STATUS_CONFIRMED))
    now = store.set_clip(stale, Clip(path="/clips/1.mcap"))
    assert (now.status, now.clip.path) == (STATUS_CONFIRMED, "/clips/1.mcap")
    assert store.incident(stale.id) == now


def test_another_tenants_rows_are_not_found(store):
    save(store, [incident(1)])
    foreign = incident(1, tenant="globex")
    for ask in (
        lambda: store.excerpt(foreign),
        lambda: store.set_clip(foreign, Clip()),
        lambda: store.add_review(foreign, Review(verdict=STATUS_CONFIRMED)),
        lambda: store.recording("globex", "a"),
        lambda: store.config("globex", "c1"),
    ):
        with pytest.raises(NotFoundError):
            ask()
