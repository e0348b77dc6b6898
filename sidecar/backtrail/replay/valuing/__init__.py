"""Distils q_proxy_return from rollouts, and checks it against physics."""
