"""Private. What a team remembers of its incidents."""
