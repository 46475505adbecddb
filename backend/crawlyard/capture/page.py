"""Holds what came of one page, whichever lane took it."""

from dataclasses import dataclass, field

from crawlyard.content.gates import Gate
from crawlyard.content.html import Source
from crawlyard.content.listing import Listing
from crawlyard.content.robot_marks import RobotMarks
from crawlyard.protocol.entries import Flaw, PageRecord, Settled


@dataclass(slots=True)
class CapturedPage:
    """A page's record, with the text, links and resources that were found on it."""

    record: PageRecord
    failed: bool
    problem: str | None
    flaw: Flaw | None = None
    """It is set together with `problem`."""
    text: str = ""
    core_text: str = ""
    """The text without headers and footers."""
    clicked_lines: list[str] = field(default_factory=list)
    """The lines of its text that clicks have shown."""
    links: list[str] = field(default_factory=list)
    routes: set[str] = field(default_factory=set)
    """Those of `links` whose fragment names a page, and not a place on one."""
    resources: list[Settled] = field(default_factory=list)
    listing: Listing | None = None
    """What it lists, if it is a feed or a sitemap."""
    left_for: str | None = None
    """Where it sends its reader by itself, with a script or a refresh."""
    only_forwards: bool = False
    """It leaves before there is anything to read, so whoever wants its text wants the target's."""
    gate: Gate | None = None
    """What it asks of its reader, such as consent."""
    marks: RobotMarks = field(default_factory=RobotMarks)
    markup: str | None = None
    """Its markup in the browser, if scripts could have changed it."""
    frames: dict[str, Source | None] = field(default_factory=dict)
    """What its frames were served in the browser, for those that could not be read there."""
    shown: str | None = None
    """Its markup in the browser, shadow roots included, if its visit is held."""
    needs_hls_player: bool = False
    """It may leave an HLS stream to the browser's own player."""
    behaviour_fetches: list[str] = field(default_factory=list)
    """The resources that its behaviour has asked to have archived."""
    unscoped_links: set[str] = field(default_factory=set)
    """Those of `links` that its behaviour has added, and that are followed beyond the scope."""
