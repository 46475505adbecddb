"""The CrawlManager for a cluster."""
