"""Reads what a page's markup says about its links: which of them do something when followed."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import unquote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlyard.content.html import encoding_of_urls, parsed_pieces
from crawlyard.urls.commands import command_in, is_title
from crawlyard.urls.login_words import is_logout
from crawlyard.urls.parse import MAX_URL_LENGTH, resolve, without_fragment
from crawlyard.urls.tokens import is_secret_field, is_token_key, likely_token_in
from crawlyard.urls.verbs import FORCE, NAMES_VIEWS, Force
from crawlyard.urls.words import Parameter, UrlWords, words_of

_READING_METHODS = ("", "get", "head")
_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-request-method")
_SENDING_ATTRIBUTES = tuple(
    f"{prefix}hx-{it}" for prefix in ("", "data-") for it in ("post", "put", "patch", "delete")
)
_CONFIRMS = re.compile(r"confirm\w*\s*\(", re.I)
_HEADLINES = ":is(h1,h2,h3) a[href],a[href]:has(>h1,>h2,>h3,>code),code>a[href]"
_POINTING = frozenset({"this", "all", "to", "as", "from", "selected"})
"""After a verb, these make a label a command: "Delete this post", "Move to trash"."""
_LEADS_BACK = frozenset({"cancel", "close", "done", "reset", "clear", "add"})
"""Labels of links that leave a form or a filter, or open one."""
_NUMBER = re.compile(r"\d+")


@dataclass(slots=True)
class LinkMarks:
    """What one page says about its links.

    URLs are absolute, and those in a dict come with evidence.
    """

    tokens: set[str] = field(default_factory=set)
    confirmed: dict[str, str] = field(default_factory=dict)
    """Links that ask the reader first. To follow one is to answer yes."""
    suspect: dict[str, str] = field(default_factory=dict)
    """Links that count unless the site also links there plainly: `DELETE /posts/7` has the URL
    of the post itself."""
    plain: set[str] = field(default_factory=set)
    downloads: set[str] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)
    """Links with a verb in their path, which the page shows as a headline or as a name."""


def read_marks(data: bytes, url: str, content_type: str, *, in_pieces: bool = False) -> LinkMarks:
    """Finds a page's anti-forgery tokens, and sorts its links by whether they do something."""
    trees, encoding = parsed_pieces(data, content_type, in_pieces=in_pieces)
    marks, base, encoding = LinkMarks(plain={url}), url, encoding_of_urls(encoding)
    labelled: dict[str, str] = {}

    def target_of(node: LexborNode) -> str:
        target = resolve(base, node.attrs.get("href") or "", encoding) or url
        return without_fragment(target)[:MAX_URL_LENGTH]

    for tree in trees:
        if (node := tree.css_first("base[href]")) and base is url:
            base = resolve(url, node.attrs.get("href") or "", encoding) or url
        marks.tokens.update(_tokens(tree, url))
        headlines = set(map(target_of, tree.css(_HEADLINES)))
        for node in tree.css("a[href],area[href]"):
            if (target := target_of(node)) != without_fragment(url):
                _note(marks, labelled, node, target, target in headlines)
    # In a list of links that differ only by their numbers, "Delete" is one more title.
    lists = {_NUMBER.sub("", it) for it in marks.plain if it != url} if labelled else ()
    marks.suspect |= {it: why for it, why in labelled.items() if _NUMBER.sub("", it) not in lists}
    return marks


def label_of(node: LexborNode) -> str:
    """What a reader, or a screen reader, is told that a link or a button does."""
    said = node.text(separator=" ").strip()
    return (said or next(filter(None, map(node.attrs.get, ("value", "aria-label", "title"))), ""))[
        :200
    ]


def offers_logout(tree: LexborHTMLParser, base: str) -> bool:
    """Whether the page has a link, form or button that logs its reader out."""
    for node in tree.css("a,form[action],button,input[type=submit i]"):
        target = resolve(base, node.attrs.get("href") or node.attrs.get("action") or "#") or base
        label = "" if node.tag == "form" else label_of(node)
        if without_fragment(target) == without_fragment(base):
            if is_logout(words_of(label)):
                return True
        elif _logs_out(target[:MAX_URL_LENGTH], label):
            return True
    return False


def _logs_out(target: str, label: str) -> bool:
    command = command_in(target)
    return bool(command and command.logs_out) or (
        is_logout(words_of(label)) and _label_commands(target, label)
    )


