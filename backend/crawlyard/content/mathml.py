"""Writes MathML as TeX, because its text alone would turn a half into 12.

MathJax draws with elements that it names after MathML's, so its drawings are read too.
"""

import re
import unicodedata
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

MAX_DEPTH = 60
_UNSEEN = frozenset({"annotation", "annotation-xml", "mphantom", "none", "-comment"})
_TOKENS = frozenset({"mi", "mn", "mo", "ms", "mtext"})
_LAYOUTS = {
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
    "mover": "\\overset{{{1}}}{{{0}}}",
    "munder": "\\underset{{{1}}}{{{0}}}",
    "munderover": "\\overset{{{2}}}{{\\underset{{{1}}}{{{0}}}}}",
}
_SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^"}
_LIMITS = {"mover": "^", "munder": "_", "munderover": "_^"}
_STRUCTURE = (
    _TOKENS
    | _UNSEEN
    | _LAYOUTS.keys()
    | _SCRIPTS.keys()
    | {"math", "mrow", "msqrt", "mtable", "mtr", "mtd", "mstyle", "texatom"}
)
_FUNCTIONS = re.compile(r"(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|max|min|det|gcd")
_TAKES_LIMITS = re.compile(r"\\(?:sum|prod|o?int|lim|max|min|bigc[au]p)\b")
_SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{PRIME}": "'",
    "\N{MULTIPLICATION SIGN}": "\\times ",
    "\N{DOT OPERATOR}": "\\cdot ",
    "\N{MIDDLE DOT}": "\\cdot ",
    "\N{N-ARY UNION}": "\\bigcup ",
    "\\": "\\backslash ",
    **{sign: f"\\{sign}" for sign in "{}$%&#_"},
    **dict.fromkeys("\u200b\u2061\u2062\u2063\u2064", ""),
    **{
        pair[0]: f"\\{pair[1:]} "
        for pair in "∑sum ∏prod ∫int ∮oint ⋂bigcap ±pm ÷div ≤le ≥ge ≠ne ≈approx ≡equiv ∞infty "  # noqa: SIM905
        "∂partial ∇nabla ∈in →to ⇒Rightarrow ∀forall ∃exists …ldots".split()
    },
}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_SPELLED_CAPITALS = re.compile(r"Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega")
_ACCENTS = {
    sign: name
    for name, signs in {
        "hat": "^\u02c6\u0302",
        "bar": "\xaf\u203e\u0304\u2015",
        "tilde": "~\u02dc\u0303",
        "vec": "→\u20d7",
        "dot": "\u02d9\u0307",
    }.items()
    for sign in signs
}
_DRAWN_LETTER = re.compile(r"\bmjx-c([0-9A-F]{2,5})\b")
_ONE_SYMBOL = re.compile(r"[\w.]+|\\[A-Za-z]+ ?|.")
_NEEDLESS_SPACE = re.compile(r"(?<=[A-Za-z]) (?=[_^}\\])")


def mathml_as_tex(math: LexborNode) -> str:
    return _NEEDLESS_SPACE.sub("", _write(math, 0))


def symbols_as_tex(text: str) -> str:
    return "".join(map(_symbol, text))


def with_scripts(base: str, signs: str, scripts: list[str]) -> str:
    """Attaches each script with its sign, `_` or `^`."""
    written = base if _ONE_SYMBOL.fullmatch(base) else f"{{{base}}}"
    pairs = zip(signs, scripts, strict=False)
    return written + "".join(f"{sign}{{{script.strip()}}}" for sign, script in pairs if script)


