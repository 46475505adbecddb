"""Makes the link by which a text cites the capture that it came from."""

from datetime import datetime
from urllib.parse import quote, urlencode

from crawlyard.actions.actor import Actor


def capture_link(origin: str, actor: Actor, item_id: str, url: str, captured: datetime) -> str:
    """The capture's replay in the web UI at `origin`, for the organisation's members."""
    place = urlencode({"tab": "replay", "url": url, "ts": f"{captured:%Y%m%d%H%M%S}"})
    return f"{origin}/orgs/{actor.org.slug}/items/{quote(item_id, safe='')}?{place}"
