"""Commands. Each imports only what its own role needs, so that a worker starts quickly."""
