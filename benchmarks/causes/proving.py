"""Draws runs until the cause of each failure is proven by rerunning."""

from __future__ import annotations

import random
from dataclasses import dataclass

from causes.world import Run, Upset, World

ATTEMPTS = 5000


@dataclass(frozen=True)
class Case:
    """A run. When it has a cause, that is the first of its upsets, given here with the span in which it acted."""

    run: Run
    cause: Upset | None


def draw_case(world: World, seed: int) -> Case:
    """Of the runs, 40% do not fail, 45% fail from a decision and 15% from outside. Half the failures have a decoy."""
    rng = random.Random(f"{world.name}/{seed}")
    inside = [kind for kind, spec in world.upsets.items() if spec[0]]
    outside = [kind for kind, spec in world.upsets.items() if not spec[0]]
    share = rng.random()
    kind = None if share < 0.4 else rng.choice(inside if share < 0.85 else outside)
    wants_decoy = rng.random() < 0.5
    last_s = world.seconds - world.tail_s
    for attempt in range(ATTEMPTS):
        run_seed = seed * ATTEMPTS + attempt
        oddity = world.draw(rng, rng.choice([*inside, *outside, *world.harmless]), rng.uniform(3, last_s - 3))
        if kind is None:
            run = world.run(run_seed, [oddity])
            if run.went_well:
                return Case(run, None)
            continue
        cause = world.draw(rng, kind, rng.uniform(world.settled_s, world.seconds - world.window_s))
        trial = world.run(run_seed, [cause])
        alone = trial.failed_at
        if alone is None or not within_window(world, trial, cause) or (world.tail_s and alone > last_s):
            continue
        opens = alone - world.window_s
        oddities = [oddity] if oddity.end < opens else []
        if wants_decoy:
            others = [other for other in (*inside, *world.harmless) if world.spec(other)[0] != cause.topic]
            oddities.append(world.draw(rng, rng.choice(others), rng.uniform(max(0, opens + 1), alone - 0.3)))
        run = world.run(run_seed, [cause, *oddities]) if oddities else trial
        if not run.failed_at or abs(run.failed_at - alone) >= world.slack_s or not world.acted(run, cause):
            continue
        if wants_decoy and not world.acted(run, oddities[-1]):
            continue
        # Also with no upset at all: an oddity may happen to save a run that was going to fail by itself.
        if all(world.run(run_seed, rest).went_well for rest in {tuple(oddities), ()}):
            return Case(run, world.acted(run, cause))
    raise RuntimeError(f"{world.name}: no failing run for {kind}")


def within_window(world: World, run: Run, cause: Upset) -> bool:
    acted = world.acted(run, cause)
    return acted is not None and run.failed_at is not None and 0 < run.failed_at - acted.start < world.window_s - 1
