"""Saved crawl settings, and their seeds."""
