"""Archived items: edit, delete, download and replay."""