def _tokens(tree: LexborHTMLParser, url: str) -> list[str]:
    """The values of hidden fields and <meta> tags that look like anti-forgery tokens."""
    found = []
    for node in tree.css("input[type=hidden i],meta[name][content]"):
        name = node.attrs.get("name") or node.attrs.get("id") or ""
        value = node.attrs.get("value" if node.tag == "input" else "content") or ""
        is_named = is_token_key(Parameter.of(name, value))
        # A value from the page's own address says which page it is.
        if (is_named or (node.tag == "input" and value not in url)) and len(value) <= 1000:
            found += [value] if is_secret_field(name, value) and "param" not in name else []
    return found


def _note(
    marks: LinkMarks, labelled: dict[str, str], node: LexborNode, target: str, is_headline: bool
) -> None:
    """Files one link in `marks`, or in `labelled` if only its label speaks against it."""
    attributes, label = node.attributes, label_of(node)
    if len(attributes) > 1 and (sends := _method_attribute(attributes)):
        marks.suspect[target] = f"its link has `{sends}`"
    elif len(attributes) > 1 and (asks := _confirming_attribute(attributes)):
        marks.confirmed[target] = f"its link asks for confirmation, with `{asks}`"
    elif "download" in attributes or label.lower().startswith("download"):
        marks.downloads.add(target)
    elif "?" in target and (evidence := _likely_token(target)):
        if any(it.attrs.get("src") == attributes["href"] for it in node.css("img")):
            marks.downloads.add(target)
        else:
            marks.suspect[target] = evidence  # So that no script fetches it ahead of the reader.
    elif _is_title(target, label, is_headline, attributes.get("rel") or ""):
        marks.titles.add(target)
        marks.plain.add(target)
    elif _label_commands(target, label):
        labelled[target] = f"its link says `{' '.join(words_of(label))}`"
    elif label:
        marks.plain.add(target)


@lru_cache(maxsize=2048)
def _likely_token(target: str) -> str | None:
    return likely_token_in(UrlWords.of(target))


def _is_title(target: str, label: str, is_headline: bool, rel: str) -> bool:
    """Whether the link is shown as a headline, or as the name of a file or a repository."""
    last = unquote_plus(target).rstrip("/").rpartition("/")[2]
    is_name = label == last and any(it in label for it in "-_.")
    # Pages for an account put their way out in a heading too.
    is_shown_so = (is_headline or is_name) and not _logs_out(target, label)
    return is_shown_so or "bookmark" in rel.split()


def _label_commands(target: str, label: str) -> bool:
    """Whether the link's label is a command, such as "Delete", and not a title."""
    words = words_of(label)
    is_way_out = is_logout(words)
    if not is_way_out and not (0 < len(words) <= 4 and words[0] in FORCE):
        return False
    if words[-1].isdigit():  # "Trash (3)" counts what a view holds.
        return False
    address = UrlWords.of(target)
    spelt = [it.text for route in address.routes() for it in route]
    spelt += [it.value for it in address.parameters]
    if label in (it.replace("_", " ") for it in spelt if not it.islower()) or is_title(
        address, words
    ):
        return False  # The label is the title of the page, as on a wiki.
    if is_way_out:
        return True
    is_spelt = any(words_of(it) == words[:1] for it in spelt)
    has_object = bool(address.parameters) or any(it.is_id for it in address.segments)
    if words[0] in NAMES_VIEWS | _LEADS_BACK:
        return (
            has_object and words[0] in ("move", "mark", "add") and words[1:2] in (("to",), ("as",))
        )
    if is_spelt and not any(it.value == label for it in address.parameters):
        return has_object or FORCE[words[0]] is Force.DESTROYS
    return has_object and not is_spelt and (len(words) == 1 or words[1] in _POINTING)


def _method_attribute(attributes: dict[str, str | None]) -> str | None:
    for name in _METHOD_ATTRIBUTES:
        if (method := (attributes.get(name) or "").strip().lower()) not in _READING_METHODS:
            return f"{name}={method[:20]}"
    return next((it for it in _SENDING_ATTRIBUTES if it in attributes), None)


def _confirming_attribute(attributes: dict[str, str | None]) -> str | None:
    for name, value in attributes.items():
        is_handler = name.startswith("on") and _CONFIRMS.search(value or "")
        if is_handler or ("confirm" in name.split("-") and value != "false"):
            return name[:60]
    return None
