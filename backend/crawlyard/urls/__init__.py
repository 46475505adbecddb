"""URLs as browsers read them, and the rules that decide which ones a crawl follows."""
