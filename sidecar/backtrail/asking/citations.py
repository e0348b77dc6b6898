"""Checks an answer against what its model was shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

STATS = "stats"
_SHORTEST = 6
_BRACKETED = re.compile(r"\[([^\[\]]{1,400})\]")
_NAMED = re.compile(r"\bincidents?(?: ids?| number)?[ :#*`'\"(]+((?=[\w-]*\d)(?!\d{4}-\d)[\w-]{4,}|(?<=#)\d+)")
_HEX = re.compile(r"(?<![\w.])[0-9a-f]{8,}(?!\w)")
_LIKE_AN_ID = re.compile(r"[0-9a-f]{6,}|(?=.*\d)(?=.*[a-z])[\w-]{4,}|\d+")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*(?![\w])")
_MOST_NAMED = 5


class Checked(NamedTuple):
    cited: list[str]
    """Whole ids."""
    faults: list[str]
    """Empty when the answer may be shown."""
    doubts: list[str]


def check(answer: str, retrieved: Collection[str], shown: str, exists: Callable[[str], bool]) -> Checked:
    """`shown` is the text of every record. An id that it only mentions, as a note might, was not retrieved."""
    answer, shown = answer.lower(), shown.lower()
    bracketed = [word for inside in _BRACKETED.findall(answer) for word in re.findall(r"[\w-]+", inside)]
    claimed = [word for word in bracketed if _LIKE_AN_ID.fullmatch(word)] + _NAMED.findall(answer)
    cited, unseen, unknown = [], [], []
    for word in sorted({*claimed, *_HEX.findall(answer)}, key=answer.find):
        found = [each for each in retrieved if each.startswith(word)] if len(word) >= _SHORTEST else []
        if len(found) == 1:
            cited += found
        elif _HEX.fullmatch(word) and exists(word):
            unseen.append(word)
        # A commit's hash, or a name such as [amr-07], may be repeated from a record.
        elif word not in shown or (word in claimed and re.fullmatch("[0-9a-f]+", word)):
            unknown.append(word)
    faults = [f"It cites {_listed(unknown)}, and there is no such incident."] if unknown else []
    faults += [f"It cites {_listed(unseen)}, which it was not shown."] if unseen else []
    if not (faults or cited or (STATS in bracketed and f"[{STATS}]" in shown)):
        faults.append("It cites no record.")
    return Checked(list(dict.fromkeys(cited)), faults, _doubts(answer, shown))


def _doubts(answer: str, shown: str) -> list[str]:
    def numbers(text: str) -> list[str]:
        text = re.sub(r"(?m)^\s*\d+[.)] ", "", _HEX.sub("", text))
        return [number.replace(",", "").lstrip("0") or "0" for number in _NUMBER.findall(text)]

    known = set(numbers(shown))
    strange = [f"0{each}" if each[0] == "." else each for each in dict.fromkeys(numbers(answer)) if each not in known]
    return [f"These figures are in no record that the model read: {_listed(strange)}."] if strange else []


def _listed(words: list[str]) -> str:
    more = len(words) - _MOST_NAMED
    return ", ".join(word[:40] for word in words[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
