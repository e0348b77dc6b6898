"""`replay`, `scan`, `gate` and `value`."""
