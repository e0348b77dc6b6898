import pytest

from backtrail.store import database
from fleet.fleets import HUB, Workspace, hub


@pytest.fixture(params=["sqlite", "postgres"])
def hub_folder(request):
    """With its backtrail.toml. Robots stay on SQLite."""
    HUB.mkdir()
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_schema()
    (HUB / "backtrail.toml").write_text(f'[hub]\ndatabase = "{url}"\n' if url else "")
    yield HUB
    assert not (url and (HUB / database.FILE_NAME).exists())


@pytest.fixture
def served(hub_folder):
    with hub() as both:
        yield both


@pytest.fixture
def robot():
    made = []

    def make(*names):
        made.append(Workspace(*names))
        return made[-1]

    yield make
    for each in made:
        each.store.close()
