"""Has the scraper read documents: those that are uploaded, and those that crawls capture."""
