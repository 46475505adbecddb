"""Workflows, their defaults, and the seed files that they use."""
