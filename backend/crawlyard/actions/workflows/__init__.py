"""Workflows, and the seed files and login profiles that they use."""
