"""What a time's size says of its clock."""

HOUR_NS = 3600 * 10**9
YEAR_2000_NS = 946_684_800 * 10**9
"""Earlier times count from a boot or a simulation's start, and are no dates."""
