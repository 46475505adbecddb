"""Organisations as a whole: their settings, quotas, statistics, audit log and deletion."""
