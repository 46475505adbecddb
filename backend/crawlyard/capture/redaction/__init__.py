"""Keeps a logged-in crawl's passwords and tokens out of the requests that it archives."""
