"""Markup within a word leaves it whole, and blocks keep words apart."""

from tests.differential.cases import Case, response


def page(name, markup, text):
    return Case(name, response(f"<!doctype html><meta charset=utf-8>{markup}".encode()), text)


CASES = [
    page(
        "headers and footers",
        "<header>Daily</header><article><header><h1>Denied</h1></header><footer>Jo</footer></article>",
        "Daily Denied Jo",
    ),
    page(
        "within a word",
        "un<b>believ</b>able <a href=#>link</a>s H<sub>2</sub>O 1<sup>st</sup> a<!-- -->b<wbr>c "
        "<x-y>cus</x-y><span>tom</span> in<style></style>side <div style=display:inline>d</div>iv",
        "unbelievable links H2O 1st abc custom inside div",
    ),
    page(
        "between words",
        "a<br>b<p>c</p>d<ul><li>e<li>f</ul><table><tr><td>g<th>h<tr><td>i</table>"
        "<dl><dt>j<dd>k</dl><a href=#><div>l</div></a>m<hr>n<pre>o\n<b>p</b>q</pre>"
        "r<span style='display: block'>s</span><p style=display:flex><b>t</b><b>u</b>",
        "a b c d e f g h i j k l m n o pq r s t u",
    ),
]
