"""Private. Which incidents are worth an alert, what it says, and how each kind of target takes it."""
