"""Starts the child process in which a whole WACZ or WARC is read, with limits that suit one."""

from crawlyard.content.blocking_sandbox import BlockingSandbox

CPU_SECONDS = 120
"""For each megabyte read or written. Sorting a large index does neither for a while."""
MEMORY_BYTES = 512 * 2**20


def archive_sandbox() -> BlockingSandbox:
    return BlockingSandbox(CPU_SECONDS, MEMORY_BYTES)
