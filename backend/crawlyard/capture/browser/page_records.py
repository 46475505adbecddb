"""Archives what a browser made of a page: its text, its markup, its pictures and what it loaded."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote

import orjson

from crawlyard.capture.browser.activity import Resource
from crawlyard.capture.browser.clicking import Clicked
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.capture.held import Archive
from crawlyard.clock import iso_millis
from crawlyard.protocol.entries import PageRecord
from crawlyard.urls.scope import Skip

MAX_CLICKS_LISTED = 1000
LINES_FOR_A_CLICK = 5


@dataclass
class Rendering:
    """What the browser made of a page, which is archived beside its response."""

    text: str = ""
    screenshot: bytes | None = None
    """These two are from before the behaviours, as a replay would show them."""
    media: dict[str, int] | None = None
    """How many of its videos and recordings were `playing`, and how many `failing`."""
    clicked: Clicked = field(default_factory=Clicked)
    consent: Literal["accept", "hide"] | None = None
    """What is done with a consent dialog. Replay may show one where the crawl no longer did."""
    closed_consent: bool = False
    """A dialog went away by itself once it was accepted."""
    not_replayable: str | None = None


async def archive_rendering(
    archive: Archive,
    record: PageRecord,
    rendering: Rendering,
    markup: str | None,
    traffic: PageTraffic,
) -> None:
    info = _page_info(record, rendering, traffic)
    made = [("text", "text/plain", rendering.text.encode()), ("pageinfo", "application/json", info)]
    if markup:  # As plain text, so that no player takes it for a page.
        made.append(("markup", "text/plain", markup.encode()))
    if screenshot := rendering.screenshot:
        view, small = await asyncio.to_thread(_pictures, screenshot)
        made += [("view", "image/png", view), ("thumbnail", "image/jpeg", small)]
    for kind, mime, content in made:
        archive.record_resource(record_name(kind, record.url), record.ts, mime, content)


def record_name(kind: str, url: str) -> str:
    """The URI of a record that the browser made of a page, such as its screenshot.

    A player is asked for it within a URL, which would lose a fragment and respell a `|`.
    """
    address, hash_sign, fragment = url.partition("#")
    return f"urn:{kind}:{address.replace('|', '%7C')}{quote(hash_sign + fragment, safe='')}"


def _page_info(record: PageRecord, rendering: Rendering, traffic: PageTraffic) -> bytes:
    activity = traffic.activity
    # Only the proxy sees workers' requests, and only the browser those that its cache answers.
    urls = {
        url: Resource(*seen, "other") for url, seen in traffic.seen.items()
    } | activity.resources
    clicks = [
        {
            "label": it.label,
            "href": it.href,
            "fetched": it.has_fetched,
            "lines": [x[:200] for x in it.lines[:LINES_FOR_A_CLICK]],
        }
        for it in rendering.clicked.clicks
        if it.lines or it.href
    ]
    forbidden = {url for url, it in traffic.settled.items() if it.reason == Skip.ROBOTS}
    left_out = traffic.unwanted - forbidden
    for_qa = {
        "clicks": clicks[:MAX_CLICKS_LISTED],
        "consent": rendering.consent,
        "closedConsent": rendering.closed_consent,
        "media": rendering.media,
        "leftOut": sorted({it.partition("?")[0] for it in left_out})[:MAX_CLICKS_LISTED],
        "notReplayable": rendering.not_replayable,
    }
    return orjson.dumps(
        {
            "pageid": record.id,
            "url": record.url,
            "ts": iso_millis(record.ts),
            "tsStatus": record.status,
            "urls": {url: it for url, it in urls.items() if url not in traffic.unwanted},
            "counts": {"jsErrors": activity.script_errors},
            **{name: it for name, it in for_qa.items() if it},
        }
    )


def _pictures(screenshot: bytes) -> tuple[bytes, bytes]:
    # Here, so that a worker with no browser starts sooner.
    from crawlyard.capture.browser.pictures import view_and_thumbnail

    return view_and_thumbnail(screenshot)
