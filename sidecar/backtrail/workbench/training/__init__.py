"""`curate`, `export` and `uploads`."""
