"""A package, so that `live` is this folder and not benchmarks/live.py."""
