"""Opens a URL in Chromium by itself, or with Crawlyard's fetcher, and gives the page's text."""

import math
import os
import shutil
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from playwright.async_api import Error, async_playwright

from crawlyard.capture.failures import FetchFailed
from crawlyard.capture.fetcher import Fetcher, FetchSettings, Request
from crawlyard.capture.navigator import Navigator, NoRecorder
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.routes import Routes
from crawlyard.capture.sessions import Sessions
from crawlyard.content.html import read_html
from crawlyard.egress.connector import EgressPolicy
from crawlyard.protocol.messages import Grant
from tests.support.full_browsers import trust

SECONDS = 30
FLAGS = (
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.test. 127.0.0.1, MAP * ~NOTFOUND, "
    "EXCLUDE 127.0.0.1, EXCLUDE *.localhost, EXCLUDE *.localhost.",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-site-isolation-trials",  # Or each case would cost a new process.
)
SHOWS = "text => document.body?.innerText.trim().split(/\\s+/).join(' ') === text"


@dataclass
class Seen:
    text: str | None = None
    refusal: str = ""


def words(text):
    return " ".join(text.split())


@asynccontextmanager
async def chromium(authority, home):
    """A Chromium that trusts the authority, and checks certificates as it always does."""
    trust(authority, home / ".pki/nssdb")
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=program, args=FLAGS, env={**os.environ, "HOME": str(home)}
        )
        context = await browser.new_context()
        context.set_default_timeout(SECONDS * 1000)
        yield context
        await browser.close()


async def seen_in_chromium(browser, url, case):
    tab = browser.pages[0] if browser.pages else await browser.new_page()
    moves_on = case.needs_browser or case.needs_crawl
    try:
        await tab.goto(url, wait_until="commit" if moves_on else "load")
    except Error as error:
        await tab.close()  # Or its error page could interrupt the next case.
        return Seen(refusal=error.message)
    if moves_on:
        with suppress(Error):
            await tab.wait_for_function(SHOWS, arg=case.text)
    return Seen(words(await tab.evaluate("document.body?.innerText ?? ''")))


def policy_for(authority, **changes):
    return EgressPolicy(
        allow_private=["127.0.0.1/32"],
        host_aliases={"a.test": "127.0.0.1", "b.test": "127.0.0.1", "*": "127.0.0.2"},
        extra_certificates=authority.cert_pem.bytes().decode(),
        **changes,
    )


@asynccontextmanager
async def fetcher(policy, scratch, proxies=()):
    async with Routes(policy, proxies) as routes:
        politeness = Politeness(lambda: None, Grant(8, 0, math.inf))
        yield Fetcher(
            routes, Sessions(), politeness, FetchSettings(scratch, SECONDS, 2**26, "Test")
        )


async def seen_by_fetcher(fetching, url):
    try:
        async with Navigator(fetching, NoRecorder()).open(Request(url), 1, []) as response:
            document = read_html(response.content(2**24), response.url, response.content_type)
            return Seen(words(document.text), response.cut_short or "")
    except FetchFailed as failure:
        return Seen(refusal=failure.reason)
