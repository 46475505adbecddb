"""Makes archived items of the files that users bring."""
