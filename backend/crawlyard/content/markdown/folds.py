"""Finds the questions that unfold their answers, and marks both as content."""

import re
from itertools import takewhile

from selectolax.lexbor import LexborNode

from crawlyard.content.markdown.controls import Targets, following, label_of, select
from crawlyard.content.markdown.signs import LEFT_OUT, QUESTION_MARKS, WANTED, is_hidden

_TOGGLES = {
    b"aria-expanded": "[aria-expanded]",
    b"-toggle=": "[data-toggle=collapse],[data-bs-toggle=collapse]",
    b"<button": "button",
}
_NAMED_TOGGLE = re.compile(r"accordion|collaps|faq|question", re.I)
_SAYS_NOTHING = re.compile(
    r"\W*(?:expand|collapse|show|hide|(?:\w+ )?(?:more|less)|on this page|toggle[\w ]*)[^\w?]*",
    re.I,
)
_REACH = 4
"""How many levels above its control an answer is looked for."""
_LONGEST_QUESTION = 200


def mark_folds(root: LexborNode, source: bytes, targets: Targets) -> None:
    opened: set[int] = set()
    for control in select(root, source, _TOGGLES):
        if LEFT_OUT not in control.attrs and control.attrs.get("aria-haspopup") in (None, "false"):
            _mark_fold(control, targets, opened)


def _mark_fold(control: LexborNode, targets: Targets, opened: set[int]) -> None:
    label = label_of(control)
    is_question = label.rstrip("+-\u2212 ").endswith(QUESTION_MARKS)
    is_toggle = (
        control.tag != "button"
        or "aria-expanded" in control.attrs
        or bool(_NAMED_TOGGLE.search(control.attrs.get("class") or ""))
    )
    if not (is_toggle or is_question or len(label.split()) > 1):
        return
    panel = targets.of(control) or _next_block(control, bool(label))
    if panel is not None and panel.mem_id in opened:  # A second control for it says no more.
        return
    opened.add(panel.mem_id if panel is not None else control.mem_id)
    is_fold = panel is not None and (is_toggle or is_question or is_hidden(panel.attributes))
    opens_text = panel is not None and is_fold and _says_something(panel, is_question)
    if panel is not None and opens_text:
        _unfold(panel)
    # A script may write the answer only when it is asked for.
    is_unwritten = "aria-expanded" in control.attrs and panel is None and len(label.split()) > 2
    if label and (opens_text or is_question or is_unwritten) and not _SAYS_NOTHING.fullmatch(label):
        control.attrs[WANTED] = ""


def _unfold(panel: LexborNode) -> None:
    """An answer may be several hidden paragraphs, or be hidden inside its wrapper."""
    more = takewhile(lambda it: it.tag == "p" and is_hidden(it.attributes), following(panel))
    inner = [it for it in panel.iter() if it.text(strip=True)]
    for node in (panel, *more, *(inner if len(inner) == 1 else ())):
        node.attrs[WANTED] = ""


def _says_something(panel: LexborNode, is_answer: bool) -> bool:
    """Whether it is text, unlike a menu, a form or a dialog."""
    if panel.tag in ("nav", "dialog") or panel.attrs.get("role") in ("dialog", "menu", "tooltip"):
        return False
    controls = panel.css("a[href],button,label,select,script,style")
    size, taken = len(panel.text(strip=True)), sum(len(it.text(strip=True)) for it in controls)
    return size > 1.5 * taken or (len(controls) < 3 and (is_answer or size > taken))


def _next_block(control: LexborNode, has_words: bool) -> LexborNode | None:
    """The element after a control, or after the heading that it is in."""
    longest = len(control.text(strip=True)) if has_words else _LONGEST_QUESTION
    node: LexborNode | None = control
    for _ in range(_REACH):
        if node is None or len(node.text(strip=True)) > longest:
            return None
        if after := next(following(node), None):
            return after
        node = node.parent
    return None
