"""Scrape jobs: an ordinary crawl captures, and tasks follow it with documents and webhooks."""
