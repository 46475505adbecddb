"""Splits a URL into the words that it is made of, however its application spells them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, unquote_plus, urlsplit

MAX_TEXT, MAX_SEGMENTS, MAX_PARAMETERS = 600, 16, 40
"""No application's commands need more, and a page must not be able to make its links costly."""
_CAMEL = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_EXTENSION = re.compile(r"(.+)\.([A-Za-z][A-Za-z0-9]{0,5}|7z)")
_ID = re.compile(r"[\d,]+|[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}|(?=.*\d)[^\W_]{6,}")
_YEAR = re.compile(r"(19|20)\d\d")


def words_of(text: str) -> tuple[str, ...]:
    """Splits a name into words: `deletePost`, `delete_post` and `Delete post` give the same two."""
    return _words_of(text[:MAX_TEXT])


@lru_cache(maxsize=4096)
def _words_of(text: str) -> tuple[str, ...]:
    plain = text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return tuple(_WORD.findall(_CAMEL.sub(" ", plain).casefold()))


def vocabulary(text: str) -> frozenset[str]:
    """A set of words from a text in which each entry is a word, or a phrase with hyphens."""
    return frozenset("".join(words_of(entry)) for entry in text.split())


SCRIPTS = vocabulary("php php3 php5 asp aspx ashx jsp jspa do action cgi pl py cfm view")
PAGES = vocabulary("html htm xhtml shtml")
FILES = vocabulary(
    """
    pdf doc docx xls xlsx ppt pptx odt ods odp rtf txt md csv tsv epub ics eml zip gz tgz tar bz2
    xz 7z rar iso dmg exe msi deb rpm apk bin jar png jpg jpeg gif webp avif svg ico bmp tif tiff
    mp3 mp4 m4a m4v m4s ts m3u8 mpd webm ogg opus wav flac mov avi mkv vtt css js mjs map wasm
    woff woff2 ttf otf eot
    """
)
_EXTENSIONS = SCRIPTS | PAGES | FILES | {"json", "xml"}
_COMMAND_KEYS = vocabulary(
    """
    action act do op operation cmd command task func function fn method mode verb a sa ajax
    acción ação azione aktion actie akcja
    """
)
_ROUTE_KEYS = vocabulary("r route path page p view go module controller c section option title")


@dataclass(frozen=True, slots=True)
class PathSegment:
    """One part of a path, between slashes."""

    text: str
    """Without its extension."""
    extension: str
    words: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "PathSegment":
        found = _EXTENSION.fullmatch(text)
        if found and found[2].lower() in _EXTENSIONS:
            return cls(found[1], found[2].lower(), words_of(found[1]))
        return cls(text, "", words_of(text))

    @property
    def name(self) -> str:
        return "".join(self.words)

    @property
    def is_id(self) -> bool:
        return _ID.fullmatch(self.text) is not None

    @property
    def is_year(self) -> bool:
        return _YEAR.fullmatch(self.text) is not None


@dataclass(frozen=True, slots=True)
class Parameter:
    """One key of a query or a form, with its value."""

    key: str
    value: str
    key_words: tuple[str, ...]

    @classmethod
    def of(cls, key: str, value: str) -> "Parameter":
        return cls(key, value, words_of(key))

    @property
    def name(self) -> str:
        return "".join(self.key_words)

    def commands(self) -> list[PathSegment]:
        """Its value, if the key is one that says what to do: `action`, `@action`, `bulk_op`."""
        named = [word for word in self.key_words if not word.isdigit()]
        is_command = named and (named[-1] in _COMMAND_KEYS or named[-1].endswith("action"))
        return [PathSegment(self.value, "", words_of(self.value))] if is_command else []

    @property
    def is_route(self) -> bool:
        """Whether its value stands for a path, in an application that has only one script."""
        return self.name in _ROUTE_KEYS or (self.name == "q" and "/" in self.value)


@dataclass(frozen=True, slots=True)
class UrlWords:
    """A URL taken apart into path segments and parameters, each with its words."""

    segments: list[PathSegment]
    parameters: list[Parameter]

    @classmethod
    @lru_cache(maxsize=16)  # Several rules look at one URL in a row.
    def of(cls, url: str) -> "UrlWords":
        parts = urlsplit(url)
        path, _, in_path = parts.path.partition(";")
        # A single-page application routes by what follows `#/`.
        route, _, in_route = parts.fragment.partition("?")
        if route.startswith(("/", "!/")):
            path, in_path = f"{path}/{route.lstrip('!')}", f"{in_path}&{in_route}"
        return cls(segments_of(unquote(path)), parameters_of(f"{in_path}&{parts.query}"))

    @property
    def is_file(self) -> bool:
        return bool(self.segments) and self.segments[-1].extension in FILES

    def routes(self) -> list[list[PathSegment]]:
        """Its path, and each path that its query holds."""
        script = PathSegment("index", "php", ("index",))
        held = [it for it in self.parameters if it.is_route]
        return [self.segments, *([script, *segments_of(it.value)] for it in held[:3])]


def segments_of(path: str) -> list[PathSegment]:
    """Splits a path. A colon divides too, as in `Special:UserLogout` and `/items/7:delete`."""
    return [
        PathSegment.of(it) for it in list(filter(None, re.split("[/:!]", path)))[-MAX_SEGMENTS:]
    ]


def parameters_of(query: str) -> list[Parameter]:
    pairs = [pair.partition("=") for pair in re.split("[&;]", query) if pair][:MAX_PARAMETERS]
    return [_parameter(unquote_plus(key), unquote_plus(value)) for key, _, value in pairs]


def _parameter(key: str, value: str) -> Parameter:
    """Makes a parameter of a query's pair. `index.php?/posts/7/delete` has a route and no key."""
    return Parameter.of("route", key) if "/" in key and not value else Parameter.of(key, value)
