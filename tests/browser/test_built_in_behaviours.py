"""The built-in classes match only their sites' real addresses, so a tab is shown made-up pages."""

from time import monotonic
from types import SimpleNamespace

from crawlyard.capture.behaviour_files.load import BehaviourFile
from crawlyard.capture.browser.behaviour_log import BehaviourLog
from crawlyard.capture.browser.program import browser_spec
from crawlyard.capture.browser.proxy import BrowserReply
from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.browser.tab import TabSettings
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.redaction.redactor import Redactor
from crawlyard.protocol.config import CrawlConfig
from crawlyard.settings import Settings

CHANNEL = b"""<main><section class="tgme_channel_history js-message_history">
  <div><div data-post="news/7">Hello</div></div></section></main>"""
REPLACEMENT = """class { static id = "Telegram"; static isMatch() { return true }
  async *run() { yield "Mine" } }"""


async def test_a_built_in_runs_on_its_site_only_and_can_be_replaced(tmp_path):
    async def answer(_request):
        return BrowserReply.of(CHANNEL, b"text/html")

    async def visit(url, *scripts):
        lines, files = [], [BehaviourFile("mine.js", "", 0, it) for it in scripts]
        log = BehaviourLog(lines.append, Redactor())
        shared = SiteBehaviours(CrawlConfig(), files, log, None, with_built_ins=True)
        own = await shared.prepare(tab, None, SimpleNamespace(record=SimpleNamespace(url=url)))
        await tab.go(url)
        await tab.settle(60, bool, bool, load_only=True)
        if own is None:
            return await tab.evaluate("Object.getOwnPropertyNames(self)")
        await own.await_load(bool)
        assert await own.run(monotonic() + 60, bool)
        return [(it.context, it.message) for it in lines if it.context != "behavior"]

    async with (
        Tabs(browser_spec(Settings()), tmp_path, TabSettings("Test"), 1) as tabs,
        tabs.take() as tab,
    ):
        tab.proxy.handler = answer
        untouched = await visit("https://a.test/1")
        built_in = [("behaviorScript", "Loading Message: news/7")]
        assert await visit("https://t.me/s/news") == built_in
        assert await visit("https://t.me/s/news?2", REPLACEMENT.replace("Tele", "")) == built_in
        replaced = [("behaviorScriptCustom", "Mine")]
        assert await visit("https://t.me/s/news?3", REPLACEMENT) == replaced
        assert set(await visit("https://a.test/2")) == set(untouched)
