"""Crawlyard: a multi-tenant web crawling and archiving platform."""

__version__ = "0.1.0"
SOFTWARE = f"Crawlyard {__version__}"
