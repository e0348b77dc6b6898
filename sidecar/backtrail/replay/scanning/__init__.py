"""Looks for decisions that were one perturbation from failure."""
