"""Follows what a page is loading and has loaded, from the browser's own events."""

from collections.abc import Callable
from dataclasses import dataclass

from crawlyard.capture.browser.devtools import Message

MAX_LISTED = 10_000
# Their bodies may be left open for ever, so a head is all that is waited for.
_STREAMS = frozenset({"Media", "Fetch", "EventSource", "Ping", "Other", "Prefetch", "Preflight"})
_SHOWN = frozenset({"Document", "Stylesheet", "Image", "Font", "Script"})
_UNSEEN = frozenset({"Ping", "Prefetch", "CSPViolationReport"})


@dataclass(slots=True)
class Resource:
    """What the browser got for one URL."""

    status: int
    mime: str
    type: str


class Activity:
    """The requests of one page: those that are open, and what came of the others."""

    def __init__(self, is_awaited: Callable[[str], bool] = bool) -> None:
        self.resources: dict[str, Resource] = {}
        self.script_errors = 0
        self.stopped_scripts = 0
        self.events = 0
        self.open: dict[str, Message] = {}
        self.unneeded: set[str] = set()
        """URLs that no reader would miss: beacons, guesses, and what the page itself called off."""
        self.sockets: list[str] = []
        """Where the page has opened a WebSocket."""
        self._is_awaited = is_awaited

    def is_loading(self) -> bool:
        return any(self._is_awaited(it["request"]["url"]) for it in self.open.values())

    def parts_to_come(self) -> set[str]:
        """The open requests for what a page is made of, as against the data of its scripts."""
        return {it["request"]["url"] for it in self.open.values() if it.get("type") in _SHOWN}

    def note(self, method: str, event: Message) -> None:
        """Takes in one DevTools event."""
        request = event.get("requestId", "")
        if method == "Runtime.exceptionThrown":
            self.script_errors += 1
        elif method == "Network.webSocketCreated":
            self.sockets = [*self.sockets[:99], event["url"]]
        elif method == "Page.frameDetached":
            self.forget(event["frameId"])
        elif method == "Page.frameStoppedLoading":  # A document that calls stop() reports no end.
            for request, it in list(self.open.items()):
                if it.get("type") == "Document" and it.get("frameId") == event["frameId"]:
                    self._close(request)
        elif method == "Network.requestWillBeSent":
            self.events += 1
            if redirect := event.get("redirectResponse"):
                self.add(redirect["url"], redirect["status"], redirect["mimeType"], event["type"])
            if _is_unseen(event) and len(self.unneeded) < MAX_LISTED:
                self.unneeded.add(event["request"]["url"])
            else:
                self.unneeded.discard(event["request"]["url"])
            # A worker's script has no loader, and its end is told only to the worker.
            if event["loaderId"] and event["request"]["url"].startswith("http"):
                self.open[request] = event
        elif method == "Network.responseReceived":
            response = event["response"]
            self.add(response["url"], response["status"], response["mimeType"], event["type"])
            if event["type"] in _STREAMS:
                self._close(request)
        elif method in ("Network.loadingFinished", "Network.loadingFailed"):
            if event.get("canceled") and event["type"] != "Media" and request in self.open:
                # The browser also cancels a script or a stylesheet when it sees an error status.
                url = self.open[request]["request"]["url"]
                if url not in self.resources and len(self.unneeded) < MAX_LISTED:
                    self.unneeded.add(url)
            self._close(request)

    def add(self, url: str, status: int, mime: str, kind: str) -> None:
        if url.startswith("http") and len(self.resources) < MAX_LISTED:
            self.resources[url] = Resource(status, mime, kind.lower())

    def forget(self, frame: str, keep_loader: str | None = None) -> None:
        """Drops a frame's open requests, whose end a document that has gone may not report."""
        self.open = {
            request: it
            for request, it in self.open.items()
            if it.get("frameId") != frame or it["loaderId"] == keep_loader
        }

    def _close(self, request: str) -> None:
        self.events += self.open.pop(request, None) is not None


def _is_unseen(sent: Message) -> bool:
    kind, url = sent.get("type"), sent["request"]["url"]
    return kind in _UNSEEN or (kind == "Other" and url.endswith("/favicon.ico"))
