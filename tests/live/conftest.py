from contextlib import ExitStack

import pytest

from live.bridges import MockBridge, SdkBridge
from live.rig import Running
from scenes import config
from served import SERVE, process


@pytest.fixture
def started():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(started):
    """Starts `backtrail serve` on a config's text."""

    def start(text, bridge=None, *flags):
        config(text)
        url = () if bridge is None else ("--bridge", getattr(bridge, "url", bridge))
        child = process(*SERVE, *url, *flags)
        running = Running(started.enter_context(child))
        started.enter_context(running.client)
        return running

    return start


@pytest.fixture
def open_bridge(started):
    def start(kind=SdkBridge, port=0):
        bridge = kind(port)
        started.callback(bridge.stop)
        return bridge

    return start


@pytest.fixture
def sdk(open_bridge):
    return open_bridge(SdkBridge)


@pytest.fixture
def mock(open_bridge):
    return open_bridge(MockBridge)
