"""Collections, their members and their files."""
