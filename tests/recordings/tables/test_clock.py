import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.model.errors import InputError
from table_reading import read_table

S = 10**9
MARCH_13 = 1_710_339_300 * S  # date -d 2024-03-13T14:15:00Z +%s


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("t", "1.5", 1_500_000_000),
        ("TIME", "1760000000.123456789", 1_760_000_000_123_456_789),
        ("timestamp", "1760000000123", 1_760_000_000_123_000_000),
        ("stamp", "1760000000123456", 1_760_000_000_123_456_000),
        ("%time,field.header.stamp", "1760000000123456789,1760000000000000000", 1_760_000_000_123_456_789),
        ("__time", "1.760000000123456789e+09", 1_760_000_000_123_456_789),
        ("log_time,timestamp", "3,4", 3 * S),
        ("time_ns", "12", 12),
        ("Time (ms)", "12.5", 12_500_000),
        ("time [µs]", "12", 12_000),
        ("TimeUS", "12", 12_000),
        ("#timestamp [ns]", "12", 12),
        ("time,x\nms,m", "12,1", 12_000_000),
        ("sec,nanosec", "1760000000,5", 1_760_000_000_000_000_005),
        ("header.stamp.secs,header.stamp.nsecs", "7,50", 7_000_000_050),
        ("Date,Time", "13.03.2024,14:15:00.5", MARCH_13 + S // 2),
        ("date,time", "2024-03-13,12.5", 12_500_000_000),
        ("datetime,time_ns", f"2024-03-13T14:15:00Z,{MARCH_13 + 7}", MARCH_13 + 7),
        ("datetime", "2024-03-13T19:45:00.000000001+05:30", MARCH_13 + 1),
        ("datetime", "3/13/2024 2:15 PM", MARCH_13),
        ("datetime", "13 Mar 2024 14:15:00", MARCH_13),
        ("datetime", "45364.59375", MARCH_13),
        ("time", "01:00:02.5", 3_602_500_000_000),
    ],
)
def test_the_time_is_found_and_converted_exactly(header, row, expected):
    assert read_table(f"{header}\n{row}\n").times == [expected]


@given(st.integers(10**18, 4 * 10**18), st.sampled_from([0, 3, 6, 9]), st.sampled_from(["run.csv", "run.jsonl"]))
def test_a_unix_time_keeps_every_digit_in_any_unit(time_ns, decimals, name):
    text = f"{str(time_ns)[: 19 - decimals]}.{str(time_ns)[19 - decimals :]}".rstrip(".")
    read = read_table(f"t\n{text}\n" if name == "run.csv" else f'{{"t": {text}}}', name)
    assert (read.times, read.source.zero_is_a_time) == ([time_ns], False)


@pytest.mark.parametrize("content", ["tick,x\n1,2\n", "t,time,tick\n1,20,1\n2,21,2\n", "t,time,tick\n,9,1\n2,,2\n"])
def test_without_one_obvious_time_the_config_decides(content):
    with pytest.raises(InputError, match=r"columns are .*'tick'.*\[clock\] column = \""):
        read_table(content)
    assert read_table("A title\n" + content, column="Tick").times[0] == S


def test_a_configured_column_that_is_absent_is_refused():
    with pytest.raises(InputError, match=r"no column 'tock'.*'t', 'x'"):
        read_table("t,x\n1,2\n", column="tock")


def test_a_doubtful_unit_warns_and_a_likely_one_does_not():
    assert "time_ms" in read_table("time\n0\n20\n40\n").warnings
    assert "from boot" in read_table("timestamp\n1000000000\n1000004000\n").warnings
    assert read_table("time\n0\n0.02\n0.04\n").warnings == ""


def test_times_too_large_for_seconds_ask_for_the_unit():
    with pytest.raises(InputError, match="time_ns"):
        read_table("time\n0\n50000000000\n60000000000\n")


@pytest.mark.parametrize("content", ["t,x\n-0.5,1\n-1.5,1\n1,1\n", "t;x\n-0,5;1\n\u22121,5;1\n1;1\n"])
def test_negative_times_are_shifted_to_start_at_zero(content):
    read = read_table(content)
    assert read.times == [S, 0, 2_500_000_000]
    assert "1.5 s was added" in read.warnings


def test_a_negative_time_among_unix_times_moves_nothing():
    read = read_table("t\n1760000000\n-1\n1760000001\n")
    assert read.times == [1_760_000_000 * S, 1_760_000_001 * S] and "line 3" in read.losses


def test_one_row_settles_day_and_month_for_all():
    for rows in ("12/03/2024 14:15\n13/03/2024 14:15", "03/12/2024 14:15\n03/13/2024 14:15"):
        read = read_table(f"time\n{rows}\n")
        assert read.times == [MARCH_13 - 86_400 * S, MARCH_13] and "UTC" in read.warnings


def test_a_date_that_could_be_either_way_round_is_refused():
    with pytest.raises(InputError, match=r"line 2.*2024-02-01 or 2024-01-02"):
        read_table("time\n01/02/2024 10:00\n")


def test_serial_dates_are_told_from_seconds_since_boot():
    assert read_table("time\n45364.59375\n45364.5937615741\n").times == [MARCH_13, MARCH_13 + S]
    assert read_table("time\n45364.59375\n45364.60375\n").times == [45_364_593_750_000, 45_364_603_750_000]


@pytest.mark.parametrize("stamp", ["1.76E+18", "1,76001E+12"])
def test_times_that_a_spreadsheet_rounded_are_refused(stamp):
    with pytest.raises(InputError, match=r"line 2.*precision is gone"):
        read_table(f"time;x\n{stamp};1\n{stamp};2\n")
