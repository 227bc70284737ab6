"""The work of the process as a whole: maintenance, backups, health and command registration."""
