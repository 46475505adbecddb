"""Lets a page play in replay that leaves an HLS stream to the browser's own player.

Chromium's player refuses a manifest that comes from a service worker, as all of replay does. So
replay gets a copy of the page that loads hls.js first, and the archive gets that script.
"""

from importlib.resources import files

from crawlyard.capture.browser.scripts import vendored_script
from crawlyard.capture.held import Archive
from crawlyard.capture.readable_copy import HLS_PLAYER_URL, readable_copy
from crawlyard.capture.response import Response
from crawlyard.capture.streams.files import StreamArchive
from crawlyard.clock import now


class HlsPlayer:
    """Archives the script once for a worker, and the copies that load it."""

    def __init__(self, resources: StreamArchive) -> None:
        self._resources = resources
        self._is_archived = False

    async def add_to_page(self, response: Response, archive: Archive) -> None:
        """Records a page's response again, which has not left `archive` yet, with such a copy."""
        self._archive_script()
        response.needs_hls_player = True
        archive.drop(response)
        await archive.record(response)

    def add_to_frame(self, response: Response) -> None:
        """Adds the copy of a frame, unless it has one already: replay could pick either."""
        if readable_copy(response) is None:
            response.needs_hls_player = True
            if copy := readable_copy(response):
                self._archive_script()
                self._resources.record_copy(response.url, response.exchange.started, *copy)

    def _archive_script(self) -> None:
        if not self._is_archived:
            self._is_archived = True
            script = _script().encode()
            self._resources.record_copy(HLS_PLAYER_URL, now(), "text/javascript", script)


def _script() -> str:
    """Loads hls.js as a module, so that a page's own copy of it is left alone."""
    licence, library = vendored_script("hls/LICENSE"), vendored_script("hls/hls.min.js")
    own = (files(__package__) / "hls_player.js").read_text(encoding="utf-8")
    return (
        f"/* hls.js\n{licence.replace('*/', '* /')} */\n"
        "(() => {\nconst module = { exports: {} }, exports = module.exports;\n"
        f"{library.partition('//# sourceMappingURL')[0]}\n"
        f"const Hls = module.exports;\n{own}}})();\n"
    )
