"""Numbered SQL migrations, and the Python functions that convert their data. See `models.storage.schema`."""