def _symbol(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if not character.isascii() and (greek := _GREEK.fullmatch(unicodedata.name(character, ""))):
        name = greek[2].lower().replace("lamda", "lambda")
        if greek[1] == "SMALL" and name != "omicron":
            return f"\\{name} "
        if _SPELLED_CAPITALS.fullmatch(name.title()):
            return f"\\{name.title()} "
    return character


def _name(node: LexborNode) -> str:
    if node.tag == "g":
        return (node.attrs.get("data-mml-node") or "").lower()
    return (node.tag or "").removeprefix("mjx-").rpartition(":")[2]


def _operands(node: LexborNode, depth: int) -> Iterator[LexborNode]:
    """A node's children, or what they hold if they are only boxes that MathJax draws with."""
    for child in node.iter():
        is_drawn = child.tag in ("g", "svg", "rect") or (child.tag or "").startswith("mjx-")
        if not is_drawn or _name(child) in _STRUCTURE:
            yield child
        elif child.tag != "mjx-surd" and depth < MAX_DEPTH:
            yield from _operands(child, depth + 1)


def _characters(token: LexborNode) -> str:
    if text := token.text():
        return text
    codes = _DRAWN_LETTER.findall(token.html or "") or re.findall(
        r'data-c="([0-9A-F]{2,5})"', token.html or ""
    )
    letters = (chr(int(it, 16)) for it in codes)
    return unicodedata.normalize("NFKC", "".join(filter(str.isprintable, letters)))


def _token(node: LexborNode, name: str) -> str:
    text = _characters(node)
    if name in ("mtext", "ms"):
        return f"\\text{{{symbols_as_tex(text)}}}" if text.strip() else " "
    text = text.strip()
    if _FUNCTIONS.fullmatch(text):
        return f"\\{text} "
    is_word = len(text) > 1 and text.isalpha()
    return f"\\mathrm{{{text}}}" if is_word else symbols_as_tex(text)


def _write(node: LexborNode, depth: int) -> str:
    name = _name(node)
    if name in _UNSEEN:
        return ""
    if name in _TOKENS:
        return _token(node, name)
    if depth >= MAX_DEPTH:
        return symbols_as_tex(node.text(separator=" "))
    operands = list(_operands(node, depth))
    parts = [_write(it, depth + 1) for it in operands]
    if name == "msubsup" and node.tag != name:  # MathJax draws the upper script first.
        parts[1:] = parts[:0:-1]
    if name in _SCRIPTS and parts:
        return with_scripts(parts[0], _SCRIPTS[name], parts[1:])
    if name in _LIMITS and parts and _TAKES_LIMITS.match(parts[0]):
        return with_scripts(parts[0], _LIMITS[name], parts[1:])
    if name == "mover" and parts[1:] and (accent := _ACCENTS.get(operands[1].text().strip())):
        return f"\\{accent}{{{parts[0]}}}"
    if name == "mfrac" and re.fullmatch(r"0[a-z]*", node.attrs.get("linethickness") or ""):
        return "{" + " \\atop ".join(parts) + "}"
    if name in _LAYOUTS:
        return _LAYOUTS[name].format(*parts, "", "", "")
    return _write_row(node, name, operands, parts)


def _write_row(node: LexborNode, name: str, operands: list[LexborNode], parts: list[str]) -> str:
    if name == "mtable":
        return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
    if name in ("mtr", "mlabeledtr"):
        return " & ".join(parts)
    if name == "mfenced":
        ends = node.attrs.get("open", "(") or "", node.attrs.get("close", ")") or ""
        between = (node.attrs.get("separators", ",") or " ")[0]
        return symbols_as_tex(ends[0]) + between.join(parts) + symbols_as_tex(ends[1])
    if name == "mmultiscripts" and parts:
        names = [_name(it) for it in operands]
        split = names.index("mprescripts") if "mprescripts" in names else len(parts)
        before = with_scripts("", "_^" * len(parts), parts[split + 1 :]) if parts[split:] else ""
        return before + with_scripts(parts[0], "_^" * len(parts), parts[1:split])
    if name == "mspace":
        return " "
    row = ""
    for part in parts:  # Two numbers side by side are not one.
        row += " \\, " + part if row[-1:].isdigit() and part[:1].isdigit() else part
    if not operands:
        row = symbols_as_tex(node.text())
    return f"\\sqrt{{{row}}}" if name == "msqrt" else row
