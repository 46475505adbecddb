"""The public API under /api, which speaks Browsertrix's wire format."""
