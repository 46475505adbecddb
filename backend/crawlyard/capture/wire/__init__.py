"""Reaches and reads the servers that a browser copes with, and that aiohttp alone would refuse."""
