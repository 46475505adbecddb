"""Reads what a page's markup says about its links: which of them do something when followed."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlyard.content.html import encoding_of_urls, parsed_pieces
from crawlyard.urls.login_words import is_logout
from crawlyard.urls.parse import resolve, without_fragment
from crawlyard.urls.tokens import is_secret_field, is_token_key, likely_token_in
from crawlyard.urls.verbs import logout_in
from crawlyard.urls.words import Address, Parameter, words_of

_READING_METHODS = ("", "get", "head")
_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-request-method")
_SENDING_ATTRIBUTES = tuple(
    f"{prefix}hx-{it}" for prefix in ("", "data-") for it in ("post", "put", "patch", "delete")
)


@dataclass(slots=True)
class Marks:
    """URLs are absolute, and each comes with its evidence."""

    tokens: set[str] = field(default_factory=set)
    confirmed: dict[str, str] = field(default_factory=dict)
    """Links that ask the reader first. To follow one is to answer yes."""
    suspect: dict[str, str] = field(default_factory=dict)
    """Links that count unless the site also links there plainly: `DELETE /posts/7` has the URL
    of the post itself."""
    plain: set[str] = field(default_factory=set)
    downloads: set[str] = field(default_factory=set)
    has_logout: bool = False


def read_marks(data: bytes, url: str, content_type: str, *, in_pieces: bool = False) -> Marks:
    trees, encoding = parsed_pieces(data, content_type, in_pieces=in_pieces)
    marks, base, encoding = Marks(plain={url}), url, encoding_of_urls(encoding)
    for tree in trees:
        if (node := tree.css_first("base[href]")) and base is url:
            base = resolve(url, node.attrs.get("href") or "", encoding) or url
        marks.tokens.update(_tokens(tree, url))
        for node in tree.css("a[href],area[href]"):
            target = without_fragment(resolve(base, node.attrs.get("href") or "", encoding) or url)
            if target != without_fragment(url):
                _note(marks, node, target)
        marks.has_logout = marks.has_logout or offers_logout(tree, base)
    return marks


def label_of(node: LexborNode) -> tuple[str, ...]:
    """What a reader, or a screen reader, is told that a link or a button does."""
    names = ("value", "aria-label", "title")
    said = [node.text(separator=" ").strip(), *map(node.attrs.get, names)]
    return words_of(next(filter(None, said), "")[:200])


def offers_logout(tree: LexborHTMLParser, base: str) -> bool:
    for node in tree.css("a,form[action],button,input[type=submit i]"):
        target = resolve(base, node.attrs.get("href") or node.attrs.get("action") or "#") or base
        if without_fragment(target) == without_fragment(base):
            if node.tag != "form" and is_logout(label_of(node)):
                return True
        elif _logs_out(node, target):
            return True
    return False


def _logs_out(node: LexborNode, target: str) -> bool:
    address = Address.of(target)
    if logout_in(address):
        return True
    return node.tag == "a" and is_logout(label := label_of(node)) and not _spells(address, label)


def _spells(address: Address, label: tuple[str, ...]) -> bool:
    """A link to the article "Logout" has that label too. The URL's own rule has judged it."""
    names = [it.name for it in address.segments]
    names += ["".join(words_of(it.value)) for it in address.parameters]
    return any("".join(label) in it for it in names)


def _tokens(tree: LexborHTMLParser, url: str) -> list[str]:
    found = []
    for node in tree.css("input[type=hidden i],meta[name][content]"):
        name = node.attrs.get("name") or node.attrs.get("id") or ""
        value = node.attrs.get("value" if node.tag == "input" else "content") or ""
        is_named = is_token_key(Parameter.of(name, value))
        # A value from the page's own address says which page it is.
        if (is_named or (node.tag == "input" and value not in url)) and len(value) <= 1000:
            found += [value] if is_secret_field(name, value) and "param" not in name else []
    return found


def _note(marks: Marks, node: LexborNode, target: str) -> None:
    attributes, label, address = node.attributes, label_of(node), Address.of(target)
    is_picture = any(it.attrs.get("src") == attributes["href"] for it in node.css("img"))
    if sends := _method_attribute(attributes):
        marks.suspect[target] = f"its link has `{sends}`"
    elif asks := _confirming_attribute(attributes):
        marks.confirmed[target] = f"its link asks for confirmation, with `{asks}`"
    elif _is_command(label) and not _spells(address, label):
        marks.suspect[target] = f"its link says `{' '.join(label)}`"
    elif "download" in attributes or label[:1] == ("download",) or is_picture:
        marks.downloads.add(target)
    elif evidence := likely_token_in(address):
        marks.suspect[target] = evidence  # So that no script fetches it ahead of the reader.
    elif label:
        marks.plain.add(target)


def _is_command(label: tuple[str, ...]) -> bool:
    return is_logout(label) or label in (("delete",), ("remove",))


def _method_attribute(attributes: dict[str, str | None]) -> str | None:
    for name in _METHOD_ATTRIBUTES:
        if (method := (attributes.get(name) or "").strip().lower()) not in _READING_METHODS:
            return f"{name}={method[:20]}"
    return next((it for it in _SENDING_ATTRIBUTES if it in attributes), None)


def _confirming_attribute(attributes: dict[str, str | None]) -> str | None:
    for name, value in attributes.items():
        is_handler = name.startswith("on") and "confirm" in (value or "").lower()
        if is_handler or "confirm" in name.split("-"):
            return name[:60]
    return None
