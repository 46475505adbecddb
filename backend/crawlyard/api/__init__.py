"""Checks requests, records intent and streams files. Holds no state of its own."""
