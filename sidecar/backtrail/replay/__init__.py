"""Runs a recorded moment again. Only `robot` and `loading` run the owner's code, and only workers call them."""
