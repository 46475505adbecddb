"""Stored WACZ files: their links, their damage, and reading them with a check."""
