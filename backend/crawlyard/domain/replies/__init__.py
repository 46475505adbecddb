"""Answers that are remembered, so that a repeated request does not act twice."""
