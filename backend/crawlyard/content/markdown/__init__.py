"""Turns a page into the formats of the scrape API."""
