"""A real PostgreSQL of the tests' own, and ways to run a test on it."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

_NUMBERS = itertools.count()


def sql_at(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Cluster:
    """It listens only on a socket in its folder. Text sorts as in English, as on most servers and unlike SQLite."""

    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        english = "--locale=C", "--locale-provider=icu", "--icu-locale=en"
        self._run("initdb", "-D", "data", "-U", "backtrail", "-A", "trust", "-E", "UTF8", "--no-sync", *english)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def start(self):
        options = f"-k {self._folder} -c listen_addresses= -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """As a crash does."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def url(self, database="postgres"):
        return f"postgresql://backtrail@/{database}?host={self._folder}"

    def sql(self, statement, url=None):
        return sql_at(url or self.url(), statement)

    def new_database(self, options=""):
        name = f"store{next(_NUMBERS)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def new_schema(self):
        """Much quicker to make than a database."""
        name = f"store{next(_NUMBERS)}"
        self.sql(f"CREATE SCHEMA {name}")
        return f"{self.url()}&options=-csearch_path%3D{name}"


def find_programs():
    found = [*map(Path, filter(None, [shutil.which("initdb")])), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return found[-1].resolve().parent if found else None


@contextmanager
def running():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="pg-", dir="/tmp") as folder:
        cluster = Cluster(find_programs(), Path(folder))
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL 15 or later (apt install postgresql)")
    with running() as cluster:
        yield cluster


@pytest.fixture
def all_on_postgres(postgres, monkeypatch):
    """Each store that this process opens is in PostgreSQL."""
    from backtrail.store import database

    urls, named = {}, database.url_of

    def url_of(folder):
        if (key := os.path.realpath(folder)) not in urls:
            urls[key] = postgres.new_schema()
        return named(folder) or urls[key]

    monkeypatch.setattr(database, "url_of", url_of)


@pytest.fixture(params=["sqlite", "postgres"])
def on_each_database(request):
    if request.param == "postgres":
        request.getfixturevalue("all_on_postgres")
    return request.param
