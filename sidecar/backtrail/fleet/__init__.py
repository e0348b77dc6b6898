"""Private. What passes between robots and their hub: batches, the hub's checks of them, and health."""
