"""Use cases that the scraper answers: scrape, map, web search, parse and extract."""
