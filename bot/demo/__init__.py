"""The demo: the real bot connected to the fake Discord, with a chat interface in the terminal."""
