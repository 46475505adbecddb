"""Single-use permissions to read one object."""
