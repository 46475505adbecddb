"""Firecrawl's API, under /v1 and /v2."""
