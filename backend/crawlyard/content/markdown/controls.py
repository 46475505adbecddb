"""Reads a parsed page's buttons and tabs: what they say, and what they open."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

_POINTERS = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_NO_WORDS = ("style", "script", "title")
_APART = ("div", "p", "br", "span", "small")


class Targets:
    """Finds the elements that controls name."""

    def __init__(self, root: LexborNode) -> None:
        self._root = root
        self._asked: Counter[str] = Counter()

    def of(self, control: LexborNode) -> LexborNode | None:
        """Where copies of a component share an id, the nth control gets the nth element."""
        item = control.parent if control.parent and control.parent.tag == "li" else control
        given = (it.attrs.get(name) for it in (control, item) for name in _POINTERS)
        names = [it.removeprefix("#") for it in given if it] + [f" {control.id}"]
        if (name := next((it for it in names if it in self._named), None)) is None:
            return None
        self._asked[name] += 1
        return self._named[name][(self._asked[name] - 1) % len(self._named[name])]

    @cached_property
    def _named(self) -> dict[str, list[LexborNode]]:
        """By their id, or after a space by the id of their label."""
        named = defaultdict(list)
        for node in self._root.css("[id]"):
            named[node.id or " "].append(node)
        for node in self._root.css("[aria-labelledby]"):
            named[f" {node.attrs.get('aria-labelledby')}"].append(node)
        return named


def select(root: LexborNode, source: bytes, selectors: dict[bytes, str]) -> list[LexborNode]:
    """Each selector costs a walk of the page, so it is tried only if the markup has its word."""
    wanted = ",".join(it for word, it in selectors.items() if word in source)
    return list({it.mem_id: it for it in root.css(wanted)}.values()) if wanted else []


def following(node: LexborNode | None) -> Iterator[LexborNode]:
    """The later siblings that have words."""
    while node is not None and (node := node.next) is not None:
        if node.is_element_node and node.tag not in _NO_WORDS and node.text(strip=True):
            yield node


def label_of(control: LexborNode, is_wanted: Callable[[LexborNode], bool] = bool) -> str:
    words = []
    for node in control.traverse(include_text=True):
        if (
            node.is_text_node
            and node.parent
            and node.parent.tag not in _NO_WORDS
            and is_wanted(node)
        ):
            words.append(node.text_content or "")
        elif node.tag in _APART:
            words.append(" ")
    return " ".join("".join(words).split())
