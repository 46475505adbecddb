"""Puts a parsed page's parts where a browser shows them, which is not always where they stand."""

import re
from collections import defaultdict
from html import escape

from selectolax.lexbor import LexborNode

MAX_SHADOW_DEPTH = 40
_HOST_IS_A_BLOCK = re.compile(r":host\s*\{[^{}]*?display\s*:\s*(?:block|flex|grid)")
_STREAMED = '[hidden][id^="S:"],[hidden]>[id^="S:"]'


def shadow_root(template: LexborNode) -> LexborNode | None:
    """The content of a <template> that a browser shows in its place, with no script's help."""
    mode = (template.attrs.get("shadowrootmode") or "").lower()
    return next(iter(template.template_fragments()), None) if mode in ("open", "closed") else None


def compose(root: LexborNode, source: bytes) -> None:
    """Changes the tree below `root`. `source` is its markup, which tells quickly what to skip."""
    if b"<template" not in source and b"<TEMPLATE" not in source:
        return
    for _ in range(MAX_SHADOW_DEPTH):
        if not (templates := _outermost_shadows(root)):
            break
        for template in templates:
            _open_shadow(template)
    if b'id="S:' in source:
        _place_streamed_parts(root)


def _outermost_shadows(root: LexborNode) -> list[LexborNode]:
    """Opening a shadow root replaces all that its host holds, so inner ones wait for a round."""
    found = root.css("template[shadowrootmode=open i],template[shadowrootmode=closed i]")
    hosts = {it.parent.mem_id: it for it in reversed(found) if it.parent is not None}

    def is_outermost(template: LexborNode) -> bool:
        node = template.parent
        while node is not None and (node := node.parent) is not None:
            if node.mem_id in hosts:
                return False
        return True

    return list(filter(is_outermost, hosts.values()))


def _open_shadow(template: LexborNode) -> None:
    """Replaces a host's children with its shadow root, whose slots take them in."""
    host, shadow = template.parent, shadow_root(template)
    if host is None or shadow is None:  # In SVG, a <template> is an element like any other.
        del template.attrs["shadowrootmode"]
        return
    assigned: dict[str, list[str]] = defaultdict(list)
    for child in host.iter(include_text=True):
        if child.is_text_node:
            assigned[""].append(escape(child.text_content or "", quote=False))
        elif child.is_element_node and child.mem_id != template.mem_id:
            assigned[child.attrs.get("slot") or ""].append(child.html or "")
    slots = {it.attrs.get("name") or "": it for it in reversed(shadow.css("slot"))}
    for name, slot in slots.items():  # The last first, because one may be another's fallback.
        if name in assigned:
            slot.inner_html = "".join(assigned[name])
    markup = shadow.inner_html or ""
    host.inner_html = f"<div>{markup}</div>" if _HOST_IS_A_BLOCK.search(markup) else markup


def _place_streamed_parts(root: LexborNode) -> None:
    """React streams late parts to the end of the page, and a script swaps each for its fallback."""
    marks = {it.id: it for it in root.css('template[id^="B:"],template[id^="P:"]')}
    for part in reversed(root.css(_STREAMED)):  # A later part's place may be in an earlier one.
        number = (part.id or "")[2:]
        if (mark := marks.pop(f"B:{number}", None)) is not None:
            _remove_fallback(mark)
        elif (mark := marks.pop(f"P:{number}", None)) is None:
            continue
        for child in list(part.iter(include_text=True)):
            mark.insert_before(child)
        part.decompose(recursive=False)


def _remove_fallback(mark: LexborNode) -> None:
    depth = 0
    while (node := mark.next) is not None:
        comment = node.comment_content or "" if node.is_comment_node else ""
        depth += comment.startswith("$") - (comment == "/$")
        if depth < 0:
            return
        node.decompose(recursive=False)
