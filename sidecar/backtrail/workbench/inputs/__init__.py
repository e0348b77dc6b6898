"""Getting a recording, wherever it is, through the core with a config and a baseline."""
