"""Lists the URLs of a site, from its sitemaps and a short walk."""
