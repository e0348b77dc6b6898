"""The outbox and its receipts: whatever is lost on the way, the hub ends with each row once."""

import random
import shutil
import time

import pytest

import backtrail
from backtrail.fleet import batches
from backtrail.model.errors import UnavailableError, WorkspaceError
from backtrail.model.v1.hub_pb2 import SyncRequest
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Note, Review
from backtrail.store import receiving
from backtrail.workbench.fleet import syncing
from fleet.fleets import HOUR_NS, HUB, Direct, hub, ids, point
from store.stored import EXCERPT, sql

DAY_NS = 24 * HOUR_NS


def everything(client):
    return client.list_incidents(with_linked=True)


def test_a_hub_has_what_two_robots_sent_and_nothing_is_sent_twice(served, robot):
    server, client = served
    one, two = robot("amr-1"), robot("amr-2")
    saved = one.save(one.incident(1), one.incident(2)) + two.save(two.incident(1))
    assert (one.send(server).incidents, two.send(server).incidents, one.send(server).incidents) == (2, 1, 0)
    assert ids(client.list_incidents()) == ids(saved)
    assert client.excerpt(saved[0].id) == EXCERPT
    assert (client.get(saved[2].id).bindings, client.get(saved[2].id).sender) == (saved[2].bindings, "amr-2")


def test_a_bridges_address_never_leaves_the_robot(robot):
    one, heard = robot("amr-1"), []
    one.save(one.incident(1))
    with hub() as (server, _):
        one.send(Direct(lambda request: heard.append(request) or server.sidecar.sync(request)))
    assert len(heard[0].records) == 3
    assert b"secret" not in heard[0].SerializeToString()


