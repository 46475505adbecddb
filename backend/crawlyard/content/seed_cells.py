"""Tells a URL from the other things that people put into a list of seeds."""

import re

from crawlyard.urls.parse import parse_http_url
from crawlyard.urls.suffixes import is_top_level_domain

SCHEME = re.compile(r"https?:", re.I)
_BYTE = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_BARE_HOST = re.compile(
    r"(?P<slashes>//)?(?:(?P<name>(?:[\w-]+\.)+[^\W\d_][\w-]+)"
    rf"|{_BYTE}(?:\.{_BYTE}){{3}}|localhost)(?P<port>:\d+)?(?P<path>[/?#]\S*)?",
    re.I,
)
_PRIVATE_ENDINGS = frozenset(
    {"test", "example", "localhost", "local", "internal", "lan", "home", "corp", "intranet"}
)
_NEVER_SURNAMES = frozenset({"com", "org", "net", "edu", "gov", "info", "test"})
_ALSO_FILE_TYPES = frozenset({"zip", "mov", "md", "py", "sh"})
_ADVICE = "if it is a site, put https:// before it"
_COMMENT = re.compile(r"#$|#+(?:\s|https?:|www\.)", re.I)
_SHEET_ERROR = re.compile(r"#(?:N/A|\S+[!?])")
_PADDING = " \t\r\n\u00a0\u200b\ufeff\x1a"
_WRAPPERS = ('""', "''", "<>", "\u201c\u201d", "\u2018\u2019")


def clean(cell: str) -> str:
    """Takes off the padding and the quotes that editors and spreadsheets put around a value."""
    cell = cell.strip(_PADDING)
    if cell.startswith('="'):  # How a spreadsheet is told to keep text as it is.
        cell = cell[1:]
    if len(cell) > 1 and cell[0] + cell[-1] in _WRAPPERS:
        cell = cell[1:-1].strip(_PADDING)
    elif cell.count('"') == 1:  # One end of a cell that has several lines.
        cell = cell.strip('"')
    return cell.removeprefix("'")


def is_comment(text: str) -> bool:
    """Whether a line is meant as a comment. A spreadsheet's `#N/A` in any language is not."""
    return text.startswith("#") and _COMMENT.match(text) is not None


def looks_like_url(cell: str) -> bool:
    if SCHEME.match(cell):
        return True
    bare = _BARE_HOST.fullmatch(cell)
    return bare is not None and not _doubt_about(bare)


def as_url(text: str) -> tuple[str, bool]:
    """Makes a URL of a cell, and says whether that took a guess.

    A ValueError says why it cannot.
    """
    if "\ufffd" in text:
        raise ValueError("it has characters that could not be decoded; save the file as UTF-8")
    if SCHEME.match(text):
        return parse_http_url(text), " " in text or "://" not in text[:8]
    if bare := _BARE_HOST.fullmatch(text):
        if doubt := _doubt_about(bare):
            raise ValueError(f"{doubt}; {_ADVICE}")
        scheme = "https" if bare["port"] in (None, ":443", ":8443") else "http"
        return parse_http_url(f"{scheme}://{text.removeprefix('//')}"), True
    if _SHEET_ERROR.fullmatch(text):
        raise ValueError("not a URL, but a spreadsheet's error")
    if text.startswith("#"):
        raise ValueError("not a URL; a comment has a space after its #")
    raise ValueError("not a URL")


def _doubt_about(bare: re.Match[str]) -> str | None:
    """Says why words with dots between them may be something other than a host name."""
    name = bare["name"]
    if not name or bare["slashes"] or name[:4].lower() == "www.":
        return None
    *labels, written = name.split(".")
    ending = written.lower()
    if ending not in _PRIVATE_ENDINGS and not is_top_level_domain(ending):
        return f"not a URL: no domain ends in .{written}"
    if bare["port"] or bare["path"] or ending in _NEVER_SURNAMES:
        return None
    if "_" in labels[-1] or (ending in _ALSO_FILE_TYPES and len(labels) == 1):
        return "it may be the name of a file"
    is_initial = len(labels[-1]) == 1 and labels[-1].isupper()
    if is_initial or (written.istitle() and len(labels) == 1):
        return "it may be a name or an abbreviation"
    return None
