"""Other people's servers that the platform calls."""
