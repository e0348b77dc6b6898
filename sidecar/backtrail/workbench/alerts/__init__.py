"""Carrying alerts out of the outbox."""
