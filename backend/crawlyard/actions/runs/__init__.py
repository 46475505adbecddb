"""What every kind of run goes through: its start, its queue, its commits and its seal."""
