"""Generating text from a voice. `generator.generate_text` is the entry point."""
