"""Reads TeX back from KaTeX's drawing, for pages that leave out the MathML beside it."""

from selectolax.lexbor import LexborNode

from crawlyard.content.mathml import MAX_DEPTH, symbols_as_tex, with_scripts


def katex_as_tex(node: LexborNode, depth: int = 0) -> str:
    if node.is_text_node or depth >= MAX_DEPTH:
        return symbols_as_tex(node.text())
    if not node.is_element_node:
        return ""
    classes = (node.attrs.get("class") or "").split()
    is_stack = not {"mfrac", "msupsub", "sqrt", "op-limits", "vlist"}.isdisjoint(classes)
    if not is_stack or not node.first_child or (stack := node.css_first(".vlist")) is None:
        return "".join(katex_as_tex(it, depth + 1) for it in node.iter(include_text=True))
    if "sqrt" in classes and any(node.iter()):
        *index, radicand = (katex_as_tex(it, depth + 1) for it in node.iter())
        return f"\\sqrt{''.join(f'[{it}]' for it in index)}{{{radicand}}}"
    # A stack is written from the bottom up.
    rows = [tex for it in stack.iter() if (tex := katex_as_tex(it, depth + 1).strip())]
    if "mfrac" in classes and len(rows) == 2:
        return f"\\frac{{{rows[1]}}}{{{rows[0]}}}"
    if "msupsub" in classes:
        table = node.first_child
        reaches_below = table is not None and "vlist-t2" in (table.attrs.get("class") or "")
        return with_scripts("", "_^" if reaches_below else "^", rows).removeprefix("{}")
    if "op-limits" in classes and len(rows) > 1:
        return with_scripts(rows[1], "_^", [rows[0], *rows[2:]])
    if len(rows) > 1:
        return "\\begin{matrix}" + " \\\\ ".join(reversed(rows)) + "\\end{matrix}"
    return "".join(rows)
