"""Private. Runs message-driven programs again on recorded inputs, and compares their outputs."""
