"""The simulated warehouse behind `backtrail demo`. scripts/make_demo.py writes its recordings."""
