"""Fetches pages and what they load, politely, and hands every response to a recorder."""
