from contextlib import suppress
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.model.errors import UsageError
from backtrail.recordings.times import parse_duration, parse_moment

S = 10**9


def unix(text):
    return int(datetime.fromisoformat(text + "+00:00").timestamp()) * S


START = unix("2024-03-13T00:00:00")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[(text, 12.5) for text in ("12.5", "12.5s", "12,5", " 12.5 seconds ", "12500ms")],
        *[(text, 90) for text in ("+90s", "1m30s", "1 min 30 s", "+01:30", "+0:01:30", "0.025h")],
        ("0", 0),
    ],
)
def test_an_offset_counts_from_the_first_message_on_any_clock(text, seconds):
    assert parse_moment(text).resolve(5) == 5 + seconds * S
    assert parse_duration(text) == seconds * S


@pytest.mark.parametrize(
    "text",
    [
        *("1710339300", "1710339300000", "1710339300000000", "1710339300000000000", "1710339300000ms"),
        *("2024-03-13T14:15:00Z", "2024-03-13t14:15z", "20240313T141500Z", "2024-03-13 09:15-0500"),
        *("2024-03-13 15:15 Europe/Berlin", "2024-03-13 15:15 europe/berlin", "2024/03/13 16:15 GMT+2"),
        *("2024-03-13T15:15:00+01:00[Europe/Berlin]", "13.03.2024 15:15 CET", "3/13/24 7:15 AM PDT"),
        *("13/03/2024 14:15 UTC", "March 13, 2024 at 2:15 p.m. UTC", "Wed, 13 Mar 2024 14:15:00 +0000"),
        *("Wed Mar 13 14:15:00 UTC 2024", "2024年3月13日 23:15 JST", "2024-03-13_14-15-00Z"),
        *("14:15Z", "16:15:00+02:00", "3:15 pm Europe/Berlin", "19:45 UTC+05:30", "8pm Asia/Kathmandu"),
    ],
)
def test_every_spelling_of_a_clock_time_gives_the_same_instant(text):
    assert parse_moment(text).resolve(START) == unix("2024-03-13T14:15:00")


@given(st.integers(10**9, 4 * 10**9), st.integers(0, S - 1), st.integers(-720, 840))
def test_iso_and_unix_times_are_exact_to_the_nanosecond(seconds, nanoseconds, minutes):
    iso = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=minutes))).isoformat()
    for text in (f"{iso[:19]}.{nanoseconds:09}{iso[19:]}", f"{seconds}.{nanoseconds:09}"):
        assert parse_moment(text).resolve(START) == seconds * S + nanoseconds


def test_the_zone_flag_applies_only_where_the_text_has_none():
    assert parse_moment("15:15", "Europe/Berlin").resolve(START) == unix("2024-03-13T14:15:00")
    assert parse_moment("15:15Z", "Europe/Berlin").resolve(START) == unix("2024-03-13T15:15:00")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("02:15Z", "2024-03-13T02:15:00"),
        ("02:14Z", "2024-03-13T02:14:30"),
        ("02:14:29Z", "2024-03-14T02:14:29"),
        ("02:13Z", "2024-03-14T02:13:00"),
        ("19:00-08:00", "2024-03-13T03:00:00"),
    ],
)
def test_a_time_of_day_is_its_first_occurrence_from_the_start(text, expected):
    assert parse_moment(text).resolve(unix("2024-03-13T02:14:30")) == unix(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("02:14", r"no time zone.*--tz.*\+02:14"),
        ("2024-03-13 14:15", "no time zone"),
        ("14:15 CST", "more than one time zone"),
        ("14:15 Mars/Olympus", "not a known time zone"),
        ("2024-07-01 10:00 PST", "not in force"),
        ("2024-03-31 02:30 Europe/Berlin", "was skipped"),
        ("2024-10-27 02:30 Europe/Berlin", r"twice.*\+0200 or \+0100"),
        ("01/02/2024 10:00Z", "2024-02-01 or 2024-01-02"),
        ("2024-02-30 10:00Z", "no such day"),
        ("March 13 10:00Z", "not a whole date"),
        ("2024-03-13", "no time of day"),
        ("25:00Z", "no such time"),
        ("-5s", "negative"),
        ("1,234", "1.234 or 1234"),
        ("1.76E+18", "precision is gone"),
        ("50000000000", "add its unit"),
        *[(text, "give an offset") for text in ("", "soon", "nan", "5 parsecs")],
    ],
)
def test_a_doubtful_time_is_refused_with_the_fix(text, message):
    with pytest.raises(UsageError, match=message):
        parse_moment(text)


def test_a_time_of_day_that_the_night_repeats_is_refused():
    with pytest.raises(UsageError, match="twice"):
        parse_moment("02:30 Europe/Berlin").resolve(unix("2024-10-26T22:00:00"))


@pytest.mark.parametrize("text", ["02:14Z", "2024-03-13T14:15Z", "1710339300"])
def test_a_clock_time_cannot_be_placed_on_a_clock_since_boot(text):
    with pytest.raises(UsageError, match="offset"):
        parse_moment(text).resolve(500 * S)


@given(st.lists(st.sampled_from([*"0129:+-./, TZems", "2024", "12:30", "pm", "Mar", "UTC", "\u0663"])).map("".join))
def test_any_text_gives_a_time_or_a_usage_error(text):
    with suppress(UsageError):
        assert abs(parse_moment(text, "Europe/Berlin").resolve(START)) < 2**63
