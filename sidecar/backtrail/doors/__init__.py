"""Private. What every door shares: who may call, how it listens, and how it reads a request."""
