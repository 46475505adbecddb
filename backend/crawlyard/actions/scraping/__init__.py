"""Calls that the scraper answers: scrape, map, web search and extract."""
