"""What the viewer port allows, so that no viewer can starve the sidecar or another viewer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    viewers: int = 16
    guest_viewers: int = 2
    """Of one guest, among those."""
    connections: int = 64
    """Those still in their handshake included. Each holds a file descriptor, which clips need too."""
    request_bytes: int = 256 << 10
    requests_per_s: float = 200.0
    """Past this, after a burst of a second's worth, a viewer's requests are read more slowly."""
    waiting_calls: int = 64
    queue_bytes: int = 16 << 20
    """Of topics' messages that wait for one viewer. Past it, the oldest are dropped."""
    owed_bytes: int = 64 << 20
    """Of answers, updates and latched messages, which are never dropped. Past it, the viewer is cut off."""
    stall_s: float = 30.0
    """A viewer that takes no frame for this long is cut off."""
