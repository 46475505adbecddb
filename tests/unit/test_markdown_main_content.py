import pytest

from crawlyard.content.markdown.conversion import Conversion
from crawlyard.content.markdown.convert import convert_html

PROSE = "<p>" + "A sentence of the kind that articles are made of. " * 6 + "</p>"
LINKS = "".join(f"<li><a href=/{n}>Noise number {n}</a>" for n in range(5))


def main(html):
    how = Conversion(frozenset({"markdown", "html"}))
    fields = convert_html(html.encode(), "https://a.test/", "text/html", how).fields
    assert ("Noise" in fields["html"]) == ("Noise" in fields["markdown"])
    return fields["markdown"]


@pytest.mark.parametrize(
    "noise",
    [
        "<nav>Noise</nav>",
        "<header>Noise</header>",
        "<div class=siteFooter><p>Noise</p></div>",
        "<div id=cookie-banner><p>Noise</p></div>",
        "<p style='display: none'>Noise</p>",
        f"<div id=comments>Noise{PROSE}</div>",
        f"<div><ul>{LINKS}</ul></div>",
    ],
)
def test_surroundings_go(noise):
    text = main(f"{noise}<div><h1>Title</h1></div><div>{PROSE * 3}</div>{noise}")
    assert text.startswith("# Title\n\nA sentence")
    assert "Noise" not in text


@pytest.mark.parametrize(
    "part",
    [
        "<p>Wanted</p>",
        "<section id=cookies><h2>Wanted</h2></section>",
        "<div hidden><pre>Wanted</pre></div>",
        "<pre><span class=comment>Wanted</span></pre>",
        "<aside class=footnote>Wanted</aside>",
        "<h2>See also</h2><ul><li><a href=/a>Wanted</a></ul>",
        "<table><tr><th>a<th>b<tr><td class=author>Wanted<td>c</table>",
    ],
)
def test_parts_of_a_manual_stay(part):
    text = main(f"<div>Noise</div><main><h1>Title</h1>{part}<section>{PROSE * 9}</section></main>")
    assert "Wanted" in text
    assert "Noise" not in text


@pytest.mark.parametrize(
    "page",
    [
        "Wanted",
        "<nav><a href=/a>Wanted</a></nav>",
        "<footer>Wanted</footer>",
        "<main></main><p>Wanted</p>",
        "<h1>Index</h1><ul><li><a href=/a>Wanted</a><li><a href=/b>Another</a></ul>",
        "<h1>Index</h1><div class=menu><ul>" + "<li><a href=/a>Wanted</a>" * 30 + "</ul></div>",
        f"<div class=sidebar-layout>Wanted{PROSE}</div>",
        f"<noscript>Wanted{PROSE}</noscript><p>Loading</p>",
        "<h1>Thread</h1>" + f"<div class=comment>Wanted{PROSE}</div>" * 5,
    ],
)
def test_unusual_pages_keep_their_text(page):
    assert "Wanted" in main(page)


def test_an_alt_that_repeats_the_text_is_blank():
    title, other = "A kettle of two litres", "Steam rises from its spout"
    text = main(f"<h2>{title}</h2><img src=a alt='{title}'><img src=b alt='{other}'>")
    assert text.endswith(f"![](https://a.test/a)![{other}](https://a.test/b)")
