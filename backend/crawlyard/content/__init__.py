"""Reads captured bytes: encodings, HTML, CSS and sitemaps."""
