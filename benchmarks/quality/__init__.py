"""Blind readings of generated text, and the fitting of the rankers to them."""
