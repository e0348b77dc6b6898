"""Pages and cursors."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import STATUS_TRUSTED, Clip
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.store import Store
from store.stored import incident, numbers, save


def at(number, time_ns, tenant="acme"):
    return incident(number, tenant=tenant, outcome={"kind": "collision", "rule": "bump", "time_ns": time_ns})


def changed(store, cursor):
    return numbers(update.incident for update in store.changes(store.cursor(cursor)))


@settings(max_examples=25)
@given(st.lists(st.integers(-2, 2), max_size=12), st.integers(1, 5))
def test_pages_give_each_incident_once_whatever_arrives_between_them(times, size):
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder), create=True) as store:
        # Pairs share an id, and differ in tenant.
        first = [at(n // 2, time_ns, "añ."[: 2 + n % 2]) for n, time_ns in enumerate(times)]
        save(store, first)
        request, seen, cursors = ListIncidentsRequest(page_size=size), [], set()
        for late in range(100, 200):
            page = store.page(request)
            seen += page.incidents
            cursors.add(page.cursor)
            save(store, [at(late, 3)], rules=())
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
        assert seen == sorted(first, key=lambda i: (i.outcome.time_ns, i.id, i.identity.tenant_id), reverse=True)
        (cursor,) = cursors
        assert changed(store, cursor) == list(range(100, late + 1))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"since_ns": 2, "until_ns": 4}, [3, 2]),
        ({"kind": "stall"}, [2]),
        ({"status": STATUS_TRUSTED}, [3]),
        ({"robot_id": "other"}, [4]),
        ({"recording": "b.mc"}, [1]),
    ],
)
def test_filters_narrow_a_page(store, filters, expected):
    special = [{"recording": "/b.mcap"}, {"kind": "stall"}, {"engine_status": STATUS_TRUSTED}, {"robot": "other"}]
    save(store, [incident(n, **fields) for n, fields in enumerate(special, 1)])
    assert numbers(store.page(ListIncidentsRequest(**filters)).incidents) == expected


def test_a_page_of_large_incidents_fits_a_default_grpc_client(store):
    save(store, [incident(n, caveats=["x" * 1_000_000]) for n in range(5)])
    page = store.page(ListIncidentsRequest())
    assert page.ByteSize() < 4 << 20
    rest = store.page(ListIncidentsRequest(page_token=page.next_page_token))
    assert numbers([*page.incidents, *rest.incidents]) == [4, 3, 2, 1, 0]


def test_changes_come_in_the_order_of_their_last_write(store):
    cursor = store.cursor()
    save(store, [incident(1), incident(2), incident(3)])
    store.set_clip(incident(1), Clip(path="/a"))
    save(store, [incident(3)], rules={"other"})
    assert changed(store, cursor) == [2, 3, 1]
    cursor = store.cursor()
    save(store, [incident(1), incident(3)])
    assert [(int(u.incident.id, 16), u.withdrawn) for u in store.changes(cursor) if u.withdrawn] == [(2, True)]


def test_a_cursor_of_a_lost_store_or_a_lost_future_starts_from_the_beginning(store, tmp_path):
    with Store.open(tmp_path / "lost", create=True) as lost:
        save(lost, [incident(1)])
        foreign = lost.cursor()
    save(store, [incident(n) for n in range(5)])
    assert changed(store, foreign) == changed(store, store.cursor() + "000") == [0, 1, 2, 3, 4]
    assert changed(store, store.cursor()) == []


def test_an_update_is_told_from_an_addition(store):
    save(store, [incident(1)])
    cursor = store.cursor()
    save(store, [incident(2), incident(1, repeats=1)])
    assert [store.is_added_since(incident(n), cursor) for n in (1, 2)] == [False, True]


@pytest.mark.parametrize("text", ["x", "0" * 16 + "-" + "9" * 19, "0" * 16 + "-1.9999999999999999999.a.", "\0"])
def test_a_made_up_cursor_or_page_token_is_refused(store, text):
    with pytest.raises(UsageError, match="no cursor"):
        store.cursor(text)
    with pytest.raises(UsageError, match="page token"):
        store.page(ListIncidentsRequest(page_token=text))
