"""Simulated robots whose failures have a proven cause, and a score for any attribution of them."""
