import random

import pytest

import backtrail
import cart
from backtrail import UsageError
from backtrail.model.v1.memory_pb2 import STRENGTH_STRONG
from backtrail.store import candidates, runs
from histories import failure, matched, stored_run
from scenes import config

FAULTS = {
    "plan": ("/plan", 18, 20, cart.plus(1.5)),
    "silent": ("/cmd", 18, 20, cart.always(None)),
    "frozen": ("/cmd", 18, 20, "freeze"),
}


def pattern_of(number, **options):
    return backtrail.similar(f"{number:04x}", **options).pattern


def test_the_same_fault_is_the_best_match_although_every_outcome_reads_the_same():
    faults = {10 + n: name for n, name in enumerate([*FAULTS] * 2)}
    normal = [cart.record(f"{seed}.mcap", seed, 100) for seed in range(4)]
    failing = [cart.record(f"{seed}.mcap", seed, 21, [20], [FAULTS[name]]) for seed, name in faults.items()]
    incidents = backtrail.attribute([*normal, *failing], config=config(cart.settings())).incidents
    kinds = dict(zip((incident.id for incident in incidents), faults.values(), strict=True))
    for incident in incidents:
        best, *others = backtrail.similar(incident.id).matches
        assert (kinds[best.incident.id], best.incident.id != incident.id) == (kinds[incident.id], True)
        assert FAULTS[kinds[incident.id]][0] in best.reasons[0]
        assert all(other.strength != STRENGTH_STRONG and other.similarity < best.similarity for other in others)
        assert all(other.differences[0].startswith("another lead") for other in others)


def test_an_event_never_matches_itself_and_another_matches_once():
    def event(number, hours):
        return failure(number, hours), failure(number + 1, hours + 1e-4, outcome={"kind": "e_stop", "rule": "stop"})

    stored_run(0, 10, *event(1, 1), *event(3, 2))
    assert [matched(backtrail.similar(f"000{n}")) for n in (1, 2, 3)] == [[3], [3], [1]]


def test_incidents_without_evidence_are_never_a_strong_match():
    stored_run(0, 10, failure(1, 1, None), failure(2, 2, None))
    found = backtrail.similar("0001")
    assert found.matches[0].strength != STRENGTH_STRONG
    assert (found.pattern.title, found.pattern.has_evidence) == ("Collision on /bumper, cause unknown", False)


def test_a_review_moves_an_incident_to_the_pattern_of_its_cause():
    doubtful = failure(3, 3, bindings=failure(0, 3, "/cmd").bindings)
    stored_run(0, 10, failure(1, 1), failure(2, 2, "/cmd"), doubtful)
    backtrail.review("0003", confirm=1)
    assert (matched(backtrail.similar("0003"))[0], pattern_of(3).id) == (1, pattern_of(1).id)
    backtrail.review("0003", confirm=2)
    assert (matched(backtrail.similar("0003"))[0], pattern_of(3).id) == (2, pattern_of(2).id)


def test_a_duplicate_shows_how_its_original_was_resolved():
    stored_run(0, 10, failure(1, 1), failure(2, 2), failure(3, 3, "/cmd"), failure(4, 4, "/cmd"))
    backtrail.resolve("0002", duplicate_of="0003")
    backtrail.resolve("0003", duplicate_of="0004")
    backtrail.resolve("0004", fix="guard rail")
    assert backtrail.similar("0001").matches[0].resolution.fix == "guard rail"


def test_a_pattern_spans_robots_namespaces_and_headings_but_not_components():
    stored_run(0, 9, failure(1, 1, "/amr_07/pose", field="position.x"), site="kiel", policy_version="v1")
    other = failure(2, 2, "/tb3/pose", field="position.y", outcome={"topic": "/tb3/bumper"})
    stored_run(0, 9, other, robot_id="b", site="ulm", policy_version="v2")
    keys = ("lidar", "battery", "3fa9c2d177c0", "77c03fa9c2d1")
    stored_run(10, 19, *(failure(n, 8 + n, outcome={"key": key}) for n, key in enumerate(keys, 3)))
    found = pattern_of(1)
    assert [[each.name for each in cut] for cut in (found.robots, found.sites)] == [["amr-07", "b"], ["kiel", "ulm"]]
    assert [pattern_of(n).incidents for n in range(3, 7)] == [1, 1, 2, 2]


def test_the_order_of_arrival_and_of_questions_changes_nothing(monkeypatch):
    monkeypatch.setattr(runs, "BATCH", 3)
    rng = random.Random(5)
    history = [
        (10 * n, [failure(4 * n + k, 10 * n + k, rng.choice(["/a", "/b"])) for k in range(1, rng.randint(1, 4))])
        for n in range(8)
    ]
    answers = []
    for workspace in "ab":
        rng.shuffle(history)
        for start, incidents in history:
            stored_run(start, start + 8, *incidents, workspace=workspace, policy_version=f"v{start // 40}")
            if workspace == "a":
                backtrail.stats(workspace=workspace)
        first = backtrail.list_incidents(workspace=workspace)[0]
        answers.append((backtrail.stats(workspace=workspace), backtrail.similar(first.id, workspace=workspace)))
    assert answers[0] == answers[1]
    assert answers[0][0].total.failures == sum(len(incidents) for _, incidents in history)


