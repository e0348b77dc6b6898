"""Running, queueing and retiring jobs."""
