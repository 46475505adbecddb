"""Firecrawl's API, under /v1 and /v2. Its own documents describe it, so OpenAPI here does not."""
