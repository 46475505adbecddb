"""Organisations, their members and their allowances."""
