import random

import pytest
from alembic import command
from sqlalchemy import create_engine

from backtrail.model import events
from backtrail.model.v1.incident_pb2 import (
    ROLE_DECISION,
    STATUS_CONFIRMED,
    STATUS_EXCLUDED,
    STATUS_NEEDS_REVIEW,
    Note,
    Review,
)
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.store import Store
from backtrail.store.migrations import alembic_config
from store.stored import incident, numbers, save

S, NOON = 10**9, 1_750_000_000 * 10**9
KINDS = {"stop": "e_stop", "stall": "stall", "error": "error", "abort": "goal_aborted", "bump": "collision"}


def at(number, rule, seconds, *, source="a", robot="amr-07", epoch=NOON, outcome=(), origin=(), **fields):
    made = incident(number, robot=robot, window_ns=5 * S, recording="live" if "live" in source else source, **fields)
    made.outcome.rule, made.outcome.kind, made.outcome.topic = rule, KINDS.get(rule, rule), f"/{rule}"
    made.outcome.time_ns, made.origin.fingerprint = epoch + round(seconds * S), source
    made.MergeFrom(type(made)(outcome=dict(outcome), origin=dict(origin)))
    return made


def groups(incidents):
    return sorted(numbers([first, *first.linked]) for first in incidents if not first.linked_to)


def linked(*incidents, topics=()):
    named = [{"topic": topic, "role": ROLE_DECISION * topic.endswith("cmd_vel")} for topic in topics]
    events.link(incidents, [Recording(fingerprint="a", topics=named)])
    return groups(incidents)


def add(store, *incidents, rules=()):
    return save(store, incidents, fingerprint=incidents[0].origin.fingerprint, rules=rules)


def confirmed(topic, seconds, when):
    time_ns = NOON + round(seconds * S)
    return Review(verdict=STATUS_CONFIRMED, topic=topic, time_ns=time_ns, end_ns=time_ns, reviewed_ns=when)


def test_a_stop_a_stall_an_error_and_a_late_abort_are_one_event():
    found = at(4, "stop", 0), at(3, "stall", 0.4), at(2, "error", 11), at(1, "abort", 26)
    assert linked(*found) == [[4, 3, 2, 1]]
    assert found[0].summary == "15:06:40 UTC, e-stop, then stall, error, goal aborted; cause unknown"


def test_only_what_gives_up_after_a_timeout_is_waited_for():
    assert linked(at(1, "stall", 0), at(2, "bump", 12), at(3, "stop", 24), at(4, "abort", 50)) == [[1], [2], [3], [4]]


def test_an_abort_elsewhere_is_another_event():
    here, there = {"x": 1, "frame": "map"}, {"x": 9, "frame": "map"}
    assert linked(at(1, "stop", 0, position=here), at(2, "abort", 15, position=there)) == [[1], [2]]
    assert linked(at(1, "stop", 0, position=here), at(2, "abort", 15, position=here)) == [[1, 2]]


def test_a_second_firing_of_a_rule_is_its_own_incident():
    aborts = (at(n, "abort", 10 + n, outcome={"key": f"goal {n}"}) for n in (2, 3))
    assert linked(at(1, "stall", 0), *aborts) == [[1, 2], [3]]
    assert linked(at(1, "bump", 0), at(2, "bump", 3), at(3, "stop", 3.1)) == [[1], [2, 3]]


def test_errors_that_go_on_do_not_take_the_abort_from_the_stall():
    assert linked(at(1, "stall", 0), at(2, "error", 1), at(3, "error", 10), at(4, "abort", 10.1)) == [[1, 2, 4], [3]]


def test_a_chain_of_links_ends():
    sizes = [len(group) for group in linked(*(at(n, f"rule{n}", 4 * n) for n in range(900)))]
    assert max(sizes) == 23


@pytest.mark.parametrize(
    "other",
    [
        {"robot": "amr-08"},
        {"tenant": "globex"},
        {"robot": "", "source": "b"},
        {"origin": {"clock_jumps": 1}},
        {"origin": {"episode": "2"}},
        {"reported": {"robot_id": "amr-08"}},
        {"outcome": {"suggested": True}},
        {"outcome": {"kind": "manual"}},
    ],
)
def test_these_are_never_linked(other):
    assert linked(at(1, "stop", 0), at(2, "stall", 1, **other)) == [[1], [2]]


