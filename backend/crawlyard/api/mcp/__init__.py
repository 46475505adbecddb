"""Offers the platform to language models as tools, over the Model Context Protocol.

`endpoint` is the route, and `server` speaks the protocol through the official SDK. The tools are in
`web_tools`, `crawl_tools` and `archive_tools`. Like routes, they only call use cases.
"""
