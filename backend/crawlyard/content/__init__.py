"""Reads what sites serve and users upload: encodings, HTML, CSS, sitemaps and seed files."""
