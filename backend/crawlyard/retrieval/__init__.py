"""Reads captures back from object storage: from segments, sealed WACZs and uploads alike."""