def test_times_since_boot_are_compared_only_inside_one_recording():
    found = at(1, "stop", 5, epoch=0), at(2, "stall", 6, epoch=0), at(3, "stop", 5, epoch=0, source="live")
    assert linked(*found) == [[1, 2], [3]]


@pytest.mark.parametrize(
    ("topics", "one", "other", "is_one_event"),
    [
        (["/alpha/cmd_vel", "/beta/cmd_vel"], "/alpha/estop", "/beta/bumper", False),
        (["/alpha/cmd_vel", "/beta/cmd_vel"], "/alpha/estop", "/alpha/base/bumper", True),
        (["/f/a/odom", "/f/b/odom", "/f/a/tf", "/f/b/tf"], "/f/a/estop", "/rosout", False),
        (["/cmd_vel", "/odom", "/two/cmd_vel", "/two/odom"], "/estop", "/two/bumper", False),
        ([], "/tb3_0/estop", "/tb3_1/bumper", False),
        (["/odom", "/base/odom"], "/estop", "/base/bumper", True),
        (["/odom", "/cmd_vel", "/a_controller/odom", "/a_controller/cmd_vel"], "/estop", "/a_controller/odom", True),
        (["/follow_path/_action/status", "/spin/_action/status"], "/follow_path/_action/status", "/spin/x", True),
    ],
)
def test_namespaces_tell_the_robots_of_one_recording_apart(topics, one, other, is_one_event):
    found = at(1, "stop", 0, outcome={"topic": one}), at(2, "stall", 1, outcome={"topic": other})
    assert len(linked(*found, topics=topics)) == 2 - is_one_event


def test_a_bag_with_no_robot_id_joins_what_was_seen_live_firing_by_firing():
    live = [at(n, "bump", n / 10, source="live") for n in (1, 2, 3)]
    bag = [at(10 + n, "inferred", n / 10 - 0.004, robot="") for n in (1, 2, 3)]
    for each in bag:
        each.outcome.kind, each.outcome.topic = "collision", "/bump"
    assert linked(*live, *bag, at(20, "stop", 0.5, robot="")) == [[1, 11], [2, 12], [3, 13, 20]]


def test_a_bag_that_could_be_of_either_robot_joins_neither():
    live = at(1, "stop", 0, source="live1"), at(2, "stop", 0.01, source="live2", robot="amr-08")
    assert linked(*live, at(3, "stop", 0.002, robot="")) == [[1], [2], [3]]
    assert linked(at(1, "stop", 0, robot=""), at(2, "stop", 0.002, robot="", source="b")) == [[1], [2]]


def test_lists_give_each_event_once_and_find_it_by_any_of_its_kinds(store):
    add(store, at(1, "stop", 0), at(2, "bump", 1), at(3, "stall", 100))
    assert numbers(store.incidents()) == [1, 3]
    assert numbers(store.incidents(with_linked=True)) == [1, 2, 3]
    assert numbers(store.incidents(kind="collision")) == [1]
    assert numbers(store.page(ListIncidentsRequest(kind="collision")).incidents) == [1]
    assert numbers(store.page(ListIncidentsRequest(kind="collision", with_linked=True)).incidents) == [2]


def test_a_rerun_changes_nothing_and_a_withdrawal_hands_the_event_on(store):
    def run():
        return [at(1, "stop", 0), at(2, "stall", 1), at(3, "abort", 12)]

    add(store, *run())
    cursor = store.cursor()
    assert groups(add(store, *run()).incidents) == [[1, 2, 3]]
    assert store.cursor() == cursor
    add(store, *run()[1:], rules=KINDS)
    assert groups(store.incidents()) == [[2, 3]]
    add(store, *run(), rules=KINDS)
    assert groups(store.incidents()) == [[1, 2, 3]]


def test_a_new_first_incident_carries_what_people_wrote_and_gives_it_back(store):
    add(store, at(2, "bump", 1))
    store.add_review(incident(2), confirmed("/plan", -2, when=1))
    store.add_note(incident(2), Note(text="wet floor"))
    add(store, at(1, "stop", 0))
    (first,) = store.incidents(status=STATUS_CONFIRMED)
    assert (numbers([first]), first.reviews[0].topic, first.notes[0].text) == ([1], "/plan", "wet floor")
    # A correction of the event leaves it whole, and another cause for a part of it splits it.
    store.add_review(first, confirmed("/amcl_pose", -3, when=2))
    assert groups(store.incidents()) == [[1, 2]]
    store.add_review(incident(2), confirmed("/cmd_vel", 0.5, when=3))
    assert [[r.topic for r in each.reviews] for each in store.incidents()] == [["/amcl_pose"], ["/plan", "/cmd_vel"]]


