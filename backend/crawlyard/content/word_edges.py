"""Tells where inline markup parts two words. Markdown and the text for search both follow it."""

import re

from selectolax.lexbor import LexborNode

_ORDINAL = re.compile(r"st|nd|rd|th|er?|re|ème|TM|[ºªoa]")
_CENTS = re.compile(r"[.,]\d\d")
_FIELD = rb"span|strong|b|time|small|em|del|ins|s|label|data|[a-z][a-z0-9]*+-[a-z0-9-]++"
_TOUCHING = re.compile(
    rb"</(?<=[\w%%):!?$\x80-\xff]</)(?:[\w-]++></)*+(?:%b)><(%b)\b[^<>]*+>(?:<[a-z][^<>]*+>)*+"
    rb"[\w$&\x80-\xff]" % (_FIELD, _FIELD)
)
_RUNNING_TEXT = frozenset({"p", "dt", "h1", "h2", "h3", "h4", "h5", "h6"})
_ENDS = "%):!?$€£¥₽"
_STARTS = "$€£¥"


def part_words(root: LexborNode, source: bytes) -> None:
    """Puts a space between elements that touch, where only a stylesheet would part them."""
    if not (tags := {it.decode() for it in _TOUCHING.findall(source)}):
        return
    rows: dict[int, bool] = {}
    for node in root.css(f":is({','.join(tags)}):not(:first-child,pre *,code *,dt *)"):
        before, parent = node.prev, node.parent
        if before is None or parent is None or not before.is_element_node:
            continue
        left, right = before.text()[-20:], node.text()[:2]
        if not (left and right) or not (left[-1].isalnum() or left[-1] in _ENDS):
            continue
        if parent.mem_id not in rows:
            rows[parent.mem_id] = _is_a_row_of_fields(parent)
        if _follows_a_figure(left, right) or (
            rows[parent.mem_id] and _are_two_fields(before, node, left, right)
        ):
            node.insert_before(" ")


def stands_apart(tag: str, before: str, text: str) -> bool:
    """Whether a <sup> or <sub> after the character `before` would be misread on the line."""
    if not any(map(str.isalnum, text)) or text.startswith("[") or _CENTS.fullmatch(text):
        return False
    if tag == "sub":  # As in CO2.
        return not (text.isdecimal() and not before.isdecimal()) and not before.isspace()
    return not (before.isdecimal() and _ORDINAL.fullmatch(text) and text not in "eoa")


def _is_a_row_of_fields(parent: LexborNode) -> bool:
    """In a sentence, markup may well stop inside a word."""
    return parent.tag not in _RUNNING_TEXT and not parent.text(deep=False, strip=True)


def _follows_a_figure(left: str, right: str) -> bool:
    """As "In stock" or a second price does, which no sentence would run on into."""
    is_price = right[0] in _STARTS and right[1:].isdecimal()
    is_word = right.istitle() and right.isalpha() and len(right) > 1
    return is_price or (is_word and not left[-1].isalpha() and left.strip() not in _STARTS)


def _are_two_fields(before: LexborNode, node: LexborNode, left: str, right: str) -> bool:
    if not right[0].isalnum() or left.strip() in _STARTS:
        return False
    if len(left) == 1 and left.isalpha():  # A large first letter, or letters that move.
        return False
    if left[-1].islower() and right[0].isupper():
        return True
    classes = before.attrs.get("class"), node.attrs.get("class")
    are_named = all(classes) and classes[0] != classes[1]
    return are_named or node.tag == "time" or "-" in (node.tag or "") or before.tag == "label"
