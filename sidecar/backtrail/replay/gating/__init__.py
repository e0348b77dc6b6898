"""Compiles a suite, rerolls two policies on it, and judges them."""
