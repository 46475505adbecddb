"""Named sets of archived items, which can be replayed together and published."""
