"""Reads HLS and DASH manifests, and finds their URLs in markup."""
