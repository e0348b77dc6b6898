"""Private. The viewer port: Foxglove's WebSocket protocol, in front of a sidecar."""
