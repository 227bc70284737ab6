"""Authorization: who may use which command, and in which channels learned text may be shown."""
