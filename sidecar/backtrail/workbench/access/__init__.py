"""Tokens, and the guests who stream with them."""
