"""Does the work of one run. Holds only a token for that run, and keeps nothing worth saving."""
