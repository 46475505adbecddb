"""Says why a queued URL may be a trap.

It travels in the entry's `lineage`, so it holds in any worker, and after a pause.
"""

from dataclasses import dataclass
from typing import Literal, cast

from crawlyard.urls.path_facets import split_facets
from crawlyard.urls.session_ids import session_pattern, without_session
from crawlyard.urls.shapes import shape_of, siblings_of

Trap = Literal["views", "paging", "calendar", "session", "duplicates"]


@dataclass(slots=True)
class Suspicion:
    """What the pages on the way to a URL have shown."""

    trap: Trap | None = None
    streak: int = 0
    """How long the pages before it have brought nothing new."""
    last_content: int = 0
    """In a calendar, the month of the last of those pages that had something.

    Among numbered pages, the number of the one that gave the `template`.
    """
    is_nofollow: bool = False
    is_under_indexable: bool = False
    """Some page on the way was not `noindex`, so that mark means something on this site."""
    session: str = ""
    """The name of what may be a session id in the URL."""
    template: int = 0
    """A hash of how the first pages of its list read, if they may be numbered pages."""
    facet: str = ""
    """The name of the filter that the link added to a path of filters."""

    @classmethod
    def of(cls, lineage: str) -> "Suspicion | None":
        if "|" not in lineage:
            return None
        fields = lineage.partition("|")[0].replace("~", "-").split(":")
        trap, streak, month, nofollow, indexable, session, template, facet = fields
        return cls(
            cast(Trap, trap) or None,
            int(streak),
            int(month),
            nofollow == "1",
            indexable == "1",
            session,
            int(template),
            facet,
        )

    def written_into(self, lineage: str) -> str:
        # Workers of the first release read a lineage as three parts with hyphens between them.
        marks = f"{self.is_nofollow:d}:{self.is_under_indexable:d}"
        fields = f"{self.streak}:{self.last_content}:{marks}:{self.session}:{self.template}"
        rest = lineage.rpartition("|")[2] or "--0"
        return f"{self.trap or ''}:{fields.replace('-', '~')}:{self.facet}|{rest}"

    def address(self, url: str) -> str:
        """The URL without its session id."""
        return without_session(url, self.session) if self.session else url

    def pattern(self, url: str) -> str:
        """The pattern under which the URL is judged, and listed if it is left out."""
        if self.trap == "session":
            return session_pattern(url, self.session)
        if self.facet:
            return f"{split_facets(self.address(url))[0]}/*{self.facet}*"
        if self.trap == "duplicates":
            return siblings_of(self.address(url))
        return shape_of(self.address(url)).pattern
