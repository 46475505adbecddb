"""What members do with a crawl: start, steer, patch and check it."""
