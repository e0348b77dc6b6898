"""Stored incidents: reading, reviewing, resolving, comparing and counting them."""
