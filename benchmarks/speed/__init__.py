"""The speed benchmark that `make bench` runs."""
