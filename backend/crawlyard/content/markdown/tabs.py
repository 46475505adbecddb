"""Pairs each tab with its panel, so that the panel is kept and has the tab's words above it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from crawlyard.content.markdown.controls import Targets, following, label_of, select
from crawlyard.content.markdown.signs import LABEL, LEFT_OUT, WANTED, is_hidden

_BAR = "[class*=tab i]:not([class*=table i])"
_TABS = {
    b"role=": "[role=tab]",
    b"-toggle=": "[data-toggle=tab],[data-bs-toggle=tab],[data-toggle=pill],[data-bs-toggle=pill]",
    b"<label": f"{_BAR}>label",
    b"<button": f"{_BAR}>button,button+button,button:has(+button)",
    b"tabs": f"{_BAR}>ul>li>a,{_BAR}>li>a,{_BAR}>a,[id^=tabs]>ul>li>a",
    b"-tab": f"{_BAR}>a[data-tab],sl-tab",
}
_PANEL = re.compile(r"tab(?!le)|pane", re.I)
_REACH = 3
"""How many levels above its bar a panel is looked for."""


def mark_tabs(
    root: LexborNode, source: bytes, targets: Targets, is_wanted: Callable[[LexborNode], bool]
) -> None:
    bars: dict[int, tuple[LexborNode, list[LexborNode]]] = {}
    for tab in select(root, source, _TABS):
        leads_away = (tab.attrs.get("href") or "#")[0] != "#" and tab.attrs.get("role") != "tab"
        is_inner = tab.parent is not None and tab.parent.attrs.get("role") == "tab"
        if (
            not (leads_away or is_inner)
            and tab.text(strip=True)
            and (bar := _bar_of(tab)) is not None
        ):
            bars.setdefault(bar.mem_id, (bar, []))[1].append(tab)
    for bar, tabs in bars.values():
        panels = _named_panels(tabs, targets) or _panels_in_order(bar, tabs)
        for tab, panel in zip(tabs, panels or [None] * len(tabs), strict=True):
            if panel is not None:
                panel.attrs[WANTED] = ""
                panel.attrs[LABEL] = label_of(tab, is_wanted)
                tab.attrs[LEFT_OUT] = ""
            elif tab.attrs.get("role") == "tab":  # A script writes its panel when it is asked for.
                tab.attrs[WANTED] = ""


def _bar_of(tab: LexborNode) -> LexborNode | None:
    parent = tab.parent
    if parent is None or (parent.tag != "li" and (tab.prev or tab.next)):
        return parent
    return parent.parent


def _named_panels(tabs: list[LexborNode], targets: Targets) -> list[LexborNode | None] | None:
    panels = [targets.of(it) for it in tabs]
    shared = Counter(it.mem_id for it in panels if it is not None)
    for number, (tab, panel) in enumerate(zip(tabs, panels, strict=True)):
        if panel is None:
            continue
        is_anothers = shared[panel.mem_id] > 1 and tab.attrs.get("aria-selected") != "true"
        if is_anothers or not _may_be_panel(panel, tab):
            panels[number] = None
    return panels if any(panels) else None


def _may_be_panel(panel: LexborNode, tab: LexborNode) -> bool:
    """A table of contents also points at ids, and a row of buttons at dialogs."""
    if panel.tag in ("nav", "dialog") or "modal" in (panel.attrs.get("class") or ""):
        return False
    is_plain_link = "href" in tab.attrs and tab.attributes.keys() <= {"href", "class", "id"}
    return not is_plain_link or _looks_like_panel(panel)


def _looks_like_panel(node: LexborNode) -> bool:
    described = f"{node.tag} {node.id} {node.attrs.get('class')} {node.attrs.get('role')}"
    return bool(_PANEL.search(described)) or is_hidden(node.attributes)


def _panels_in_order(bar: LexborNode, tabs: list[LexborNode]) -> list[LexborNode | None] | None:
    """Finds as many things side by side as there are tabs: after each, or after their bar."""
    ids = {it.mem_id for it in tabs}
    after = [next(following(it), None) for it in tabs]
    if all(it.tag == "label" for it in tabs) and all(it and it.mem_id not in ids for it in after):
        return after
    is_sure = _PANEL.search(f"{bar.tag} {bar.attrs.get('class')} {tabs[0].attrs.get('role')}")
    node: LexborNode | None = tabs[-1]
    for _ in range(_REACH + 1):
        if node is None:
            break
        for row in _rows_after(node, len(tabs)):
            hidden = sum(is_hidden(it.attributes) for it in row)
            if len(row) == len(tabs) > 1 and (
                hidden == len(row) - 1 or (is_sure and _are_alike(row))
            ):
                return list(row)
            if row and row[0].attrs.get("role") == "tabpanel":
                return _only_panel(row[0], tabs)
        node = node.parent
    return None


def _rows_after(node: LexborNode, count: int) -> Iterator[list[LexborNode]]:
    """What follows a node, and then what the first of that holds."""
    row = list(islice(following(node), count))
    for _ in range(_REACH):
        if not row:
            return
        yield row
        row = list(islice((it for it in row[0].iter() if it.text(strip=True)), count + 1))


def _are_alike(row: list[LexborNode]) -> bool:
    names = {(it.tag, *(it.attrs.get("class") or "").partition("-")[0].split()[:1]) for it in row}
    is_running_text = row[0].tag in ("p", "li", "span", "a") and not _looks_like_panel(row[0])
    return all(map(_looks_like_panel, row)) or (len(names) == 1 and not is_running_text)


def _only_panel(panel: LexborNode, tabs: list[LexborNode]) -> list[LexborNode | None]:
    return [panel if it.attrs.get("aria-selected") == "true" else None for it in tabs]
