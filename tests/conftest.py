import os
from pathlib import Path

import pytest
from hypothesis import settings

from databases import all_on_postgres, on_each_database, postgres  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("BACKTRAIL_SHARED", Path(__file__).parents[2] / "shared"))

# No test uses a developer's AWS account, or asks the machine's metadata address for keys.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="put every store that a test opens in PostgreSQL")


@pytest.fixture(autouse=True)
def chosen_database(request):
    if request.config.getoption("--postgres"):
        if request.node.get_closest_marker("sqlite_file"):
            pytest.skip("takes the store for a file in the workspace")
        request.getfixturevalue("all_on_postgres")


@pytest.fixture(scope="session")
def public():
    """The folder of public recordings, which is not part of the repository."""
    folder = SHARED / "recordings"
    if not folder.is_dir():
        reason = f"needs the public recordings in {folder} (set BACKTRAIL_SHARED)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def s3_endpoint():
    import seaweed

    if not seaweed.program():
        reason = "needs SeaweedFS: `weed` on the PATH, or in .seaweedfs/bin as .ci/run installs it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with seaweed.running() as endpoint:
        yield endpoint


@pytest.fixture
def s3(s3_endpoint, isolated, monkeypatch):
    """An empty bucket on a real server, with the AWS variables set for it."""
    import seaweed

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", seaweed.KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", seaweed.SECRET)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    bucket = seaweed.Bucket(f"test-{os.urandom(6).hex()}", s3_endpoint, seaweed.client_of(s3_endpoint))
    bucket.client.create_bucket(Bucket=bucket.name)
    return bucket


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test runs in its own folder, with no workspace or ROS install from outside."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BACKTRAIL_WORKSPACE", raising=False)
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    monkeypatch.delenv("BACKTRAIL_PROFILES", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.delenv("BACKTRAIL_TOKEN", raising=False)
