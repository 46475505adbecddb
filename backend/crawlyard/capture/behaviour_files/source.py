"""Reads an entry of `customBehaviors`, and names the ways in which it can be of no use."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qs, urlsplit

from crawlyard.urls.parse import parse_http_url, split_login, without_fragment

MAX_FILE_BYTES = 2**20
MAX_TOTAL_BYTES = 4 * 2**20
"""All of a crawl's files are sent to the browser with each page."""
MAX_FILES = 200


class Unusable(Exception):
    """A source gives no behaviour. The message is the cause, as the end of a sentence."""


class Unreachable(Unusable):
    """A source could not be downloaded."""


class NoSuchBranch(Unreachable):
    """A repository answers, but lacks the branch."""


class TooSlow(Unreachable):
    """A source was not downloaded in the time allowed."""


@dataclass(frozen=True)
class Source:
    """A file's URL, or a place in a git repository."""

    url: str
    is_git: bool = False
    branch: str = ""
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `URL` or `git+URL?branch=&path=`. A ValueError says what is wrong."""
        text = text.strip()
        url, login = split_login(without_fragment(parse_http_url(text.removeprefix("git+"))))
        if login:
            raise ValueError("it must not hold a password")
        if not text.startswith("git+"):
            return cls(url)
        # A `+` is a letter of a branch's name, such as `c++`, and not a space.
        query = parse_qs(urlsplit(url).query.replace("+", "%2B"))
        branch, path = (query.get(name, [""])[0] for name in ("branch", "path"))
        folders = (it for it in path.split("/") if it not in ("", "."))
        return cls(url.partition("?")[0].rstrip("/"), True, branch, "/".join(folders))
