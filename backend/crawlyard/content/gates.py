"""Reads whether a page asks something of its reader first: consent, an age, a check or a login."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlyard.content.html import page_title, parsed_pieces
from crawlyard.urls.login_words import mentions_login
from crawlyard.urls.words import vocabulary, words_of

GateKind = Literal["an age check", "a consent page", "a bot check", "a login form"]
MAX_GATE_CHARACTERS = 3000
MAX_NESTING = 30
FEW_WORDS = 40
"""Under a gate's headline, this many words may be about something else."""

_SUBJECTS: dict[GateKind, re.Pattern[str]] = {
    "an age check": re.compile(
        r"\b(?:over|least|under|aged?|are you|über|plus de) (?:18|19|21)\b|\b(?:18|21)\+"
        r"|\b(?:18|19|21) (?:years|or o|and o|jahre|jaar|ans|años|anni)|legal (?:\w+ )?age"
        r"|your age|age (?:verif|check|gate|restrict)|old enough|how old|adults only|volljährig"
    ),
    "a consent page": re.compile(
        r"\b(?:we|us(?:es?|ing)|accept\w*|allow|wir|verwend\w+|nutz\w+|utili[sz]\w+|usa\w*"
        r"|gebruik\w*)\b.{0,80}\bcookie|cookies?\W(?:settings|preferences|notice|wall|einstell)"
        r"|^\W*cookies?\W*$|\bconsent|your privacy|privacy (?:choices|settings|preferences)"
        r"|before you continue|(?:accept|agree to) (?:our|the) terms|zustimm|einwillig|toestemming"
    ),
    "a bot check": re.compile(
        r"^(?:just a|one) moment\W*$|^(?:access denied|attention required|security check)\b"
        r"|(?:check|verify)ing (?:your browser|if the site connection)|unusual traffic"
        r"|you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)|are you (?:a )?(?:human|robot)"
        r"|you have been blocked|request (?:was |has been )?(?:blocked|rejected)|human verification"
        r"|(?:complete|solve) the (?:captcha|security check)|enable javascript and cookies"
    ),
}
_AGREES = re.compile(
    r"\W*(?:i |ich |j.|alle?s? |tout |ik ga )?(?:accept|akzept|acept|aceit|accett|zustimm"
    r"|(?:agree|allow|consent|ok|okay|got it|understand|yes|continue|proceed|enter|confirm|verify"
    r"|stimme|einverstanden|ja|oui|akkoord)\b)|i(?:.m| am) "
)
_HINTS = re.compile(
    r"cookie|consent|privacy|accept|agree|stimm|einwillig|\b(?:18|19|21|age)\b|old|adults|passw"
    r"|log ?in|sign ?in|moment|denied|attention|check|verif|human|robot|blocked|rejected|captcha"
    r"|traffic"
)
_SMALL_PRINT = re.compile(
    r"privacy|policy|terms|imprint|impressum|datenschutz|settings|options|manage|learn more|reject"
    r"|decline|ablehnen|leave|exit|^no\b|forgot|password|user ?name|e-?mail|remember|register"
)
_SPEAKS_TO_READER = re.compile(r"\b(?:your?|sie|du|vous|tu|je|u|eres|tienes|hai|sei)\b")
_FILLERS = vocabulary(
    """
    a the this is was to of for and or please required needed detected only old older must be
    years page site website content enter continue error warning
    """
)
"""Words that add no subject of their own to a headline."""
_HEADLINE_PARTS = re.compile(r"[|:·]| [-\u2013\u2014] ")
_BARE_AGE = re.compile(r"(?:under |over |aged? )?\d+(?: years(?: old)?| \w+)?")
_IS_POLICY = re.compile(r"policy|statement|richtlinie|erklärung|politique")
_NOT_CONTENT = ["script", "style", "noscript", "template", "nav", "footer", "select", "svg"]
_INLINE = ["a", "b", "i", "em", "strong", "span", "u", "small", "abbr", "code"]
_CONTROLS = "a,button,[role=button],input[type=submit i],input[type=button i]"
_HIDDEN = "[hidden],[style*='display:none' i],[style*='display: none' i]"
_PICTURES = "img,video,audio,iframe,canvas,object,embed"
_ASIDES = "aside,dialog,[role$=dialog],div[id*=cookie i],div[class*=cookie i],div[id*=sidebar i]"
_CAPTCHAS = ".g-recaptcha,.h-captcha,.cf-turnstile,#challenge-form,[src*=captcha i]:not(script)"


@dataclass(frozen=True, slots=True)
class Gate:
    """What a page asks of its reader."""

    kind: GateKind
    is_alone: bool
    """Whether the page has nothing else, unlike one that only has a banner or a login box."""


def may_have_gate(title: str | None, text: str) -> bool:
    """A quick look at a page's text, which spares most pages a second reading."""
    if len(text) > MAX_GATE_CHARACTERS:
        return False
    return not text or _HINTS.search(f"{title} {text}".lower()) is not None


