"""The search role: a full-text index for each organisation, made from its archives."""
