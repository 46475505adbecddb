"""Names the numbers that a WACZ's page list, and the API after it, give as `loadState`."""

from enum import IntEnum


class LoadState(IntEnum):
    """How far the capture of a page got. Each state includes the ones before it."""

    FAILED = 0
    """No response was archived."""
    CONTENT_LOADED = 1
    """The markup arrived, but not all that it loads. Only other crawlers' files have this."""
    LOADED = 2
    """The response is archived. A file that is no page gets no further."""
    EXTRACTED = 3
    """Its title, text and links were read."""
    BEHAVIOURS_DONE = 4
    """A browser also finished scrolling and playing it."""
