"""Reads the JavaScript that runs in the browser: Crawlyard's own, and that from npm."""

from functools import cache
from importlib.resources import files

from crawlyard.capture.browser.devtools import CannotStart


@cache
def own_script(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


@cache
def vendored_script(path: str) -> str:
    """A file that the build has taken from npm, such as `replaywebpage/sw.js`."""
    try:
        return (files("crawlyard") / "vendored" / path).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise CannotStart(f"{path} is missing from this installation") from None
