"""Private. The bundle's format: its ZIP file, what is left out of it, and its evidence."""
