"""Runs: one execution that adds to an item, with its ledger, segments and workers."""
