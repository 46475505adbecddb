"""Reads, compares and searches captured pages."""
