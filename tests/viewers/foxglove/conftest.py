from contextlib import ExitStack

import pytest

from backtrail.api.serving import ANY_PORT
from backtrail.doors.access import Access
from backtrail.viewers.foxglove.limits import Limits
from backtrail.viewers.foxglove.port import ViewerPort
from backtrail.workbench.sidecar import Sidecar
from live.bridges import MockBridge
from scenes import config
from served import WORKSPACE, eventually
from viewer_client import Viewer


class Rig:
    """A sidecar with only its viewer port, and a mock bridge if it is to have one."""

    def __init__(self, stack, text="", *, bridge=False, access=None, **limits):
        self._stack, self.bridge = stack, None
        if bridge:
            self.bridge = MockBridge()
            stack.callback(self.bridge.stop)
        sidecar = Sidecar(
            WORKSPACE, config=config(text), bridge=self.bridge and self.bridge.url, allowed_folders=["runs"]
        )
        self.sidecar = stack.enter_context(sidecar)
        self.port = ViewerPort(self.sidecar, ANY_PORT, access or Access(), Limits(**limits))
        stack.callback(self.port.stop)

    def viewer(self, **options):
        return self._stack.enter_context(Viewer(self.port.address, **options))

    @property
    def counters(self):
        return self.sidecar.status().counters

    def hear(self, messages, unwanted=()):
        """The bridge sends them, and the sidecar has taken those that its config wants."""
        self.bridge.offer(messages, unwanted)
        count = self.counters.messages + sum(message.kind.topic not in unwanted for message in messages)
        self.bridge.send(messages)
        eventually(lambda: self.counters.messages >= count)


@pytest.fixture
def rig():
    with ExitStack() as stack:
        (WORKSPACE.parent / "runs").mkdir()
        yield lambda *text, **options: Rig(stack, *text, **options)
