"""Private. What a language model is told, how it is called, and how its answer is checked."""
