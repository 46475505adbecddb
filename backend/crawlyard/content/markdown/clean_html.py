"""Writes a tree as HTML that can run nothing: only listed tags and attributes get through."""

from html import escape

from crawlyard.content.markdown.escaping import formula
from crawlyard.content.markdown.tags import BLOCKS, PREFORMATTED, names
from crawlyard.content.markdown.tree import Element
from crawlyard.content.markdown.url_resolver import UrlResolver, inline_image

_RENAMED = dict.fromkeys(PREFORMATTED, "pre") | dict.fromkeys(
    ("html", "body", "form", "dialog"), "div"
)
_VOID = names("br hr img wbr")
_TAGS = (BLOCKS | _VOID) | names(
    "a abbr b bdi bdo cite code del dfn em i ins kbd mark q rt ruby s samp small span strike "
    "strong sub sup time tt u var"
)
_ATTRIBUTES = names(
    "alt class colspan data-lang data-language datetime dir height id lang open reversed role "
    "rowspan scope start title width"
)


def write_html(root: Element, resolver: UrlResolver, remove_base64_images: bool) -> str:
    out: list[str] = []

    def add(element: Element) -> None:
        if element.tag == "math":
            tex = formula(element.text(), is_block="display" in element.attributes)
            out.append(f'<span class="math">{escape(tex, quote=False)}</span>')
            return
        tag = _RENAMED.get(element.tag, element.tag)
        if tag in _TAGS:
            kept = {name: it for name, it in element.attributes.items() if name in _ATTRIBUTES}
            if tag == "a" and (url := resolver.link(element.attributes)):
                kept["href"] = url
            elif tag == "img":
                url = resolver.image(element.attributes)
                if url := url or (
                    None if remove_base64_images else inline_image(element.attributes)
                ):
                    kept["src"] = url
            attributes = "".join(f' {name}="{escape(it or "")}"' for name, it in kept.items())
            out.append(f"<{tag}{attributes}>")
        for child in element.children:
            if isinstance(child, str):
                out.append(escape(child, quote=False))
            else:
                add(child)
        if tag in _TAGS and tag not in _VOID:
            out.append(f"</{tag}>")

    add(root)
    return "".join(out)
