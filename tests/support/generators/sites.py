"""The generated sites: how to serve each, its pages, and where its theme puts the content."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.generators import builds
from tests.support.generators.wiki import ArticleWiki
from tests.support.serving import start_serving, stop_serving


@dataclass(frozen=True)
class GeneratedSite:
    serve: Callable
    """A context manager that gives the site's origin."""
    pages: dict[str, str]
    """Each page's path, by its name."""
    content: str
    """Selects the page's own content."""
    features: frozenset[str]
    """Which of the features that not every generator has are on the page "guide"."""
    around: str = "nav, footer, [role=navigation], [role=contentinfo], [role=dialog]"
    """Selects the navigation, the footer and dialogs."""
    ready: str = "body"
    """Selects something that is on the long pages only when their scripts have done their work."""


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def _files(build, *arguments):
    @contextmanager
    def serve():
        handler = partial(_QuietFiles, directory=build(*arguments))
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        start_serving(server)
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            stop_serving(server)

    return serve


@contextmanager
def _wiki(skin):
    with TemporaryDirectory() as folder:
        wiki = ArticleWiki(Path(folder), skin)
        try:
            yield wiki.url("")
        finally:
            wiki.stop()


def _sphinx(*arguments, content="[role=main]", **options):
    pages = {it: f"/{it}.html" for it in ("index", "guide", "api", "short")}
    features = frozenset({"admonitions", "tabs", "definitions"})
    return GeneratedSite(_files(builds.sphinx, *arguments), pages, content, features, **options)


def _mkdocs(theme, content, **options):
    pages = {it: f"/{it}.html" for it in ("index", "guide", "short")}
    features = frozenset({"admonitions", "tabs", "definitions", "tasks"})
    return GeneratedSite(_files(builds.mkdocs, theme), pages, content, features, **options)


def _hugo(*configurations):
    features = frozenset({"admonitions", "definitions", "tasks", "second listing"})
    return GeneratedSite(_files(builds.hugo, *configurations), _IN_FOLDERS, "article", features)


def _mediawiki(skin):
    titles = {"index": "Harbour_handbook", "guide": "Tide_guide", "short": "Opening_hours"}
    return GeneratedSite(
        partial(_wiki, skin),
        {name: f"/index.php/{title}" for name, title in titles.items()},
        "#firstHeading, .mw-parser-output",
        frozenset({"definitions", "infobox"}),
        ready=".mw-made-collapsible",
    )


def _react(library, ready):
    pages = {it: f"/{it}.html" for it in ("index", "product", "streamed", "short")}
    return GeneratedSite(_files(builds.react, library), pages, "#shop", frozenset(), ready=ready)


_IN_FOLDERS = {"index": "/", "guide": "/guide/", "short": "/short/"}

SITES = {
    "sphinx-alabaster": _sphinx("alabaster", None, "table", around=".sphinxsidebar, .footer"),
    "sphinx-furo": _sphinx(
        "furo",
        "mathjax3/es5/tex-mml-chtml.js",
        around=".sidebar-drawer, .toc-drawer, footer",
        ready="mjx-assistive-mml",
    ),
    "sphinx-rtd": _sphinx(
        "sphinx_rtd_theme",
        "mathjax/tex-mml-chtml.js",
        content="[itemprop=articleBody]",
        ready="mjx-container",
    ),
    "mkdocs-default": _mkdocs("default", "[role=main]", around=".navbar, footer"),
    "mkdocs-material": _mkdocs("material", "article", ready=".tabbed-labels--linked"),
    "docusaurus": GeneratedSite(
        _files(builds.docusaurus),
        _IN_FOLDERS,
        ".theme-doc-markdown",
        frozenset({"admonitions", "tabs", "tasks"}),
        around="nav, footer, [role=banner]",
        ready="html[data-has-hydrated=true]",
    ),
    "hugo-styles": _hugo("hugo.toml"),
    "hugo-classes": _hugo("hugo.toml", "classes.toml"),
    "mediawiki-vector": _mediawiki("vector"),
    "mediawiki-2022": _mediawiki("vector-2022"),
    "react-bootstrap": _react("bootstrap", "#shop .price"),
    "react-radix": _react("radix", "#shop[aria-hidden] .price"),
}
