"""The browser lane: Chromium renders, and every request of its goes through the fetcher."""
