"""The sidecar beside a live robot."""
