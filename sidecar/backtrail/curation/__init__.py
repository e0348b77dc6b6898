"""Private. Training data: which pairs deserve trust, their frames, and the payloads worth pulling."""
