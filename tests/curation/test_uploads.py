"""Which payloads are chosen, from a real sidecar's steps and from stored failures."""

import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtrail
from backtrail.curation import journal, uploads
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1.incident_pb2 import Identity
from scenes import START_NS, config, ns, write
from served import WORKSPACE, drive, eventually, robot, serving
from training import ALL_TRAIN, ROBOT, episodes, shift


def steps(start, end, unsure=()):
    """Ten a second, in episodes of ten seconds."""
    return [
        backtrail.Step(
            id=f"s{tenth}",
            time_ns=ns(tenth / 10),
            episode_id=f"episode {tenth // 100}",
            action=[tenth, -tenth],
            confidence=0.1 + tenth / 1e4 if tenth in unsure else 0.9,
            pointers=[f"s3://frames/{tenth}.jpg"] if tenth % 10 == 0 else [],
        )
        for tenth in range(start * 10, end * 10)
    ]


@pytest.fixture
def live_run():
    """Forty seconds with a collision at 31 s that names the step at 30.5 s, and two unsure steps long before."""
    with serving(config=robot()) as (_, client):
        client.push(drive(0, 32), steps=steps(0, 32, unsure=(20, 50)))
        incident = client.report("collision", time_ns=ns(31), decision_id="s305")
        client.push(drive(32, 40), steps=steps(32, 40))
        eventually(lambda: not client.get(incident.id).clip.pending)
    return incident


def test_a_collision_is_chosen_over_any_budget_and_unsure_steps_far_from_it_come_next(live_run):
    safety = [f"clip:{live_run.id}", *(f"s3://frames/{tenth}.jpg" for tenth in (300, 310, 290, 280, 270, 260))]
    plan = backtrail.plan_uploads(max_requests=0)
    assert ([each.location for each in plan.chosen], plan.over_budget, plan.left_out_count) == (safety, True, 2)
    assert plan.chosen[0].size_bytes == Path(plan.chosen[0].path).stat().st_size
    plan = backtrail.plan_uploads(max_bytes="2.5kB", assumed_bytes="2kB", pulled=safety)
    assert [(each.step_id, each.reason) for each in plan.chosen] == [
        ("s20", "The policy's confidence was 0.102, under 0.3.")
    ]
    assert ([each.step_id for each in plan.left_out], plan.left_out_bytes, plan.over_budget) == (["s50"], 2000, False)


def test_a_clip_that_is_copied_elsewhere_still_gives_its_steps(live_run):
    Path("laptop").mkdir()
    backtrail.clip(live_run.id, "laptop/copy.mcap")
    assert len(backtrail.plan_uploads(max_requests=99, workspace="laptop").chosen) == 7


def test_logged_steps_are_exported_from_the_clip_one_frame_each_and_within_their_episode(live_run):
    (pair,) = backtrail.curate(config(ALL_TRAIN + 'split.by = "episode"', "slice.toml")).pairs
    backtrail.export(out="out")
    (episode,) = episodes()
    assert pair.group == "episode/episode 3"
    assert episode["action"].tolist() == [[tenth, -tenth] for tenth in range(300, 311)]
    assert episode["action"][episode["label.decision"]].tolist() == [[305, -305]]


def test_the_decision_logs_pointers_are_measured_and_only_inside_a_sidecars_folders(tmp_path):
    (frame := tmp_path / "frame.png").write_bytes(bytes(1234))
    with serving() as (server, client), backtrail.DecisionLog(f"http://{server.http_address}") as log:
        log.log_step("e", 0, log.register_context("v1"), 10, confidence=0.0, pointers=[frame])
        log.log_step("e", 1, log.register_context("v1"), 10, pointers=["no confidence given"])
        assert log.flush(60)
        (remote,) = client.plan_uploads(max_requests=5).chosen
    (local,) = backtrail.plan_uploads(max_requests=5).chosen
    assert [(each.size_bytes, each.estimated) for each in (local, remote)] == [(1234, False), (10**6, True)]


def test_the_first_of_a_pattern_comes_before_its_repeats_and_an_excluded_one_never():
    config(ROBOT.replace('"collision"', '"jam"'))
    runs = [write(shift(None), f"{n}.mcap", start_ns=START_NS + n * 10**12) for n in range(4)]
    excluded, first, second, third = (each.id for each in backtrail.attribute(runs).incidents)
    backtrail.review(excluded, exclude=True)
    plan = backtrail.plan_uploads(max_requests=2)
    expected = [(first, pb.PRIORITY_NEW_PATTERN), (third, pb.PRIORITY_FAILURE)]
    assert [(each.incident_id, each.priority) for each in plan.chosen] == expected
    assert ([each.incident_id for each in plan.left_out], "excluded" in plan.notes[0]) == ([second], True)
    assert len(backtrail.plan_uploads(max_requests=2, safety="jam").chosen) == 3


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 50)), max_size=12), st.integers(0, 200), st.integers(0, 8))
def test_only_safety_passes_the_budget_and_nothing_that_fits_is_left_out(wanted, most_bytes, most_requests):
    payloads = [
        pb.Payload(location=str(n), priority=tier, size_bytes=size) for n, (tier, size) in enumerate(sorted(wanted))
    ]
    request = pb.PlanUploadsRequest(max_bytes=most_bytes, max_requests=most_requests)
    plan = uploads.within_budget(payloads, request, lambda _: True)
    safety = [each for each in payloads if each.priority == pb.PRIORITY_SAFETY]
    assert list(plan.chosen[: len(safety)]) == safety
    assert len(plan.chosen) + plan.left_out_count == len(payloads)
    assert plan.over_budget == (len(safety) > most_requests or sum(each.size_bytes for each in safety) > most_bytes)
    if plan.over_budget:
        assert len(plan.chosen) == len(safety)
    else:
        assert (plan.chosen_bytes <= most_bytes, len(plan.chosen) <= most_requests) == (True, True)
    for each in plan.left_out:
        assert len(plan.chosen) >= most_requests or plan.chosen_bytes + each.size_bytes > most_bytes


def test_the_journal_stays_under_its_cap_and_survives_a_torn_record(monkeypatch):
    monkeypatch.setattr(journal, "FILE_BYTES", 500)
    monkeypatch.setattr(journal, "MAX_BYTES", 2000)
    WORKSPACE.mkdir()
    writer = journal.Journal(WORKSPACE, Identity(robot_id="amr-07"))
    for second in range(200):
        writer.add(steps(second, second + 1))
    writer.add([backtrail.Step(id="now", pointers=["x"])] * 2)
    writer.add([backtrail.Step(id="torn", pointers=["x"])])
    writer.close()
    files = sorted((WORKSPACE / "steps").iterdir())
    files[-1].write_bytes(files[-1].read_bytes()[:-3])
    *kept, _, now = (step for _, some in journal.read(WORKSPACE, []) for step in some)
    assert sum(file.stat().st_size for file in files) < 2100
    assert [step.id for step in kept] == [f"s{second * 10}" for second in range(200 - len(kept), 200)]
    assert (len(kept) > 20, now.id, now.time_ns) == (True, "now", pytest.approx(time.time_ns(), abs=600e9))


def test_a_journal_that_cannot_be_written_costs_no_step_and_shows_in_the_status():
    with serving() as (_, client):
        (WORKSPACE / "steps").write_text("")
        assert client.push(steps=steps(0, 1)).accepted == 10
        assert "not kept for `uploads`" in " ".join(client.status().problems)
