"""Checks an answer against what its model was shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from backtrail.model.wording import SHORT_ID

STATS = "stats"
UNCITED = "It cites no record."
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


def check(answer: str, retrieved: Mapping[str, str], shown: str, exists: Callable[[str], bool]) -> Checked:
    """`retrieved` has each incident's cause and fix, as a person wrote them, and `shown` the text of every record.

    An id that a record only mentions, as a note might, was not retrieved.
    """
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
        faults.append(UNCITED)
    elif not faults and (borrowed := _borrowed(answer, retrieved, cited, shown, STATS in bracketed)):
        faults.append(f"It gives the cause or fix of {_listed(borrowed)}, and cites something else.")
    return Checked(list(dict.fromkeys(cited)), faults, _doubts(answer, shown))


def labels(reply: str) -> list[str]:
    """Those that a reply names, with or without their brackets."""
    return [f"[{word}]" for word in dict.fromkeys(re.findall(rf"\b(?:[0-9a-f]{{6,}}|{STATS})\b", reply.lower()))]


def _borrowed(answer: str, retrieved: Mapping[str, str], cited: list[str], shown: str, has_stats: bool) -> list[str]:
    """The uncited incidents whose resolutions it repeats, in words that no cited record has."""
    starts = (*(f"[{each[:SHORT_ID]}]" for each in cited), *[f"[{STATS}]"] * has_stats)
    loose = _phrases(answer) - _phrases(" ".join(line for line in shown.splitlines() if line.startswith(starts)))
    return [each[:SHORT_ID] for each, said in retrieved.items() if each not in cited and loose & _phrases(said.lower())]


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Each three words in a row, short ones apart."""
    words = re.findall(r"\w{4,}", text)
    return set(zip(words, words[1:], words[2:], strict=False))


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