def test_in_a_large_history_a_resolved_incident_of_long_ago_is_still_found(monkeypatch):
    monkeypatch.setattr(candidates, "MOST", 20)
    stored_run(0, 200, *(failure(n, n, "/plan" if n % 2 else "/cmd") for n in range(1, 150)))
    backtrail.resolve("0001", fix="guard rail")
    assert matched(backtrail.similar(f"{149:04x}", limit=1)) == [1]


def test_it_says_what_changed_since_the_same_robots_last_good_run():
    rule = '[[outcomes]]\ntopic = "/bumper"\nwindow = "{}"\n'
    stored_run(0, 1, policy_version="v0", parameters={"flights": "1", "max_vel": "0.5"})
    good = {"flights": "2", "max_vel": "0.5", "same": "1", "gone": "1"}
    stored_run(2, 3, name="good", policy_version="v1", model_hash="aa", more=rule.format("5s"), parameters=good)
    stored_run(4, 5, robot_id="other", policy_version="v9")
    stored_run(6, 7, failure(1, 6.5, "/cmd"), policy_version="v1.5")
    bad = {"flights": "3", "max_vel": "1.2", "same": "1"}
    stored_run(8, 9, failure(2, 8.5), policy_version="v2", model_hash="bb", more=rule.format("8s"), parameters=bad)
    stored_run(10, 11, policy_version="v3")
    changes = pattern_of(2).changes
    assert (changes.recording, changes.by_reading_order) == ("/runs/good.mcap", False)
    assert [(each.kind, each.name, each.before, each.after) for each in changes.changes] == [
        ("policy_version", "", "v1", "v2"),
        ("model_hash", "", "aa", "bb"),
        ("parameter", "max_vel", "0.5", "1.2"),
        ("parameter", "flights", "2", "3"),
        ("config", "outcomes[/bumper].window", "5s", "8s"),
    ]


def test_runs_without_dates_go_by_the_order_in_which_they_were_read():
    stored_run(5, 9, name="first", is_dated=False, parameters={"MPC_XY_P": "0.9"})
    stored_run(0, 2, failure(1, 1), name="second", is_dated=False, parameters={"MPC_XY_P": "2"})
    stored_run(0, 1, name="third", is_dated=False, parameters={"MPC_XY_P": "1"})
    changes = pattern_of(1).changes
    assert (changes.by_reading_order, changes.changes[0].before) == (True, "0.9")


def test_places_never_mix_sites_frames_or_two_runs_odometry():
    def bumps(first, *spots):
        return [failure(n, n, position={"x": x, "y": 4, "frame": frame}) for n, (x, frame) in enumerate(spots, first)]

    here = ((9.4, "map"), (10.6, "map"), (10, "/map"), (40, "map"), (10, "upstairs"), (10, "odom"))
    stored_run(0, 10, *bumps(1, *here, (float("nan"), "map")), site="kiel")
    stored_run(10, 20, *bumps(11, (10, "odom")), site="kiel")
    stored_run(20, 30, *bumps(21, (10, "map"), (10, "map")), site="ulm")
    found = [(p.site, p.position.frame, round(p.position.x, 3), p.incidents) for p in pattern_of(1).places]
    assert found == [("kiel", "map", 10, 3), ("ulm", "map", 10, 2)]
    assert pattern_of(1).places[0].spread_m == pytest.approx((2 * 0.6**2 / 3) ** 0.5)


def test_words_find_what_people_wrote_and_are_only_text():
    stored_run(0, 10, failure(1, 1), failure(2, 2, "/amcl_pose", evidence="EVIDENCE_FROZEN"), failure(3, 3))
    backtrail.resolve("0001", cause="A Glass wall in Halle Süd", fix="added it to the map")
    backtrail.note("0003", "通路が濡れていた")
    asked = ("what fixed the glass walls?", "SÜD", "why does the pose keep freezing", "通路", "gl%s_ '; --", "the")
    assert [matched(backtrail.similar(text=text, limit=1)) for text in asked] == [[1], [1], [2], [3], [1], []]
    assert not backtrail.similar(text="%").matches
    assert not backtrail.similar(text="glass", robot="another").matches
    assert all(match.strength != STRENGTH_STRONG for match in backtrail.similar(text="glass").matches)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ({}, "Give an incident's id"),
        ({"incident_id": "0001", "text": "x"}, "not both"),
        ({"text": "x", "limit": 0}, "Give 1 to 100"),
        ({"text": "x" * 10_001}, "over the limit"),
        ({"text": "x", "since": "2025-02-01", "until": "2025-01-01"}, "range is empty"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(flags, says):
    stored_run(0, 10, failure(1, 1))
    with pytest.raises(UsageError, match=says):
        backtrail.similar(**flags)


def test_a_weak_lead_makes_incidents_alike_and_names_no_pattern():
    weak = [failure(number, number) for number in (1, 2)]
    for incident in weak:
        incident.bindings[0].score = 0.3
    stored_run(0, 3, *weak)
    (match,) = backtrail.similar("0001").matches
    assert "/plan" in " ".join(match.reasons)
    assert [pattern.title for pattern in backtrail.stats().patterns] == ["Collision on /bumper, cause unknown"]
