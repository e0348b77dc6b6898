from contextlib import closing

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backtrail.jobs.journal import Journal


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.binary(max_size=40), min_size=1, max_size=6), st.integers(0, 500), st.binary(max_size=60))
def test_a_torn_journal_keeps_whole_results_and_takes_more(tmp_path, results, cut, garbage):
    path, ends = tmp_path / "units", []
    path.unlink(missing_ok=True)
    keys = [bytes([n + 1]) * 16 for n in range(len(results))]
    with closing(Journal(path)) as journal:
        for key, result in zip(keys, results, strict=True):
            journal.add(key, result)
            ends.append(path.stat().st_size)
    path.write_bytes(path.read_bytes()[:cut] + garbage)
    with closing(Journal(path)) as journal:
        journal.add(b"z" * 16, b"later")
    with closing(Journal(path)) as journal:
        assert journal[b"z" * 16] == b"later"
        for key, result, end in zip(keys, results, ends, strict=True):
            assert journal[key] == result if key in journal else end > cut
