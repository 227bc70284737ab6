"""The config file, per-channel settings and schedule specifications."""
