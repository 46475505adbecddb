"""Answers that are remembered, so that a repeat does not act twice, nor a next part fetch again."""
