"""Replays archives for QA, with ReplayWeb.page in a tab that can reach them and nothing else."""

import base64
import re
from collections.abc import Awaitable, Callable, Mapping
from urllib.parse import parse_qsl

import orjson

from crawlyard.capture.browser.activity import Activity, Resource
from crawlyard.capture.browser.devtools import BrowserFailed, Message
from crawlyard.capture.browser.nonces import asks_the_same
from crawlyard.capture.browser.proxy import BrowserReply, BrowserRequest
from crawlyard.capture.browser.replay_worker import replay_worker
from crawlyard.capture.browser.scripts import own_script
from crawlyard.capture.browser.tab import Tab

ORIGIN = "http://localhost"

_PAGE = b"""<!doctype html><body style="margin:0">
<iframe name="___wb_replay_top_frame"
 style="border:0;display:block;width:100vw;height:100vh"></iframe>
"""
_REPLAYED = re.compile(rf"{ORIGIN}/w/qa/(?::\w+/)?\d*(?:\w\w_|esm_|wkr\w_|wkr_)?/(http.*)")

ReadArchive = Callable[[str, BrowserRequest], Awaitable[BrowserReply]]


def live_url(replayed: str) -> str | None:
    """The URL on the site that a URL in the player stands for."""
    return match[1] if (match := _REPLAYED.match(replayed)) else None


def _header(response: Message, wanted: str) -> str:
    return str({name.lower(): it for name, it in response["headers"].items()}.get(wanted, ""))


def is_not_found(response: Message) -> bool:
    """Whether the archive lacks a response, as opposed to having the site's own error.

    The player gives only what it has found a policy that names the archive.
    """
    return response["status"] == 404 and "qa/" not in _header(response, "content-security-policy")


def stand_in(response: Message) -> dict[str, str]:
    """The URLs that the player was `asked` for and has `found`, if they differ."""
    return dict(parse_qsl(_header(response, "x-stand-in")))


def is_wrong_answer(response: Message) -> bool:
    """Whether the player has answered with the capture of a request for something else."""
    urls = stand_in(response)
    shows_nothing = response["status"] == 204 or response["mimeType"] == "image/gif"
    return bool(urls) and not shows_nothing and not asks_the_same(urls["asked"], urls["found"])


class Player:
    """Serves ReplayWeb.page and the archives to a tab, and shows archived pages in it."""

    def __init__(
        self, archives: Mapping[str, str], labels: Mapping[str, str], read_archive: ReadArchive
    ) -> None:
        """Takes the SHA-256 and the label of each WACZ by its id, and a way to read them."""
        self._labels = labels
        self._archives = archives
        self._read_archive = read_archive
        self._worker = replay_worker("stand_ins.js")

    async def prepare(self, tab: Tab) -> None:
        tab.proxy.handler = self._answer
        await tab.send("Page.addScriptToEvaluateOnNewDocument", source=own_script("player.js"))
        await tab.go(f"{ORIGIN}/")
        source = "all.json" if len(self._archives) > 1 else f"{next(iter(self._archives))}.wacz"
        if not await tab.evaluate(f"__player.open('{source}')"):
            raise BrowserFailed("ReplayWeb.page could not open the archive")

    async def show(self, tab: Tab, url: str, timestamp: str) -> str:
        """Opens an archived page, and returns the frame that it is in."""
        tree = (await tab.send("Page.getFrameTree"))["frameTree"]
        frame = str(tree["childFrames"][0]["frame"]["id"])
        await tab.go("about:blank", frame)
        tab.activity = Activity()
        await tab.go(f"{ORIGIN}/w/qa/{timestamp}mp_/{url}", frame)
        return frame

    async def read(self, tab: Tab, url: str, timestamp: str) -> tuple[int, str, bytes]:
        """Reads a record as it was archived: its status, type and content."""
        address = orjson.dumps(f"/w/qa/{timestamp}id_/{url}").decode()
        status, content_type, content = await tab.evaluate(f"__player.read({address})") or (
            404,
            "",
            "",
        )
        return status, content_type, base64.b64decode(content)

    @staticmethod
    def resources(activity: Activity) -> dict[str, Resource]:
        """What a replayed page loaded, by the URLs that it had on the live site."""
        return {live: it for url, it in activity.resources.items() if (live := live_url(url))}

    async def _answer(self, incoming: BrowserRequest) -> BrowserReply:
        name = incoming.url.removeprefix(f"{ORIGIN}/").partition("?")[0]
        if name == "":
            return BrowserReply.of(_PAGE, b"text/html")
        if name == "sw.js":
            return BrowserReply.of(self._worker, b"text/javascript")
        if name == "all.json":
            listed = [
                {
                    "name": f"{it}.wacz",
                    "path": f"{ORIGIN}/{it}.wacz",
                    "hash": digest,
                    "crawlId": self._labels.get(it, "qa"),
                }
                for it, digest in self._archives.items()
            ]
            return BrowserReply.of(orjson.dumps({"resources": listed}), b"application/json")
        if (archive := name.removesuffix(".wacz")) in self._archives:
            return await self._read_archive(archive, incoming)
        return BrowserReply(404)
