"""Chooses a table's time column, works out its unit, and turns its cells into nanoseconds."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import InputError
from backtrail.recordings import dates, numerals
from backtrail.recordings.dates import DAY_NS, MAX_NS, SECOND_NS
from backtrail.recordings.tables import cells, names
from backtrail.recordings.tables.names import TimeColumn
from backtrail.recordings.tables.text import Remarks, quote
from backtrail.recordings.times import stopwatch_ns

SAMPLE_ROWS = 1000
"""The time column is chosen by this many rows."""

_UNIT_ADVICE = "end the column's name in its unit (time_s, time_ms, time_us, time_ns)"


def joined(column: TimeColumn, halves: Sequence[Sequence[str]]) -> Sequence[str]:
    """A time column's cells, with those of a pair made one."""
    if column.pair == "date_time":
        return [f"{day} {time}".strip() for day, time in zip(*halves, strict=True)]
    if column.pair == "sec_nanosec":
        return [_join_seconds(*pair) for pair in zip(*halves, strict=True)]
    return halves[0]


def _join_seconds(seconds: str, nanoseconds: str) -> str:
    whole, part = (text if text.isdecimal() else _whole_number(text) for text in (seconds, nanoseconds))
    if not whole.isdecimal() or not part.isdecimal() or len(part) > 9:
        return f"{seconds} s + {nanoseconds} ns" if seconds or nanoseconds else ""
    return f"{whole}.{part:0>9}"


def _whole_number(text: str) -> str:
    if not numerals.is_rounded_stamp(text):
        for number in numerals.readings(text):
            if number and float(number).is_integer():
                return str(int(float(number)))
    return ""


