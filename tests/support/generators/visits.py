"""Opens a generated site's pages in Chromium, and keeps what was served and what was shown."""

from dataclasses import dataclass
from pathlib import Path

from tests.support.web_ui import Browser

READ_SHOWN = Path(__file__).with_name("shown.js").read_text()
PATIENCE_MS = 120_000  # MediaWiki compiles its styles on the first request.


@dataclass(frozen=True)
class Visit:
    """The texts leave out formulas, line numbers, permalinks and buttons that copy or edit."""

    url: str
    served: bytes
    rendered: bytes
    """The DOM after the page's scripts have run."""
    shown: str
    """The text that a reader sees in the content."""
    unfolded: str
    """The same with every tab and folded part open."""
    around: str
    """The text of the navigation, the footer and dialogs."""


def visit_pages(site):
    with site.serve() as origin, Browser() as browser:
        page = browser.window(origin).page
        page.set_default_timeout(PATIENCE_MS)
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        visits = {name: _visit(page, site, name) for name in site.pages}
    outside = [it for it in asked if not it.startswith((f"{origin}/", "data:", "blob:"))]
    assert not outside, "The site must work without the internet"
    return visits


def _visit(page, site, name):
    response = page.goto(site.pages[name], wait_until="networkidle")
    assert response.ok, f"{response.url} answered {response.status}"
    if name in ("guide", "product", "streamed"):
        page.wait_for_selector(site.ready, state="attached")
    served, rendered = response.body(), page.content().encode()
    texts = page.evaluate(READ_SHOWN, {"content": site.content, "around": site.around})
    return Visit(response.url, served, rendered, **texts)
