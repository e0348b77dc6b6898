import random
import re

from backtrail.recordings.fingerprint import of_files


def written(path, content):
    path.write_bytes(content)
    return path


def test_a_copy_under_another_name_has_the_same_fingerprint(tmp_path):
    first, second = (of_files([written(tmp_path / name, b"run")]) for name in "ab")
    assert first == second
    assert re.fullmatch("[0-9a-f]{32}", first)


def test_the_size_head_and_tail_of_a_large_file_all_count(tmp_path):
    content = random.Random(0).randbytes(5 << 20)
    variants = [content, content + b"x", b"xx" + content[2:], content[:-2] + b"xx"]
    assert len({of_files([written(tmp_path / "a", variant)]) for variant in variants}) == 4


def test_it_matters_where_one_file_ends(tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    assert of_files([written(a, b"12"), written(b, b"3")]) != of_files([written(a, b"1"), written(b, b"23")])
