"""Cutting clips, and handing them on to viewers and in bundles."""
