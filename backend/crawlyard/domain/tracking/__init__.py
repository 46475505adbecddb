"""What a page said when it was last scraped with change tracking."""
