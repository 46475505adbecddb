"""The pages of archived items."""
