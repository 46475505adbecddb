"""Runs the whole platform on one machine, with servers that it installs and supervises."""
