from pathlib import Path
from types import SimpleNamespace

import pytest

from backtrail.api.serving import Server
from backtrail.doors.access import Access
from served import TOKEN


@pytest.fixture
def hub():
    """A hub whose owner has a token too. `restart` gives it the same ports again."""
    running = SimpleNamespace(workspace=Path("hub").absolute())

    def start(**addresses):
        running.server = server = Server(running.workspace, access=Access(TOKEN, is_hub=True), **addresses)
        running.grpc, running.url = str(server.grpc_address), f"ws://{server.foxglove_address}"

    def restart(meanwhile=lambda: None):
        running.server.stop()
        meanwhile()
        start(foxglove=running.server.foxglove_address)

    start()
    running.restart = restart
    yield running
    running.server.stop()
