import itertools

import pytest
from causes.plc import Force, Plc, Variable
from causes.proving import draw_case
from causes.world import Run, Upset
from causes.worlds import WORLDS


@pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)
def test_a_run_fails_with_its_cause_alone_and_not_without_it(world):
    cases = (draw_case(world, seed) for seed in itertools.count())
    for case in itertools.islice((case for case in cases if case.cause), 2):
        cause, *oddities = case.run.upsets
        assert world.run(case.run.seed, [cause]).failed_at is not None
        assert world.run(case.run.seed, oddities).failed_at is None
        assert world.run(case.run.seed, []).failed_at is None
        assert 0 < case.run.failed_at - case.cause.start < world.window_s


@pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)
def test_a_seed_gives_one_run_on_just_the_declared_topics(world):
    messages = world.run(0, []).messages
    assert messages == world.run(0, []).messages
    topics = {*world.decisions, *world.signals}
    assert {topic for _, topic, _ in messages} - {world.outcome[0]} == topics
    assert set().union(*world.inputs.values()) <= topics
    assert {spec[0] for spec in world.upsets.values()} - {None} <= set(world.decisions)


def test_the_cell_publishes_only_changes():
    last = {}
    for _, topic, value in WORLDS["cell"].run(0, []).messages:
        assert last.get(topic) != value
        last[topic] = value
    assert len(last) > 100


def test_a_stuck_command_is_wrong_from_when_it_was_due_until_it_comes():
    upset = Upset("/valve", "stuck", start=1.0, end=4.0, size=1)
    run = Run(0, [upset])
    variables = [Variable("/valve", False), Variable("/flow", False, ["/valve"], bool, 1.0), Variable("/alarm", False)]
    plc = Plc(run, variables, {"stuck": Force("/valve", ("/valve", True), lambda *_: False)})
    plc.after(10.0, lambda: plc.write("/valve", True))
    plc.play([], 30.0, "/alarm")
    assert run.struck == {upset: (10.0, 13.0)}
    assert run.messages[3:] == [(13.0, "/valve", True), (pytest.approx(14.0, abs=0.2), "/flow", True)]
