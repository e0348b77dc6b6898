"""Private. The viewers: Foxglove and Rerun."""