def read_gate(data: bytes, content_type: str, *, in_pieces: bool = False) -> Gate | None:
    """Finds the gate in a page's markup, if it has one."""
    tree = next(parsed_pieces(data, content_type, in_pieces=in_pieces)[0])
    if tree.body is None:
        return None
    title = _plain(page_title(tree) or "")
    tree.strip_tags(_NOT_CONTENT)
    headings = tree.css("h1") or tree.css("h2")
    heading = headings[0] if len(headings) == 1 else None
    headlines = [title, *([_plain(heading.text())] if heading else ())]
    # The heading of a banner or a login box does not speak for a page that has more.
    own_headlines = [title] if heading and _heads_only_a_box(heading, tree, title) else headlines
    is_form = tree.css_first("textarea,input[type=email i],input[type=password i]") is not None
    has_captcha = not is_form and tree.css_first(_CAPTCHAS) is not None
    has_password = _count_shown_passwords(tree) == 1
    pictures = 0 if has_captcha else len(tree.css(_PICTURES))
    can_agree = _take_out_controls(tree)
    tree.unwrap_tags(_INLINE)
    tree.merge_text_nodes()
    lines = list(filter(None, map(_plain, tree.body.text(separator="\0").split("\0"))))

    def gate(kind: GateKind) -> Gate:
        others = [it for it in lines if not _is_about(kind, it) and not _is_small_print(it)]
        words = pictures + sum(len(it.split()) for it in others)
        is_named = any(_announces(kind, it) for it in own_headlines)
        is_policy = any(map(_IS_POLICY.search, headlines))
        return Gate(kind, not is_policy and words <= (FEW_WORDS if is_named else 0))

    def is_mentioned(kind: GateKind) -> bool:
        return any(_is_about(kind, it) for it in (*headlines, *lines))

    asked: dict[GateKind, bool] = {
        "a login form": has_password,
        "a bot check": has_captcha or is_mentioned("a bot check"),
        "an age check": can_agree and is_mentioned("an age check"),
        "a consent page": can_agree and is_mentioned("a consent page"),
    }
    if not any(asked.values()) and can_agree and len(lines) <= 2:
        return Gate("a consent page", is_alone=False)  # Only its URL can tell what is agreed to.
    gates = [gate(kind) for kind, is_asked in asked.items() if is_asked]
    return max(gates, key=lambda it: it.is_alone, default=None)


def _count_shown_passwords(tree: LexborHTMLParser) -> int:
    """Leaves out hidden forms, which apps keep on every page for password managers."""
    fields = tree.css("input[type=password i]")
    hidden = {it.mem_id for it in tree.css(_HIDDEN)} if fields else set()
    return sum(hidden.isdisjoint(node.mem_id for node in (it, *_around(it))) for it in fields)


def _heads_only_a_box(heading: LexborNode, tree: LexborHTMLParser, title: str) -> bool:
    """Whether the heading is that of a box, beside which the page has content of its own.

    An <h1> is the page's unless it is set aside. An <h2> belongs with the nearest controls.
    """
    if heading.tag == "h1":
        boxes = {it.mem_id for it in tree.css(_ASIDES)}
    else:
        boxes = {it.mem_id for control in tree.css("a,button,input") for it in _around(control)}
    box = next((it for it in _around(heading) if it.mem_id in boxes), None)
    if box is None or tree.body is None:
        return False
    passed_over = {it.mem_id for it in (box, *tree.css("header,button,label,a[href='/']"))}
    return any(
        _is_content(node, title) and passed_over.isdisjoint(it.mem_id for it in _around(node))
        for node in tree.body.traverse(include_text=True)
    )


def _around(node: LexborNode) -> Iterator[LexborNode]:
    """The elements that hold a node, from the nearest outwards."""
    for _ in range(MAX_NESTING):
        if node.parent is None:
            return
        yield (node := node.parent)


def _is_content(node: LexborNode, title: str) -> bool:
    """Whether a node is a text or picture, other than the site's name, logo and small print."""
    if node.tag in ("img", "video", "audio"):
        return "logo" not in str(node.attributes).lower()
    line = _plain(node.text_content or "")
    return line not in title and "©" not in line and not _is_small_print(line)


def _announces(kind: GateKind, headline: str) -> bool:
    """Whether a headline is a gate's own, unlike "Malt, 18 years" or "Access denied for root".

    Ages and refusals are also things that pages tell of. A gate's headline speaks to its reader,
    or has no other subject.
    """
    if kind in ("a login form", "a consent page") or _SPEAKS_TO_READER.search(headline):
        return _is_about(kind, headline)
    for part in map(str.strip, _HEADLINE_PARTS.split(headline)):
        spans = [it.span() for it in _SUBJECTS[kind].finditer(part)]
        others = [
            word[0]
            for word in re.finditer(r"[^\W\d]+", part)
            if not any(start < word.end() and word.start() < end for start, end in spans)
        ]
        if spans and _FILLERS.issuperset(others) and not _BARE_AGE.fullmatch(part):
            return True
    return False


def _take_out_controls(tree: LexborHTMLParser) -> bool:
    """Removes buttons and labels, whose words are no content. It tells whether one says yes."""
    can_agree = False
    for node in reversed(tree.css(_CONTROLS)):
        label = _plain(node.text() or node.attrs.get("value") or "")
        agrees = len(label.split()) <= 7 and _AGREES.match(label) is not None
        can_agree |= agrees
        if agrees or node.tag != "a":
            node.decompose(recursive=False)
    for node in reversed(tree.css("label")):
        if not _is_about("an age check", _plain(node.text())):
            node.decompose(recursive=False)
    return can_agree


def _is_about(kind: GateKind, line: str) -> bool:
    if kind == "a login form":
        return mentions_login(words_of(line))
    return _SUBJECTS[kind].search(line) is not None


def _is_small_print(line: str) -> bool:
    return len(line.split()) <= 4 and _SMALL_PRINT.search(line) is not None


def _plain(text: str) -> str:
    return " ".join(text[:2000].lower().split())
