"""Import files: a worker process reads and tokenizes them, and the calling process writes the batches."""
