"""Tokenization, chat clean-up, secret detection, and the checks that output must pass."""
