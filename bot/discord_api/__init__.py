"""Stateless helpers over discord.py."""
