"""Keeps a crawl out of traps: URLs without end that bring nothing new."""
