"""`attribute`, in one process or as a backfill."""
