"""Finds what a reader opens with a click, tabs and folded answers, and marks it as content."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawlyard.content.markdown.signs import WANTED, is_hidden

LABEL = "data-crawlyard-label"
"""On a tab's panel: the words on the tab."""
LEFT_OUT = "data-crawlyard-left-out"
"""On a tab whose words have moved to its panel."""

_NAMED_TAB = "[class*=tab]:not([class*=table])"
_TABS = (
    "[role=tab],[data-toggle=tab],[data-bs-toggle=tab],[data-toggle=pill],[data-bs-toggle=pill],"
    f"{_NAMED_TAB}>:is(label,button),{_NAMED_TAB}>ul>li>a[href^='#'],{_NAMED_TAB}>li>a[href^='#']"
)
_PANELS = f"[role=tabpanel],.tab-pane,.tabbed-block,{_NAMED_TAB}:is([class*=pane],[class*=content])"
_TOGGLES = "[aria-expanded],[data-toggle=collapse],[data-bs-toggle=collapse],button"
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_SAYS_NOTHING = re.compile(r"\W*(?:expand|collapse|show|hide|(?:\w+ )?(?:more|less)|toggle.*)\W*", re.I)
_REACH = 4
"""How many levels above its control a panel is looked for."""
_MOST_CONTROLS = 2000


def mark_panels(root: LexborNode) -> None:
    controls = root.css(f"{_TABS},{_TOGGLES}")[:_MOST_CONTROLS]
    if not controls:
        return
    by_id = {it.id: it for it in reversed(root.css("[id]"))}
    by_label = {it.attrs.get("aria-labelledby"): it for it in root.css("[aria-labelledby]")}

    def named_panel(control: LexborNode) -> LexborNode | None:
        names = ((control.attrs.get(it) or "").removeprefix("#") for it in _POINTERS)
        found = next((by_id[it] for it in names if it and it in by_id), None)
        return found or (by_label.get(control.id) if control.id else None)

    tabs = {it.mem_id: it for it in root.css(_TABS)[:_MOST_CONTROLS] if it.text(strip=True)}
    for group in _groups(list(tabs.values())):
        for tab, by_order in zip(group, _panels_in_order(group), strict=True):
            if (panel := named_panel(tab) or by_order) and _is_panel(panel, tab):
                panel.attrs[WANTED] = ""
                panel.attrs[LABEL] = " ".join(tab.text().split())
                tab.attrs[LEFT_OUT] = ""
    for control in controls:
        if LEFT_OUT not in control.attrs and not control.attrs.get("aria-haspopup"):
            _mark_fold(control, named_panel(control) or _next_block(control))


def _is_panel(panel: LexborNode, tab: LexborNode) -> bool:
    """A table of contents also points at ids, but at those of headings and their sections."""
    if tab.tag != "a" or len(tab.attributes.keys() - {"href", "class", "id"}):
        return _has_own_text(panel) or panel.attrs.get("role") == "tabpanel"
    described = f"{panel.id} {panel.attrs.get('class')} {panel.attrs.get('role')}"
    return panel.tag == "div" and ("tab" in described or is_hidden(panel.attributes))


def _mark_fold(control: LexborNode, panel: LexborNode | None) -> None:
    label = control.text().strip()
    is_toggle = control.tag != "button" or "aria-expanded" in control.attrs
    is_question = label.rstrip("+-\u2212 \n").endswith(("?", "\uff1f"))
    if panel is None or not (is_toggle or is_question or is_hidden(panel.attributes)):
        opens_text = False
    else:
        opens_text = _has_own_text(panel) and (is_toggle or len(label.split()) > 2 or is_question)
    if opens_text and panel is not None and label:
        panel.attrs[WANTED] = ""
    # A script may write the answer only when it is asked for.
    if label and not _SAYS_NOTHING.fullmatch(label) and (opens_text or (is_toggle and is_question)):
        control.attrs[WANTED] = ""


def _has_own_text(panel: LexborNode) -> bool:
    """Whether it says something, unlike a menu, a form or a dialog."""
    if panel.tag in ("nav", "dialog") or panel.attrs.get("role") in ("dialog", "menu", "tooltip"):
        return False
    size = len(panel.text(strip=True))
    controls = panel.css("a[href],button,label,select,script,style")
    return size > 1.5 * sum(len(it.text(strip=True)) for it in controls)


def _next_block(control: LexborNode) -> LexborNode | None:
    """The element after a control, or after the heading that holds nothing else."""
    node: LexborNode | None = control
    for _ in range(_REACH):
        if node is None or node.text(strip=True) != control.text(strip=True):
            return None
        if after := next(_following(node), None):
            return after
        node = node.parent
    return None


def _following(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and (node := node.next) is not None:
        if node.is_element_node and node.tag != "input" and node.text(strip=True):
            yield node


def _groups(tabs: list[LexborNode]) -> Iterator[list[LexborNode]]:
    groups: dict[int, list[LexborNode]] = {}
    for tab in tabs:
        bar = tab.parent
        if bar is not None and (bar.tag == "li" or len(list(bar.iter())) == 1):
            bar = bar.parent
        if bar is not None:
            groups.setdefault(bar.mem_id, []).append(tab)
    yield from groups.values()


def _panels_in_order(tabs: list[LexborNode]) -> list[LexborNode | None]:
    """Pairs tabs that name no panel with as many panels that stand side by side nearby."""
    ids = {it.mem_id for it in tabs}
    after = [next(_following(it), None) for it in tabs]
    if all(it.tag == "label" for it in tabs) and all(it and it.mem_id not in ids for it in after):
        return after
    node: LexborNode | None = tabs[0]
    for _ in range(_REACH):
        if node is None or (node := node.parent) is None:
            break
        panels = node.css(_PANELS)
        for first in panels[:5]:
            beside = [it for it in panels if it.parent == first.parent]
            if len(beside) == len(tabs) > 1:
                return list(beside)
    return [None] * len(tabs)
