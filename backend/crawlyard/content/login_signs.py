"""Reads from a page's markup whether its reader is logged in, or is being asked to."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawlyard.content.action_marks import label_of, offers_logout
from crawlyard.content.html import parsed_pieces
from crawlyard.urls.login_words import is_login, is_login_url, mentions_login
from crawlyard.urls.parse import resolve
from crawlyard.urls.words import words_of

SHORT_WORDS = 80
"""A page with no more than this outside its links has little but the form or the notice."""
FIRST_WORDS, LAST_WORDS = 400, 100
_HEADLINE_WORDS = 12
_NOT_SHOWN = ["script", "style", "noscript", "template"]
_PLAIN_TEXT = re.compile(r"[A-Z][\w ]*")


@dataclass(slots=True)
class LoginSigns:
    """What one page shows of a login: a way out, a form, a notice, and its words."""

    has_logout: bool = False
    has_password: bool = False
    login_link: str | None = None
    says_login: bool = False
    """In its headline, or in the little text that it has."""
    is_short: bool = True
    passes_check: bool = False
    words: list[str] = field(default_factory=list)
    """From its start and its end, where sites name the account. Numbers are left out."""


def read_login_signs(
    data: bytes, url: str, content_type: str, check: str | None, *, in_pieces: bool = False
) -> LoginSigns:
    """Looks for the signs in a page. `check` is the workflow's `loggedInCheck`."""
    signs, shown, prose = LoginSigns(), list[str](), list[str]()
    for tree in parsed_pieces(data, content_type, in_pieces=in_pieces)[0]:
        signs.passes_check |= bool(check and _selects(tree, check))
        tree.strip_tags(_NOT_SHOWN)
        signs.has_logout |= offers_logout(tree, url)
        signs.has_password |= tree.css_first("input[type=password i]:not([hidden])") is not None
        signs.login_link = signs.login_link or _login_link(tree, url)
        headlines = (words_of(it.text()[:300]) for it in tree.css("title,h1")[:3])
        signs.says_login |= any(
            len(it) <= _HEADLINE_WORDS and mentions_login(it) for it in headlines
        )
        buttons = (it.attrs.get("value") or "" for it in tree.css("input[type=submit i]"))
        shown += [*_body_text(tree).split(), *buttons]
        tree.strip_tags(["a", "button", "select"])
        prose += _body_text(tree).split()[: SHORT_WORDS + 1]
    signs.is_short = len(prose) <= SHORT_WORDS
    signs.says_login |= signs.is_short and mentions_login(words_of(" ".join(prose)))
    if check:
        signs.passes_check |= " ".join(check.split()).casefold() in " ".join(shown).casefold()
    distinct = [it[:30] for it in dict.fromkeys(shown) if not any(map(str.isdigit, it))]
    signs.words = distinct[:FIRST_WORDS] + distinct[FIRST_WORDS:][-LAST_WORDS:]
    return signs


def _selects(tree: LexborHTMLParser, check: str) -> bool:
    if _PLAIN_TEXT.fullmatch(check):  # `Menu` is meant as text, though it would select <menu>.
        return False
    try:
        return tree.css_first(check) is not None
    except SelectolaxError:
        return False


def _login_link(tree: LexborHTMLParser, url: str) -> str | None:
    for node in tree.css("a[href],button"):
        target = resolve(url, node.attrs.get("href") or "") or url
        label = words_of(label_of(node))
        if is_login(label) or (not label and target != url and is_login_url(target)):
            return target
    return None


def _body_text(tree: LexborHTMLParser) -> str:
    return tree.body.text(separator=" ") if tree.body else ""
