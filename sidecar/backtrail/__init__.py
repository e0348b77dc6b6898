"""Finds the failures in robot recordings and ranks the decisions that led to them."""