@pytest.mark.parametrize("seed", range(2))
def test_lost_calls_lost_answers_and_reruns_leave_the_hub_equal_to_the_robot(served, robot, monkeypatch, seed):
    (server, client), one, rng = served, robot("amr-1"), random.Random(seed)
    monkeypatch.setattr(batches, "MOST_ROWS", 3)
    monkeypatch.setattr(syncing, "FEWEST_ROWS", 1)
    pool = [one.incident(n // 3, second=n % 3, rule=f"rule{n % 3}", kind=f"kind{n % 3}") for n in range(12)]

    def unreliable(request):
        answer = rng.random() > 0.2 and server.sidecar.sync(request)
        if not answer or rng.random() < 0.3:
            raise UnavailableError("lost")
        return answer

    for step in range(20):
        standing = one.save(*rng.sample(pool, 7), rules={"rule0", "rule1", "rule2"}, hours=step + 5)
        if step % 4 == 0:
            one.store.add_note(rng.choice(standing), Note(text=f"step {step}", noted_ns=step))
        try:
            assert not one.send(Direct(unreliable)).started_over
        except UnavailableError:
            continue
    one.send(server)

    def essence(found):
        return {each.id: (each.linked_to, list(each.notes), each.summary) for each in found}

    assert essence(everything(client)) == essence(one.store.incidents(with_linked=True))
    assert client.stats().total.hours == 24


def test_a_hub_that_was_restored_or_replaced_gets_everything_again(robot):
    one = robot("amr-1")
    with hub() as (server, _):
        saved = one.save(one.incident(1))
        one.send(server)
    shutil.copytree(HUB, "backup")
    with hub() as (server, _):
        saved += one.save(one.incident(2))
        one.send(server)
    for folder in ("backup", "replacement"):
        with hub(folder) as (server, client):
            assert one.send(server).started_over
            assert not one.send(server).started_over
            assert ids(client.list_incidents()) == ids(saved)
            assert [each.machines for each in client.robots()] == [1]


def test_a_robot_restored_from_a_backup_loses_nothing_under_change_numbers_that_it_has_used(served, robot):
    (server, client), one = served, robot("amr-1")
    saved = one.save(one.incident(1))
    one.send(server)
    one.store.close()
    shutil.copytree(one.folder, "backup")
    for hour in (2, 3):
        saved += one.save(one.incident(hour))
        one.send(server)
    restored = robot("amr-1", "backup")
    saved += restored.save(restored.incident(4))
    restored.send(server)
    assert ids(client.list_incidents()) == ids(saved)


def test_a_resend_never_undoes_what_a_person_did_at_the_hub(served, robot):
    (server, client), one = served, robot("amr-1")
    kept, other = one.save(one.incident(1), one.incident(2))
    # This robot's clock is a day ahead, so its stamps are all later than the hub's.
    ahead = Direct(lambda request: server.sidecar.sync(_shifted(request, DAY_NS)))
    one.store.add_review(kept, Review(verdict=STATUS_EXCLUDED, reviewer="first", reviewed_ns=time.time_ns() + DAY_NS))
    one.send(ahead)
    one.store.add_review(kept, Review(verdict=STATUS_EXCLUDED, reviewer="unsent", reviewed_ns=time.time_ns() + DAY_NS))
    client.review(kept.id, confirm=1, reviewer="hub")
    client.resolve(kept.id, fix="new wheel")
    client.note(other.id, "look at this")
    one.save(one.incident(1, repeats=3), rules={"bump"})
    one.send(ahead)
    one.outbox.start_over()
    one.send(ahead)
    now = client.get(kept.id)
    assert [review.reviewer for review in now.reviews] == ["first", "unsent", "hub"]
    assert (now.status, now.resolution.fix, now.repeats) == (STATUS_CONFIRMED, "new wheel", 3)
    assert ids(one.store.incidents()) == [kept.id]
    assert client.get(other.id).notes[0].text == "look at this"

    one.store.add_review(kept, Review(verdict=STATUS_EXCLUDED, reviewer="later", reviewed_ns=time.time_ns() + DAY_NS))
    one.send(ahead)
    assert client.get(kept.id).status == STATUS_EXCLUDED


def _shifted(request, by_ns):
    request.sent_ns += by_ns
    return request


def test_only_its_sender_withdraws_an_incident(served, robot):
    (server, client), one, other = served, robot("amr-1"), robot("amr-2")
    other.save(*one.save(one.incident(1)))
    other.save(rules={"bump"})
    one.send(server)
    other.send(server)
    assert len(client.list_incidents()) == 1
    one.save(rules={"bump"})
    one.send(server)
    assert not client.list_incidents()


def test_a_poisoned_row_is_named_and_blocks_no_other(served, robot, monkeypatch):
    (server, client), one = served, robot("amr-1")
    spoiled = [one.incident(1), one.incident(2, engine_status=STATUS_CONFIRMED), one.incident(3, kind="x" * 9000)]
    spoiled += [one.incident(4, caveats=["x" * 4_000_000]), one.incident(5)]
    sound = one.save(*spoiled, one.incident(6), one.incident(7))[-2:]
    sql(one.folder, f"UPDATE incidents SET body = x'ffff' WHERE id = '{spoiled[0].id}'")
    merge = receiving.merge

    def failing(connection, records, arrival):
        merge(connection, records, arrival)
        if any(record.incident.id == spoiled[4].id for _, record in records):
            raise OverflowError

    with monkeypatch.context() as patched:
        patched.setattr(receiving, "merge", failing)
        refused = {key: problem for (_, key), problem in one.send(server).refused.items()}
    assert ids(client.list_incidents()) == ids(sound)
    for incident, words in zip(spoiled, ("damaged", "no engine", "256 bytes", "limit", "log"), strict=True):
        assert words in refused[incident.id]
    one.store.add_note(spoiled[4], Note(text="again"))
    assert sorted(key for _, key in one.send(server).refused) == ids(spoiled[:4])


def test_a_store_that_is_down_costs_no_row_and_the_hub_says_so(robot):
    one = robot("amr-1")
    saved = one.save(one.incident(1))
    with hub() as (server, client):
        sql(HUB, "ALTER TABLE configs RENAME TO away")
        with pytest.raises(WorkspaceError):
            one.send(server)
        robot("amr-2").send(server)
        assert "What robots send cannot be stored" in client.status().problems[0]
        sql(HUB, "ALTER TABLE away RENAME TO configs")
        assert not one.send(server).refused and not client.status().problems
        assert ids(client.list_incidents()) == ids(saved)


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"sender": ""}, "needs a name"),
        ({"sender": "a\nb"}, "needs a name"),
        ({"records": [{}] * 1001}, "at most 1,000"),
        ({"health": {"problems": ["x" * 300_000]}}, "256 KiB"),
    ],
)
def test_a_batch_past_a_limit_is_refused_whole(fields, says):
    with hub() as (server, client), pytest.raises(backtrail.UsageError, match=says):
        try:
            server.sidecar.sync(SyncRequest(**{"sender": "amr-1", "health": {}} | fields))
        finally:
            assert not client.robots()


def test_retention_waits_for_the_hub_and_takes_nothing_from_it(served, robot):
    (server, client), one = served, robot("amr-1")
    point(one.folder, server.grpc_address, '[retention]\ndelete_after = "1d"\n')
    saved = one.save(one.incident(1), one.incident(2), format="mcap")
    unfit = one.save(one.incident(3, engine_status=STATUS_CONFIRMED), run="other", hours=0)
    for table in ("incidents", "recordings"):
        sql(one.folder, f"UPDATE {table} SET stored_ns = stored_ns - {5 * DAY_NS}")
    assert not backtrail.sweep(workspace=one.folder).incidents_deleted
    one.send(server)
    assert backtrail.sweep(workspace=one.folder).incidents_deleted == 2
    assert ids(one.store.incidents()) == ids(unfit)
    one.send(server)
    assert ids(client.list_incidents()) == ids(saved)
    assert client.stats().total.hours == 10


def test_what_the_hubs_retention_deleted_is_not_brought_back(served, robot):
    (server, client), one = served, robot("amr-1")
    one.save(one.incident(1), format="mcap")
    for table in ("incidents", "recordings"):
        sql(one.folder, f"UPDATE {table} SET stored_ns = stored_ns - {5 * DAY_NS}")
    one.send(server)
    with (HUB / "backtrail.toml").open("a") as settings:
        settings.write('[retention]\ndelete_after = "2d"\n')
    client.sweep()
    one.outbox.start_over()
    one.send(server)
    assert (client.list_incidents(), client.stats().total.hours) == ([], 0)
