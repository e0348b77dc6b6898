"""What every command exits with."""

DONE, CHECK_SAID_NO, UNUSABLE, PART_LOST, INTERRUPTED = 0, 1, 2, 3, 130
