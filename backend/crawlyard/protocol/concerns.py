"""Defines a crawl's concerns: the ways in which its archive is not whole, and what mends each."""

from typing import Literal

from pydantic import BaseModel

from crawlyard.protocol.wire import WireModel

ConcernCode = Literal[
    "limit_reached",
    "ended_early",
    "failed_pages",
    "unfollowed_links",
    "skipped_seeds",
    "wall",
    "same_text",
    "needs_browser",
    "not_replayable",
    "partly_read",
    "failed_resources",
    "sitemap_missed",
    "failed_sitemaps",
    "partial_text",
]
MAX_EXAMPLES = 5

# For each code: the noun that is counted, what is wrong with one or more, and what mends it.
_WORDS: dict[ConcernCode, tuple[str, str, str]] = {
    "limit_reached": (
        "URL",
        "{was} left out because of a limit",
        "Raise the limit and crawl again, or add the missed pages to this crawl.",
    ),
    "ended_early": (
        "URL",
        "{was} not reached before the crawl ended",
        "Crawl again, or add the missed pages to this crawl.",
    ),
    "failed_pages": (
        "page",
        "did not load",
        "Retry the failed pages. Exclude any that the site no longer has.",
    ),
    "unfollowed_links": (
        "link",
        "on pages that were added after the crawl {was} not followed",
        "Add the missed pages to this crawl, or crawl again.",
    ),
    "skipped_seeds": (
        "start URL",
        "{was} not fetched",
        "Check the workflow's exclusions, its allowed actions and its robots.txt setting.",
    ),
    "wall": (
        "page",
        "gave only a consent, login or block page",
        "Get past it once in a login profile, and crawl again with that profile.",
    ),
    "same_text": (
        "page",
        "have the same text as several others, which may be a consent, error or block page",
        "Open one in replay. Use a login profile to get past such a page, or exclude the URLs.",
    ),
    "needs_browser": (
        "page",
        "needed a browser and had none",
        "Capture these pages again in a browser.",
    ),
    "not_replayable": (
        "page",
        "{was} captured without a part that a reader gets on the site",
        "See each page's problem. If a click needs a POST that only reads, add its URL to the"
        " workflow's allowed actions. Replay cannot give back the other parts.",
    ),
    "partly_read": (
        "URL",
        "{was} only partly captured or read",
        "Retry the incomplete pages. If a limit on size or time cut them short, raise it first.",
    ),
    "failed_resources": (
        "resource",
        "that pages use, such as an image or a script, did not load",
        "Retry the failed URLs. Their pages are captured again with them.",
    ),
    "sitemap_missed": (
        "URL",
        "in the site's sitemaps {was} not captured",
        "See why in the URL report, and add them to this crawl.",
    ),
    "failed_sitemaps": (
        "sitemap",
        "could not be read, so pages may be missing",
        "Check the sitemap's address, and crawl again.",
    ),
    "partial_text": (
        "document",
        "{was} archived whole, but only part of the text can be searched",
        "Ask the operator to raise the limits for documents, and crawl again.",
    ),
}


class Concern(WireModel):
    """One way in which a crawl is not whole."""

    code: ConcernCode
    message: str
    count: int
    examples: list[str]
    """The first few of the URLs."""
    action: str
    """What mends it."""


class Finding(BaseModel):
    """A concern as it is stored, without its wording."""

    code: ConcernCode
    count: int
    examples: list[str]
    cause: str | None = None
    """The reason that most of the URLs have."""
    has_other_causes: bool = False

    def as_concern(self) -> Concern:
        noun, wrong, action = _WORDS[self.code]
        is_one = self.count == 1
        wrong = wrong.format(was="was" if is_one else "were")
        message = f"{self.count:,} {noun}{'' if is_one else 's'} {wrong}."
        if self.cause:
            message += (
                f" {'Most often: ' if self.has_other_causes else ''}{self.cause.rstrip('.')}."
            )
        return Concern(
            code=self.code, message=message, count=self.count, examples=self.examples, action=action
        )
