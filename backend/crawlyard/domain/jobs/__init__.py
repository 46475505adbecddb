"""Scrape jobs: crawls that were asked for through Firecrawl's API, and their results."""
