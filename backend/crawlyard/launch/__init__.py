"""Starts and stops what a run needs: its Redis and its workers."""