class Clock:
    """Is shown every cell with `survey`, then `settle`d, and can then convert them."""

    def __init__(self, path: Path, column: TimeColumn, delimiter: str) -> None:
        self.column = column
        self.numbers = cells.Column(str(column))
        """To be settled with the file's other columns, before the clock is."""
        self._path, self._delimiter = path, delimiter
        self.orders: set[bool] = set()
        """Whether the day comes first, in the dates that show it."""
        self._typical: list[str] = []
        self._lowest: set[str] = set()
        self._run: list[str] = []
        self._dated = self._numbered = 0
        self._unit_ns, self._shift_ns, self._serial = SECOND_NS, 0, False
        self.is_unix = False

    def survey(self, texts: Sequence[str], lines: Sequence[int]) -> None:
        if numbers := cells.plain_numbers(texts, ".") or cells.plain_numbers(texts, ","):
            values = [(float(number), text) for number, text in zip(numbers, texts, strict=True) if text]
            self.numbers.survey(texts, lines, self._delimiter)
        else:
            self.orders |= dates.day_orders(texts)
            self.is_unix = self.is_unix or 2 * sum(map(_has_date, first := texts[:50])) > len(first)
            undated = [(text, line) for text, line in zip(texts, lines, strict=True) if ":" not in text]
            self._dated += len(texts) - len(undated)
            self.numbers.survey([text for text, _ in undated], [line for _, line in undated], self._delimiter)
            # The decimal mark is not settled yet. The smaller reading keeps the order of fractions.
            found = ((text, [float(one) for one in numerals.readings(text) if one]) for text, _ in undated)
            values = [(min(both, key=abs), text) for text, both in found if both]
        if not values:
            return
        self._numbered += len(values)
        self._run += [text for _, text in values[: SAMPLE_ROWS - len(self._run)]]
        values.sort()
        if values[0][0] < 0:
            self._lowest |= {text for value, text in values[:SAMPLE_ROWS] if value < 0 and "," in text}
            self._lowest.add(values[0][1])
        self._typical.append(values[(len(values) - 1) * 9 // 10 or -1][1])
        if 2 * sum(map(numerals.is_rounded_stamp, sample := texts[:SAMPLE_ROWS])) > len(sample):
            line, text = next(pair for pair in zip(lines, texts, strict=True) if numerals.is_rounded_stamp(pair[1]))
            raise InputError(
                f"{self._path}, line {line}: a spreadsheet has rounded the time in column {quote(str(self.column))} "
                f"to {text}, and the precision is gone. Use the original file, or import that column as text."
            )

    def settle(self, remarks: Remarks) -> None:
        if self._numbered <= self._dated:
            return
        name = quote(str(self.column))
        run = [self.numbers.number(text) for text in self._run]
        values = [float(number) for number in run]
        steps = sorted(later - earlier for earlier, later in pairwise(values) if later > earlier)
        step = steps[len(steps) // 2] if steps else 0.0
        typical = sorted(float(self.numbers.number(text)) for text in self._typical)
        by_size = Counter(unit for value in typical if (unit := dates.unix_unit_ns(value)))
        in_days = all(dates.SERIAL_DAYS[0] <= value < dates.SERIAL_DAYS[1] for value in typical)
        if self.column.unit_ns:
            self._unit_ns = self.column.unit_ns
        elif by_size:
            self._unit_ns = by_size.most_common(1)[0][0]
            if step * self._unit_ns >= 100 * SECOND_NS:
                remarks.warn(
                    f"column {name} was read as Unix time by its size, which puts rows "
                    f"{step * self._unit_ns / SECOND_NS:g} s apart. If it counts from boot, {_UNIT_ADVICE}."
                )
        elif in_days and (self.column.says_date or 0 < step < 5e-5 or _are_whole_seconds(run)):
            self._serial = True
            remarks.warn(f"column {name} was read as a spreadsheet's dates, in UTC. If it is not, {_UNIT_ADVICE}.")
        elif in_days or step >= 2 or (step and all(value.is_integer() for value in values)):
            other = "If it holds a spreadsheet's dates, name it datetime; for another unit" if in_days else "If not"
            remarks.warn(
                f"column {name} has no unit and was taken to be seconds, which puts rows {step:g} s apart. "
                f"{other}, {_UNIT_ADVICE}."
            )
        if (middle := typical[len(typical) // 2]) * self._unit_ns > MAX_NS:
            raise InputError(
                f"{self._path}: times in column {name} reach {middle:g}, which is too large for "
                f"{'the unit in its name' if self.column.unit_ns else 'seconds, and is no Unix time'}. "
                f"To say what they count, {_UNIT_ADVICE}."
            )
        self.is_unix = self._serial or typical[-1] * self._unit_ns >= YEAR_2000_NS
        lowest = (numerals.scale(self.numbers.number(text), self._unit_ns) for text in self._lowest)
        # Among Unix times a negative one is a mistake, and must not move the others.
        if not self.is_unix and (shift_ns := -min((ns for ns in lowest if ns > -YEAR_2000_NS), default=0)):
            self._shift_ns = shift_ns
            remarks.warn(f"column {name} has negative times, so {shift_ns / SECOND_NS:.9g} s was added to every time.")

    def times_ns(self, texts: Sequence[str], lines: Sequence[int], remarks: Remarks) -> list[int | None]:
        """None for a cell that is no time, which is noted as a loss."""
        numbers = cells.plain_numbers(texts, self.numbers.mark)
        if numbers and not self._serial and self._numbered > self._dated and "" not in numbers:
            unit_ns, shift_ns, scale = self._unit_ns, self._shift_ns, numerals.scale
            quick = [scale(number, unit_ns) + shift_ns for number in numbers]
            if min(quick) >= 0 and max(quick) <= MAX_NS:
                return [*quick]
        result: list[int | None] = []
        for text, line in zip(texts, lines, strict=True):
            try:
                result.append(self._time_ns(text, remarks))
            except ValueError as error:
                cause = f"the time {quote(text)} cannot be read: {error}" if text else f"it has no {self.column}"
                if isinstance(error, dates.AmbiguousDateError):
                    raise InputError(f"{self._path}, line {line}: {cause}. No other row settles it.") from None
                remarks.lose(line, cause)
                result.append(None)
        return result

    def _time_ns(self, text: str, remarks: Remarks) -> int:
        if ":" not in text and (number := self.numbers.number(text)):
            if self._numbered <= self._dated:
                raise ValueError("it is a bare number among dates")
            time_ns = dates.serial_wall_ns(number) if self._serial else numerals.scale(number, self._unit_ns)
        elif self._numbered > self._dated and not self.is_unix:
            raise ValueError("it is not a number, as the other times are")
        elif len(text) < 30 and re.fullmatch(r"[\d:]+[.,]\d+|\d+:\d+:\d+", text) and not self.is_unix:
            time_ns = self._undated(stopwatch_ns(text), remarks)
        else:
            clock = dates.parse_clock_time(text, next(iter(self.orders)) if len(self.orders) == 1 else None)
            if clock.day is None:
                return self._undated(None if self.is_unix or text.count(":") < 2 else clock.of_day_ns, remarks)
            if clock.zone is None:
                remarks.warn("its dates have no time zone, and were read as UTC.")
            time_ns = (clock.zone or dates.UTC).unix_ns(clock.day * DAY_NS + clock.of_day_ns)
        if not 0 <= time_ns + self._shift_ns <= MAX_NS:
            raise ValueError("it is far outside the range of the other times")
        return time_ns + self._shift_ns

    @staticmethod
    def _undated(time_ns: int | None, remarks: Remarks) -> int:
        if time_ns is None:
            raise ValueError("it lacks its date or its seconds; write it as in 2024-03-05T14:30:00")
        remarks.warn("its times have no date, and were read as time since 00:00:00.")
        return time_ns


def _has_date(text: str) -> bool:
    try:
        return dates.parse_clock_time(text, day_first=True).day is not None
    except ValueError:
        return False


def _are_whole_seconds(numbers: Sequence[str]) -> bool:
    """Whether long fractions all fall on whole seconds when read as days, which chance would not do."""
    long = {number for number in numbers if len(number.partition(".")[2]) >= 7}
    return len(long) >= 3 and all(dates.serial_wall_ns(number) % SECOND_NS == 0 for number in numbers)


def choose(
    path: Path,
    columns: Sequence[str],
    sample: Callable[[str], Sequence[str]],
    wanted: str | None,
    delimiter: str = ",",
    units_ns: Mapping[str, int | None] | None = None,
) -> Clock:
    """A clock that has seen nothing yet. `sample` gives the first cells of a column."""
    candidates = names.named_time_columns(columns, wanted) if wanted else names.time_columns(columns)
    candidates = [replace(one, unit_ns=one.unit_ns or (units_ns or {}).get(one.names[0])) for one in candidates]
    listed = ", ".join(map(quote, columns[:40])) + (", ..." if len(columns) > 40 else "")

    def refuse(problem: str, example: str) -> InputError:
        advice = f'Name the time column in robot.toml: [clock] column = "{example}"'
        return InputError(f"{path}: {problem}. Its columns are {listed}. {advice}")

    if not candidates and len(columns) == 1 and " " in columns[0]:
        raise InputError(f"{path}: its only column is {listed}. Separate columns by commas, semicolons, tabs or pipes.")
    if not candidates:
        problem = f"there is no column {wanted!r}" if wanted else "no column has an obvious name for the time"
        raise refuse(problem, next((name for name in columns if "time" in name.lower()), "..."))
    if len(candidates) == 1:
        return Clock(path, candidates[0], delimiter)
    trials = {
        one: _trial(path, one, joined(one, [sample(name) for name in one.names]), delimiter) for one in candidates
    }
    most = max(map(len, trials.values()))
    readable = [one for one in candidates if 2 * len(trials[one]) > most]
    rivals = [one for one in readable if one.rank == readable[0].rank] or candidates[:1]
    # A column that times only the rows which the others leave empty cannot be passed over.
    rivals += [one for one in candidates if one not in rivals and one.rank == rivals[0].rank and trials[one]]
    best = min(rivals, key=lambda one: (-len(trials[one]), _grain_ns(trials[one])))
    for other in rivals:
        shared = trials[best].keys() & trials[other].keys()
        allowed_ns = max(_grain_ns(trials[best]), _grain_ns(trials[other]), 10**6)
        apart = any(abs(trials[best][row] - trials[other][row]) >= allowed_ns for row in shared)
        if other is not best and (apart or not shared):
            problem = f"{quote(str(best))} and {quote(str(other))} could both be the time, and they disagree"
            raise refuse(problem, best.names[0])
    return Clock(path, best, delimiter)


def _trial(path: Path, column: TimeColumn, texts: Sequence[str], delimiter: str) -> dict[int, int]:
    """The times that a column gives, by row."""
    clock, remarks, rows = Clock(path, column, delimiter), Remarks(path), range(len(texts))
    clock.orders = dates.day_orders(texts) or {True}  # a later row may settle it
    with suppress(InputError):
        clock.survey(texts, rows)
        clock.numbers.mark = "," if clock.numbers.marks[","] else "."
        clock.settle(remarks)
        return {row: ns for row, ns in enumerate(clock.times_ns(texts, rows, remarks)) if ns is not None}
    return {}


def _grain_ns(times_ns: Mapping[int, int]) -> int:
    """The finest step that the times can show, up to a second."""
    return math.gcd(SECOND_NS, *times_ns.values())
