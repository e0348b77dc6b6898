"""What enters a slice, in which split, and when that is outdated."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backtrail
from backtrail.curation import slices
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.store import Store
from backtrail.store.history import History
from reviewed import START, S, led
from scenes import START_NS, config, decision, rule, seconds, stream, write
from store.stored import save
from training import ROBOT, curated, omissions, shift

HEARTBEAT = rule(topic="/state", outcome_kind="heartbeat")


def trusted(number, **fields):
    made = led(number, **fields)
    made.status = made.engine_status = contract.STATUS_TRUSTED
    made.ClearField("refusal")
    return made


def reviewed(incident, topic="", verdict=contract.STATUS_CONFIRMED):
    time_ns = incident.outcome.time_ns - 3 * S
    incident.reviews.add(verdict=verdict, topic=topic, time_ns=time_ns, end_ns=time_ns, outside_software=not topic)
    incident.status = verdict
    return incident


def built(incidents=(), successes=(), recordings=(), spec="", groups=None):
    history = History(list(incidents), list(successes), {("acme", each.fingerprint): each for each in recordings})
    return slices.build(history, spec, "the spec", groups or {})


def beats(name, start_s, end_s, run="bag", robot="amr-07"):
    return contract.Success(
        id=name,
        outcome={"kind": "heartbeat", "rule": "alive", "time_ns": START + end_s * S},
        start_ns=START + start_s * S,
        bindings=[{"topic": "/cmd", "method": contract.METHOD_COVERAGE}],
        identity={"tenant_id": "acme", "robot_id": robot},
        origin={"fingerprint": run},
    )


def run_of(name, start_s, end_s, kind="mcap"):
    return Recording(
        fingerprint=name, format=kind, robot_id="amr-07", start_ns=START + start_s * S, end_ns=START + end_s * S
    )


KINDS = st.sampled_from(["trusted", "nearness", "below threshold", "suggested", "no lead"])
VERDICTS = st.sampled_from(
    [{"topic": "/pose", "at": "-4s"}, {"topic": "/goal", "at": "-3s"}, {"outside": True}, {"exclude": True}]
)


def incident_of(number, kind, is_linked):
    """A linked one fires 0.2 s after the incident before it."""
    made = (trusted if kind in ("trusted", "suggested") else led)(number, rule=f"rule {number}")
    made.outcome.suggested = kind == "suggested"
    if kind == "nearness":
        made.bindings[0].method, made.refusal.kind = contract.METHOD_TEMPORAL, contract.REFUSAL_KIND_NEARNESS_ONLY
    if kind == "no lead":
        del made.bindings[:]
    made.origin.fingerprint, made.window_ns = "a", 5 * S
    if is_linked and number:
        made.outcome.time_ns -= 60 * S - S // 5
        for lead in made.bindings:
            lead.time_ns, lead.end_ns = lead.time_ns - 60 * S, lead.end_ns - 60 * S
    return made


@settings(max_examples=25)
@given(st.lists(st.tuples(KINDS, st.booleans()), min_size=1, max_size=5), st.data())
def test_no_unreviewed_weak_binding_reaches_a_slice_whatever_the_order_of_reviews(shapes, data):
    incidents = [incident_of(number, *shape) for number, shape in enumerate(shapes)]
    kinds = {each.id: kind for each, (kind, _) in zip(incidents, shapes, strict=True)}
    times_ns = {each.id: each.outcome.time_ns for each in incidents}
    steps = st.one_of(st.tuples(st.sampled_from(sorted(kinds)), VERDICTS), st.just(("rerun", None)))
    with tempfile.TemporaryDirectory() as workspace:
        said = {}
        for target, verdict in [("rerun", None), *data.draw(st.lists(steps, max_size=6))]:
            if verdict:
                backtrail.review(target, **verdict, workspace=workspace)
                said[target] = verdict
            else:
                with Store.open(Path(workspace), create=True) as store:
                    save(store, incidents)
            made = backtrail.curate(workspace=workspace)
            assert sorted(each.id for each in (*made.pairs, *made.left_out)) == sorted(kinds)
            assert all(each.reason for each in made.left_out)
            events = {}
            for each in backtrail.list_incidents(workspace=workspace, with_linked=True):
                events.setdefault(each.linked_to or each.id, []).append(each.id)
            for members in events.values():
                verdicts = {member: said[member] for member in members if member in said}
                spans = [(v["topic"], times_ns[m] + int(v["at"][:-1]) * S) for m, v in verdicts.items() if "topic" in v]
                pairs = [pair for pair in made.pairs if pair.id in members]
                assert len(pairs) <= 1
                for pair in pairs:
                    is_trusted = pair.id not in said and (kinds[pair.id], pair.topic) == ("trusted", "/plan")
                    assert (pair.topic, pair.decision_ns) in spans if spans else is_trusted
                if len(members) == 1:
                    assert bool(pairs) == (bool(spans) if verdicts else kinds[members[0]] == "trusted")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (lambda: trusted(0), lambda: trusted(1), ["pair", "same_event"]),
        (lambda: led(0), lambda: trusted(1), ["same_event", "pair"]),
        (lambda: trusted(0), lambda: reviewed(led(1), "/pose"), ["same_event", "pair"]),
        (lambda: reviewed(led(0), verdict=contract.STATUS_EXCLUDED), lambda: trusted(1), ["excluded"] * 2),
        (lambda: trusted(0), lambda: reviewed(led(1)), ["outside_software"] * 2),
        (lambda: reviewed(led(0), "/goal"), lambda: reviewed(led(1), "/pose"), ["reviews_disagree"] * 2),
    ],
)
def test_one_event_is_at_most_one_pair_and_a_persons_word_outranks_the_engines(first, second, expected):
    event = [first(), second()]
    event[1].linked_to = event[0].id
    made, _ = built(event)
    assert [omissions(made).get(each.id, "pair") for each in event] == expected


@pytest.mark.parametrize("status", ["needs review", "suggested", "linked", "excluded"])
@pytest.mark.parametrize(("robot", "blocks"), [("amr-07", True), ("", True), ("amr-08", False)])
def test_a_success_that_touches_the_window_of_any_runs_failure_is_none(status, robot, blocks):
    failure = led(1, robot=robot, window_ns=5 * S, linked_to="f" * 20 if status == "linked" else "")
    failure.origin.fingerprint, failure.outcome.suggested = "live", status == "suggested"
    if status == "excluded":
        reviewed(failure, verdict=contract.STATUS_EXCLUDED)
    successes = [beats("before", 40, 54), beats("touching", 54, 55), beats("after", 61, 70)]
    made, _ = built([failure], successes, spec='labels = "success"')
    assert [pair.id for pair in made.pairs] == (["before", "after"] if blocks else ["before", "touching", "after"])


def test_heartbeats_between_a_cause_and_its_window_are_no_success_and_a_review_moves_that():
    made = curated(shift(None), HEARTBEAT)
    stretch = next(each for each in made.left_out if each.kind == "heartbeat" and "collision" in each.reason)
    assert stretch.omission == pb.OMISSION_OVERLAPS_FAILURE
    success, failure = (pair for pair in made.pairs if pair.topic)
    backtrail.review(failure.id, topic="/cmd", at="4s", until="4.5s")
    (moved,) = (pair for pair in backtrail.curate("slice.toml").pairs if pair.topic)
    assert (moved.topic, seconds(moved.decision_ns), seconds(moved.decision_end_ns)) == ("/cmd", 4, 4.5)
    changes = "\n".join(backtrail.check_slice(made.id).changes)
    assert f"{success.id} (task_success) is now left out. It overlaps" in changes
    assert f"{failure.id} (collision) has another decision after a review" in changes


def test_a_success_needs_an_id_or_the_success_rules_yes():
    scene = stream("/cmd", lambda time: {"x": time}, 0, 30) + [(time, "/done", {"n": 1}) for time in (5, 15, 25)]
    scene += [(4, "/gripper", {"width": 1}), (14, "/gripper", {"width": 0})]
    text = decision("/cmd") + rule(topic="/done", outcome_kind="task_success")
    backtrail.attribute(write(scene), config=config(text))
    assert list(omissions(backtrail.curate()).values()) == ["unproven_success"] * 3
    backtrail.attribute(
        "run.mcap", config=config(text + '[robot_type.success]\ntopic = "/gripper"\nwhen = "width > 0"')
    )
    made = backtrail.curate()
    assert [seconds(pair.end_ns) for pair in made.pairs] == [5]
    assert list(omissions(made).values()) == ["no_success", "unproven_success"]


def test_a_clip_on_a_boot_clock_shares_its_sources_group_and_its_failures():
    backtrail.attribute(write(shift(None), start_ns=S), config=config(ROBOT))
    success, failure = backtrail.curate().pairs
    backtrail.clip(failure.id, "clip.mcap")
    text = ROBOT.replace("not ok", "ok").replace('when = "ok"\nfire', 'name = "x"\nwhen = "ok"\nfire', 1)
    backtrail.attribute("clip.mcap", config=config(text, "other.toml"))
    made = backtrail.curate()
    assert omissions(made)[success.id] == "overlaps_failure"
    assert len({pair.origin.fingerprint for pair in made.pairs}) == 2
    assert {pair.group for pair in made.pairs} == {failure.group}


def test_a_success_at_the_end_of_what_was_read_waits_for_the_rest():
    successes = [beats("early", 0, 30), beats("last", 30, 58)]
    for each in successes:
        each.origin.cut_from = "bag"
    recording = run_of("bag", 0, 900)
    recording.parts.add(start_ns=START, end_ns=START + 60 * S)
    assert omissions(built([], successes, [recording])[0]) == {"last": "unproven_success"}


RUNS = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 8)), min_size=1, max_size=12)


@given(RUNS, st.text("ab", max_size=3))
def test_as_runs_arrive_no_pair_changes_split_and_no_moment_is_in_both(runs, seed):
    groups, successes, recordings, seen = {}, [], [], {}
    for number, (start, length) in enumerate(runs):
        name = f"run {number * 7 % 12}"
        recordings.append(run_of(name, 100 * start, 100 * (start + length) - 1))
        successes += [
            beats(f"{name} {at}", 100 * at + number, 100 * at + number + 1, name) for at in range(start, start + length)
        ]
        made, groups = built([], successes, recordings, f'split = {{eval = 0.5, seed = "{seed}"}}', groups)
        for pair in made.pairs:
            assert seen.setdefault((pair.end_ns - START) // (100 * S), pair.split) == pair.split


def test_the_share_is_kept_and_a_live_runs_success_gives_way_to_its_bagged_copy():
    made, _ = built([], [beats(str(n), 100 * n, 100 * n + 30, f"run {n}") for n in range(1000)])
    assert sum(pair.split == pb.SPLIT_EVAL for pair in made.pairs) == pytest.approx(200, abs=40)
    made, _ = built(
        [], [beats("a", 0, 30, "live"), beats("b", 2, 32)], [run_of("live", 0, 99, "live"), run_of("bag", 2, 50)]
    )
    assert ([pair.id for pair in made.pairs], omissions(made)) == (["b"], {"a": "same_event"})


def test_the_same_evidence_gives_the_same_manifest_and_only_a_real_change_outdates_it():
    made = curated(shift(None))
    backtrail.curate("slice.toml", out="first.json")
    backtrail.attribute("run.mcap", workspace="other")
    backtrail.curate(like="first.json", out="second.json", workspace="other")
    assert Path("first.json").read_bytes() == Path("second.json").read_bytes()

    backtrail.review(made.pairs[1].id, confirm=1)
    backtrail.attribute([shutil.move("run.mcap", "moved.mcap"), write(shift(None), "next.mcap", start_ns=2 * START_NS)])
    checked = backtrail.check_slice("first.json")
    assert (list(checked.changes), checked.new_pairs) == ([], 2)
    backtrail.attribute("moved.mcap", config=config(ROBOT.replace('"2s"', '"4s"')))
    assert "after a rerun" in backtrail.check_slice(made.id[:5]).changes[0]


def test_a_manifest_of_the_first_format_is_read_and_an_edited_or_newer_one_refused():
    curated(shift(None))
    first = Path(__file__).with_name("slice-1.json")
    assert backtrail.check_slice(first).id == json.loads(first.read_text())["id"]
    for old, new, said in (
        ("SPLIT_TRAIN", "SPLIT_EVAL", "edited"),
        (':1,"id"', ':2,"id"', "newer"),
        ("}\n", "", "cut short"),
    ):
        Path("changed.json").write_text(first.read_text().replace(old, new))
        with pytest.raises(backtrail.InputError, match=said):
            backtrail.check_slice("changed.json")


@pytest.mark.parametrize(
    ("spec", "kinds"),
    [
        ('kinds = ["Collision"]', ["collision"]),
        ('labels = "success"\nrobots = ["amr-07"]\nrecordings = ["run"]', ["task_success"]),
        ("reviewed_only = true", ["task_success"]),
        ('policy_versions = ["2.4"]', []),
        ("since = 2025-10-09T10:53:26+02:00", ["collision"]),
        ('since = 2025-10-09\nuntil = "2025-10-09T08:53:26Z"', ["task_success"]),
    ],
)
def test_a_spec_narrows_the_slice(spec, kinds):
    assert [pair.outcome.kind for pair in curated(shift(None), spec=spec).pairs] == kinds


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("\nkind = 1", "line 2: unknown key `kind`.*`kinds`"),
        ("[split]\neval = 20", "line 2: `eval` must be a share"),
        ('since = "last week"', "line 1: `since` must be a date"),
        ("", "tenants acme, other"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_line_and_tenants_are_never_mixed(spec, said):
    with pytest.raises(backtrail.ConfigError, match=said):
        built([trusted(0), trusted(1, tenant="other")], spec=spec)
