import pytest

from backtrail.store import Store


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def store(folder, on_each_database):
    with Store.open(folder, create=True) as opened:
        yield opened
