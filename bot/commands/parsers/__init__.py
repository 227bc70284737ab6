"""One pure function per command, from its text and slash options to a typed request."""
