"""Applies a script's changes to its arrays, and to the values that only the loop knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from backtrail.replay.changes import Change, Edit, edits_of
from backtrail.replay.policies import Act
from backtrail.replay.robot import Robot
from backtrail.replay.tape import Numbers


class Editor:
    """Edits one array row by row, in order. It keeps the rows as they came, for holds and delays."""

    def __init__(self, edits: list[Edit], steps: int, width: int) -> None:
        self._edits = [(edit, np.array(edit.columns, np.intp)) for edit in edits]
        self._plain = np.empty((steps, width))
        self.steps: set[int] = set()
        """The only ones that it needs to be given."""
        for edit in edits:
            back = int(edit.amount) if edit.how == "delay_s" else int(edit.how == "hold")
            self.steps.update(range(max(0, edit.first - back), edit.end))

    def __call__(self, step: int, row: Numbers) -> None:
        self._plain[step] = row
        for edit, columns in self._edits:
            if not edit.first <= step < edit.end:
                continue
            if edit.how == "add":
                row[columns] += edit.amount
            elif edit.how == "scale":
                row[columns] *= edit.amount
            elif edit.how == "set":
                row[columns] = edit.amount
            else:
                earlier = edit.first - 1 if edit.how == "hold" else step - int(edit.amount)
                row[columns] = self._plain[max(0, earlier), columns]

    def applied(self, rows: Numbers) -> Numbers:
        rows = rows.copy()
        for step in sorted(self.steps):
            self(step, rows[step])
        return rows


class Edits:
    def __init__(self, robot: Robot, changes: Iterable[Change], steps: int) -> None:
        self._robot, self._steps = robot, steps
        self._by_part: defaultdict[str, list[Edit]] = defaultdict(list)
        self._policies: list[tuple[Edit, str]] = []
        for change in changes:
            for edit in edits_of(robot.adapter, change, steps):
                self._by_part[edit.part].append(edit)
                if edit.part == "policy":
                    self._policies.append((edit, change.policy))

    def editor(self, part: str) -> Editor:
        return Editor(self._by_part[part], self._steps, len(self._robot.places[part]))

    def policies(self, first: Act) -> list[Act]:
        """One a step."""
        policies = [first] * self._steps
        for edit, name in self._policies:
            policies[edit.first : edit.end] = [self._robot.policy(name)] * max(0, edit.end - edit.first)
        return policies

    def world(self, given: Numbers | None) -> Numbers | None:
        """With the pushes added. The robot's data must hold the first state."""
        if not self._by_part["push"]:
            return given
        robot, model = self._robot, self._robot.model
        world = np.tile(robot.saved(robot.world), (self._steps, 1)) if given is None else given.copy()
        # qfrc_applied comes first, then six numbers a body.
        force = model.nv + 6 * int(model.jnt_bodyid[0] if model.njnt else 0)
        for edit in self._by_part["push"]:
            world[edit.first : edit.end, force + edit.columns[0]] += edit.amount
        return world
