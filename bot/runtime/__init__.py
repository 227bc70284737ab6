"""Process infrastructure: tasks, the clock, locks, logging and metrics."""
