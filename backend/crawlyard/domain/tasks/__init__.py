"""Durable work that some controller will carry out."""
