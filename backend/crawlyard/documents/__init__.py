"""Turns PDFs, scans, office files and recordings into text, each in a process of its own."""
