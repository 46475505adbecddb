"""Shows an archive's pages in ReplayWeb.page, in one tab, which is far cheaper than a QA run."""

import hashlib
import re
from contextlib import asynccontextmanager

from crawlyard.capture.browser.player import Player
from crawlyard.capture.browser.program import browser_spec
from crawlyard.capture.browser.proxy import BrowserReply
from crawlyard.capture.browser.tab import TabSettings
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.settings import load_settings
from crawlyard.urls.ranges import requested_range
from tests.differential.readers import words
from tests.support.waiting import until

TEXT = "document.readyState === 'complete' && [document.body?.innerText ?? '']"


@asynccontextmanager
async def replaying(download, scratch):
    """Gives a function from a row of the archive's pages to the text that replay shows of it."""
    files = {str(number): it.data for number, it in enumerate(download.files)}

    async def read_archive(name, incoming):
        data = files[name]
        if (wanted := requested_range(incoming.header("range"), len(data))) is None:
            return BrowserReply.of(data, b"application/zip")
        start, stop = wanted
        span = b"bytes %d-%d/%d" % (start, stop - 1, len(data))
        return BrowserReply(206, [(b"Content-Range", span)], stop - start, data[start:stop])

    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    player = Player(digests, dict.fromkeys(files, "crawl"), read_archive)
    settings = TabSettings("Test", size=(400, 300))
    async with Tabs(browser_spec(load_settings()), scratch, settings, 1) as tabs:
        tabs.prepare = player.prepare
        async with tabs.take() as tab:

            async def text_of(page):
                frame = await player.show(tab, page["url"], re.sub(r"\D", "", page["ts"])[:14])
                return words((await until(lambda: tab.evaluate(TEXT, frame)))[0])

            yield text_of
