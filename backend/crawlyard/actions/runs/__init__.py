"""A run's life: its start, its queue, its commits and its seal."""
