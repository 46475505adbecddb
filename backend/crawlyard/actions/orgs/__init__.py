"""Organisations as a whole: their settings, their totals and their deletion."""
