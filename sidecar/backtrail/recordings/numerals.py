"""Numbers as people and spreadsheets write them, kept as text so that no digit is lost."""

from __future__ import annotations

import math
import re
import sys
import unicodedata
from decimal import Context, Decimal
from typing import NamedTuple

MAX_CHARACTERS = 100
LARGEST = repr(sys.float_info.max)
"""Stands in for infinity, which JSON lacks, so that comparisons still come out right."""

_EXACT = Context(prec=2 * MAX_CHARACTERS)
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": " ", "'": " "})
_STARTS_AS_NUMBER = re.compile(r"[-+(.,\d\u2212\u2013\uff0d\u221e]|inf", re.IGNORECASE)
_ROUNDED = re.compile(r"[1-9](?:[.,]\d{1,5})?[eE]\+?(?:0?9|1\d)")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|[1-9]\d{{0,2}}(?: \d{{3}})+"
    return re.compile(rf"(?=[{mark}]?\d)({whole})(?:[{mark}](\d*))?([eE][-+]?\d{{1,3}})?", re.ASCII)


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


class Readings(NamedTuple):
    """A text's value as a JSON number under each decimal mark; empty where it is no number."""

    point: str
    comma: str


def readings(text: str) -> Readings:
    if len(text) > MAX_CHARACTERS or not _STARTS_AS_NUMBER.match(text):
        return Readings("", "")
    if not text.isascii() or "'" in text:
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    sign = "-"
    if text[0] == "(" and text[-1] == ")":
        text = text[1:-1]
    elif text[0] == "-":
        text = text[1:]
    elif text[-1] == "-":
        text = text[:-1]
    else:
        sign, text = "", text.removeprefix("+")
    if text.lower() in ("inf", "infinity", "\u221e"):
        return Readings(sign + LARGEST, sign + LARGEST)
    return Readings(_as_json(sign, _WITH_POINT.fullmatch(text)), _as_json(sign, _WITH_COMMA.fullmatch(text)))


def _as_json(sign: str, match: re.Match[str] | None) -> str:
    if not match:
        return ""
    whole, fraction, exponent = match.groups("")
    whole = whole.replace(",", "").replace(".", "").replace(" ", "").lstrip("0") or "0"
    number = whole + ("." + fraction if fraction else "") + exponent
    return sign + (LARGEST if exponent and math.isinf(float(number)) else number)


def sole_reading(text: str) -> str:
    """The value of a number typed by itself, where 1.234 has a decimal point. Empty if it is no number."""
    point, comma = readings(text)
    if point and comma and point != comma and "," in text:
        raise ValueError(f"it could mean {comma} or {point}; write one of those")
    return point or comma


def scale(number: str, unit: int) -> int:
    """A JSON number times `unit`, rounded only at the end."""
    whole, _, fraction = number.partition(".")
    if len(fraction) <= 9 and "e" not in number and "E" not in number:
        product, remainder = divmod(int(whole + fraction) * unit, 10 ** len(fraction))
        if not remainder:
            return int(product)
    return round(_EXACT.multiply(Decimal(number), unit))


def is_rounded_stamp(text: str) -> bool:
    """Whether this is what a spreadsheet leaves of a Unix time: six digits at most, as in 1.76E+18."""
    return _ROUNDED.fullmatch(text) is not None
