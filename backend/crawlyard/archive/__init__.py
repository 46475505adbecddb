"""WARC, CDXJ and WACZ. Works on bytes and files, and knows nothing of the platform."""