def test_an_exclusion_hides_only_what_its_reviewer_saw(store):
    add(store, at(1, "stop", 0), at(2, "stall", 1), at(4, "stop", 200), at(5, "stall", 201))
    for number in (1, 5):
        store.add_review(incident(number), Review(verdict=STATUS_EXCLUDED, reviewed_ns=1))
    add(store, at(3, "bump", 2))
    assert groups(store.incidents(status=STATUS_EXCLUDED)) == [[1, 2], [5]]
    assert groups(store.incidents(status=STATUS_NEEDS_REVIEW)) == [[3], [4]]


@pytest.mark.parametrize("seed", range(6))
def test_the_links_do_not_depend_on_the_order_of_arrival(seed, tmp_path):
    chance, seconds, plans = random.Random(seed), 0.0, []
    while len(plans) < 150:
        seconds += chance.choice([0, 0.1, 1, 3, 4, 4, 9, 18] if seed % 2 else [0.1, 2, 4, 15, 120])
        rule, robot = chance.choice([*KINDS, "error2", "error3", "error4"]), chance.choice("aab")
        for source in chance.sample(["live", "bag", "nameless"], chance.choice([1, 1, 2])):
            where = {"source": f"{source}-{robot}", "robot": "" if source == "nameless" else robot}
            plans.append((len(plans) + 1, rule, seconds + chance.uniform(0, 0.02), where))
    chance.shuffle(plans)
    with Store.open(tmp_path / "workspace", create=True) as store:
        for number, rule, time, where in plans:
            add(store, at(number, rule, time, **where))
        # One recording is read again, and half of its incidents are no longer found.
        plans = [plan for plan in plans if plan[3]["source"] != "bag-a" or plan[0] % 2]
        rules = {plan[1] for plan in plans} | {*KINDS, "error2", "error3", "error4"}
        add(store, *(at(*plan[:3], **plan[3]) for plan in plans if plan[3]["source"] == "bag-a"), rules=rules)
        stored = store.incidents(with_linked=True)
    at_once = [at(*plan[:3], **plan[3]) for plan in plans]
    assert groups(stored) == linked(*at_once)
    assert sorted(stored, key=lambda each: each.id) == sorted(at_once, key=lambda each: each.id)
    assert 20 < len(groups(stored)) < len(plans) - 20


@pytest.mark.sqlite_file
def test_a_store_from_before_links_gains_them(tmp_path):
    engine, settings = create_engine(f"sqlite:///{tmp_path / 'backtrail.db'}"), alembic_config()
    with engine.begin() as connection:
        settings.attributes["connection"] = connection
        command.upgrade(settings, "0001")
        connection.exec_driver_sql("UPDATE counter SET change = 2")
        for number, old in enumerate((at(1, "stop", 0, summary=""), at(2, "stall", 1, summary="")), 1):
            row = old.id, number, old.outcome.rule, old.outcome.time_ns, old.SerializeToString()
            values = "'acme', ?, ?, 0, 'a', ?, 'stall', 'amr-07', ?, 2, 'a', 0, 0, 1, ?, x''"
            connection.exec_driver_sql(f"INSERT INTO incidents VALUES ({values})", row)
    engine.dispose()
    with Store.open(tmp_path, create=False) as store:
        assert [each.summary for each in store.incidents()] == ["15:06:40 UTC, e-stop, then stall; cause unknown"]


def test_an_impact_stands_before_the_stall_that_was_timed_just_ahead_of_it():
    assert linked(at(1, "stall", 0), at(2, "bump", 0.05), at(3, "abort", 10)) == [[2, 1, 3]]
    assert linked(at(1, "stall", 0), at(2, "bump", 2)) == [[1, 2]]


def test_errors_that_several_nodes_log_at_once_are_one_event(store):
    logged = {"driver": 0, "planner": 0.1, "camera": 4}
    errors = [at(n, "error_logged", t, outcome={"key": node}) for n, (node, t) in enumerate(logged.items(), 1)]
    add(store, *errors)
    assert numbers(store.incidents()) == [1, 3]
    assert linked(*errors) == [[1, 2], [3]]
