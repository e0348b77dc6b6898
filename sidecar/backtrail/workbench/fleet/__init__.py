"""A robot's link to its hub, and the hub's side of it."""
