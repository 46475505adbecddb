"""Calls other roles and other people's servers: mail, webhooks, the model and SearXNG."""
