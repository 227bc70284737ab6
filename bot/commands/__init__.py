"""What the cogs share: the context, the argument grammar, checks, metadata and views."""
