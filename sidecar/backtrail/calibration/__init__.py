"""Private. What reviews show a lead's score to be worth: a probability, and a threshold for trust."""

from backtrail.calibration.fitting import calibrated

__all__ = ["calibrated"]
