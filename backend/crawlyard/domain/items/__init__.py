"""Archived items: what the API calls a crawl, with its files and its log."""
