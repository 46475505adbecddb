"""What a reader of the rendered page sees is in the markdown, once, and in the text for search."""

import re

import pytest
from markdown_it import MarkdownIt

from crawlyard.content.html import read_html
from crawlyard.content.markdown.conversion import Conversion
from crawlyard.content.markdown.convert import convert_html

URL = "https://a.test/page"
LONG = "".join(
    f"<p>Paragraph {n} says what a kettle is for, at some length. " * 4 for n in range(12)
)
SHORT = "<p>We are closed on Monday. Ferries sail as usual.</p>"
CONSENT = "<p>We and our partners use cookies to store and read things on your device.</p>" * 20


def markdown(html, url=URL):
    how = Conversion(frozenset({"markdown"}))
    return convert_html(html.encode(), url, "text/html; charset=utf-8", how).fields["markdown"]


def text(html):
    return read_html(html.encode(), URL, "text/html; charset=utf-8").text


def words(said):
    return re.findall(r"[^\W_]+", said)


@pytest.mark.parametrize("wrapper", ["{}", "<div>{}</div>", "<main>{}</main>"])
@pytest.mark.parametrize(
    "noise",
    [
        f"<div role=dialog><h1>Privacy</h1>{CONSENT}</div>",
        f"<dialog open>{CONSENT}</dialog>",
        f"<div aria-modal=true>{CONSENT}</div>",
        f"<div id=cookie-notice>{CONSENT}</div>",
        f"<div class=gdpr><div>{CONSENT}</div><button>Zgadzam się</button></div>",
        f"<div class=modal>{CONSENT}<button>Accept all</button></div>",
        f"<div class=x1><div>{CONSENT}</div><div><button>Tout accepter</button></div></div>",
        f"<div>{CONSENT}<a href=#>Got it</a></div>",
        f"<footer>{LONG}</footer>",
        f"<div id=cookiebanner><h1>We use cookies</h1>{CONSENT}</div>",
        "<cookie-banner>"
        + "<p>Vi använder kakor för att förbättra webbplatsen.</p>" * 20
        + "</cookie-banner>",
        f"<div id=usercentrics-root><template shadowrootmode=open>{CONSENT}</template></div>",
    ],
)
def test_a_short_page_is_not_outweighed(wrapper, noise):
    for page in (noise + wrapper.format(SHORT), wrapper.format(SHORT) + noise):
        assert markdown(page) == "We are closed on Monday. Ferries sail as usual."


@pytest.mark.parametrize(
    "page",
    [
        f"<h1>Cookie policy</h1><div class=cookie-policy>{CONSENT}</div>",
        f"<div class=cookies-not-set><h1>Notice</h1>{CONSENT}<button>Print</button></div>",
        f"<div role=dialog>{CONSENT}</div>",
    ],
)
def test_a_page_about_cookies_keeps_its_text(page):
    assert markdown(page).count("our partners") == 20


@pytest.mark.parametrize(
    "layout",
    [
        "<h1>Kettle</h1>{part}<div>{long}</div>",
        "<div>{part}<div><h1>Kettle</h1>{long}</div></div>",
        "<main><div><h1>Kettle</h1>{long}</div><div>{part}</div></main>",
    ],
)
@pytest.mark.parametrize(
    "part",
    [
        "<div class=price>$24.99</div><div>In stock</div>",
        "<div><span>$24.99</span><span>In stock</span></div>",
        "<div class=product-meta><b>$24.99</b> In stock</div>",
        "<aside><p>$24.99</p><p>In stock</p><button>Add to cart</button></aside>",
        "<form class=cart><p>$24.99<p>In stock</p><button>Add to cart</button></form>",
        "<ul class=menu><li>$24.99<li>In stock</ul>",
        "<div class=share-price>$24.99 In stock</div>",
        "<div class=card-footer>$24.99 In stock</div>",
        "<header><p>$24.99<p>In stock</header>",
        "<div><b>$24.99</b><span>In stock</span> <a href=/s>plus shipping and taxes</a></div>",
        "<form><span>$24.99</span> In stock<input><button>Add to cart</button></form>",
        "<fieldset><label><input type=radio>$24.99</label> <label>In stock</label></fieldset>",
        "<div class=cookie-card><p>$24.99<p>In stock</p><button>Add</button></div>",
    ],
)
def test_short_and_oddly_named_content_stays(layout, part):
    assert "24 99 In stock" in " ".join(words(markdown(layout.format(part=part, long=LONG))))


def test_each_card_keeps_what_it_shares_with_the_others():
    cards = "".join(
        f"<div class='{kind}'><h2><a href=/{n}>Plan {n}</a></h2><p class=price>$5 a month</p>"
        f"<ul class=has><li>Unlimited projects</ul><a href=/{n}>Read more</a></div>"
        for n, kind in enumerate(["plan", "featured", "plan", "plan"])
    )
    written = markdown(f"<main><h1>Plans</h1>{cards}</main>")
    assert (written.count("$5 a month"), written.count("Unlimited projects")) == (4, 4)
    assert "Read more" not in written


@pytest.mark.parametrize(
    "part",
    [
        "<div><h2>Sign in to Wanted</h2><p>Open <a href=/c>the console</a> first.</p></div>",
        "<ul><li>Add a comment<li>Wanted, and then <a href=/p>publish</a> what you wrote</ul>",
        "<p>First.</p><p>Wanted: the notice said that this site uses cookies.</p><p>Last.</p>",
        "<blockquote><p>So it goes.</p><footer>Wanted</footer></blockquote>",
        "<p>Press <button>Wanted</button> when the light turns green.</p>",
        "<svg><text>Wanted</text></svg>",
        "<address>Wanted <a href=tel:1>0113 496 0000</a></address>",
        "<ul><li><a href=/a.pdf>Wanted</a><li><a href=/b.pdf>Warranty</a></ul>",
        "<ul class=job-meta><li><a href=/a>Wanted</a><li>Closes 3 May</ul>",
        "<ul>" + "<li><label><input type=checkbox>2 Wanted</label>" * 12 + "</ul>",
        "<div id=login><h2>POST /login</h2><p>Wanted, with <a href=#t>a token</a>.</p></div>",
        "<figure class=lightbox><figcaption>Wanted</figcaption><button>Zoom</button></figure>",
        "<div class=katex><p>Wanted <math><mi>x</mi></math></p></div>",
        "<div class='hidden lg:tw-block'>Wanted</div>",
    ],
)
def test_an_authors_words_are_not_taken_for_boilerplate(part):
    assert "Wanted" in markdown(f"<main><h1>Help</h1>{LONG}<div>{part}</div></main>")


def test_the_headers_footers_and_repeats_of_cards_stay():
    cards = "".join(
        f"<div><header><h3>Day {n}</h3></header><p class=c{'ab'[n % 2]}>Open all day</p>"
        f"<footer>Entry ${n}</footer></div>"
        for n in range(3)
    )
    wanted = [it for n in range(3) for it in (f"### Day {n}", "Open all day", f"Entry ${n}")]
    assert markdown(cards).split("\n\n") == wanted


def test_replies_are_content_in_a_thread_only():
    page = f"<h1>Kettles</h1><div>{LONG}</div>" + f"<div class=comment>Reply{LONG[:900]}</div>" * 3
    assert markdown(page, "https://forum.a.test/t/kettles/1").count("Reply") == 3
    assert "Reply" not in markdown(page)


@pytest.mark.parametrize(
    "fold",
    [
        "<button aria-expanded=false>Why?</button><div hidden>Because.</div>",
        "<h3><button aria-expanded=false aria-controls=a>Why?</button></h3><p id=a hidden>Because.",
        "<button class=q>Why?</button><div style='display:none'>Because.</div>",
        "<div role=button aria-expanded=false>Why?</div><div class=hidden>Because.</div>",
        "<h3>Why?</h3><div class=d-none><p>Because.</div>",
        "<dl><dt>Why?<dd hidden>Because.</dl>",
        "<h3>Why<button aria-expanded=false><svg></svg></button></h3><div hidden>Because.</div>",
        "<button aria-expanded=false>Why?</button><div><p hidden><a href=/a>Because</a></div>",
        "<button class=accordion>Why</button><div class=panel>Because.</div>",
        "<details><summary role=button>Why?</summary><div hidden>Because.</div></details>",
        "<a data-toggle=collapse href=#a>Why?</a><div id=a hidden=until-found>Because.</div>",
    ],
)
def test_a_folded_answer_follows_its_question(fold):
    written = markdown(f"<main><h1>Help</h1>{LONG}<div>{fold}</div></main>")
    assert words(re.sub(r"\(http.*?\)", "", written))[-2:] == ["Why", "Because"]


def test_a_folded_menu_stays_out():
    menu = "<button aria-expanded=false>Noise</button><div hidden><a href=/a>Noise</a></div>"
    assert "Noise" not in markdown(f"<main><h1>Help</h1>{menu}{LONG}</main>")


@pytest.mark.parametrize(
    "tabs",
    [
        "<div role=tablist><button role=tab aria-controls=a>Linux</button>"
        "<button role=tab aria-controls=b>Mac</button></div>"
        "<div id=a role=tabpanel>apt</div><div id=b role=tabpanel hidden>brew</div>",
        "<ul role=tablist><li role=tab>Linux<li role=tab>Mac</ul>"
        "<div><div role=tabpanel>apt</div><div role=tabpanel hidden>brew</div></div>",
        "<ul class='nav nav-tabs'><li><a data-toggle=tab href=#a>Linux</a>"
        "<li><a data-toggle=tab href=#b>Mac</a></ul><div id=a>apt</div><div id=b hidden>brew</div>",
        "<div class=tabs><input type=radio><label>Linux</label><div>apt</div>"
        "<input type=radio><label>Mac</label><div>brew</div></div>",
        "<div><button>Linux</button><button>Mac</button></div><div>apt</div><div hidden>brew</div>",
        "<div class=tabs><ul><li data-target=a><a>Linux</a><li data-target=b><a>Mac</a></ul></div>"
        "<div id=a>apt</div><div id=b class=is-hidden>brew</div>",
        "<ul><li role=tab aria-controls=a><a href=#a>Linux</a><li role=tab aria-controls=b>"
        "<a href=#b>Mac</a></ul><div id=a>apt</div><div id=b hidden>brew</div>",
        "<div class=tab><button>Linux</button><button>Mac</button></div>"
        "<div class=tabcontent>apt</div><div class=tabcontent style=display:none>brew</div>",
    ],
)
def test_each_tab_has_its_label(tabs):
    written = markdown(f"<main><h1>Install</h1>{SHORT}<div>{tabs}</div></main>")
    assert written.endswith("usual.\n\n**Linux**\n\napt\n\n**Mac**\n\nbrew")


def test_a_panel_gets_no_label_of_another_tab():
    def tabs(n, second):
        return (
            f"<div><button role=tab aria-selected=true aria-controls=a>A{n}</button>"
            f"<button role=tab aria-controls={second}>B{n}</button></div><p id=a>a{n}</p>"
        )

    assert words(markdown(tabs(1, "a"))) == ["B1", "A1", "a1"]
    twice = "".join(f"{tabs(n, 'b')}<p id=b hidden>b{n}</p>" for n in (1, 2))
    assert " ".join(words(markdown(twice))) == "A1 a1 B1 b1 A2 a2 B2 b2"


HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
SOURCED = rf"<math><semantics>{HALF}<annotation encoding=application/x-tex>\frac12</annotation>"


@pytest.mark.parametrize(
    ("html", "tex"),
    [
        (f"<math>{HALF}</math>", r"\frac{1}{2}"),
        ("<math><msup><mn>10</mn><mn>3</mn></msup></math>", "10^{3}"),
        ("<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>", "x_{1}^{2}"),
        ("<math><mroot><mi>π</mi><mn>3</mn></mroot></math>", r"\sqrt[3]{\pi}"),
        ("<math><msqrt><mi>a</mi><mo>&minus;</mo><mn>1</mn></msqrt></math>", r"\sqrt{a-1}"),
        (
            "<math><munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mi>sin</mi><mi>i</mi>",
            r"\sum_{i}^{n}\sin i",
        ),
        ("<math><mover><mi>v</mi><mo>→</mo></mover></math>", r"\vec{v}"),
        (
            "<math><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr>"
            "<mtr><mtd><mn>3</mn></mtd><mtd><mn>4</mn></mtd></mtr></mtable></math>",
            r"\begin{matrix}1 & 2 \\ 3 & 4\end{matrix}",
        ),
        (
            "<math><mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>",
            "{}_{6}^{14}C",
        ),
        (
            f"<span class=katex><span class=katex-mathml>{SOURCED}</semantics></math></span>"
            "<span class=katex-html aria-hidden=true>21</span></span>",
            r"\frac12",
        ),
        (
            "<span class=katex><span class=katex-html><span class=mfrac><span class=vlist>"
            "<span>2</span><span></span><span>1</span></span></span></span></span>",
            r"\frac{1}{2}",
        ),
        (
            "<mjx-container><mjx-math><mjx-msup><mjx-mi><mjx-c class=mjx-c1D465></mjx-c></mjx-mi>"
            "<mjx-script><mjx-mn><mjx-c class=mjx-c32></mjx-c></mjx-mn></mjx-script></mjx-msup>",
            "x^{2}",
        ),
        (r"<span class=MathJax>21</span><script type=math/tex>\frac12</script>", r"\frac12"),
        (
            "<span class=mwe-math-element><span style=display:none>"
            r"<math alttext='{\displaystyle a_b}'></math></span><img src=/a.svg alt=a_b></span>",
            "a_b",
        ),
        (r"<span class='math notranslate'>\(a_b * c\)</span>", "a_b * c"),
        ("<m:math><m:msup><m:mn>10</m:mn><m:mn>3</m:mn></m:msup></m:math>", "10^{3}"),
        (f"<math alttext='Text not available'>{HALF}</math>", r"\frac{1}{2}"),
        (r"<img class=latex src=/a.png alt='\pi'>", r"\pi"),
    ],
)
def test_a_formula_is_tex_and_is_written_once(html, tex):
    assert markdown(f"<p>Take {html}") == f"Take ${tex}$"
    assert text(f"<p>Take {html}") == f"Take {tex}"


def test_tex_that_waits_for_a_script_is_not_escaped():
    page = r"<p>Take \(a_b\) or $$c*d$$ for $5, <code>\(e\)</code>"
    assert markdown(f"<script src=/mathjax.js></script>{page}") == (
        r"Take $a_b$ or $$c*d$$ for $5, `\(e\)`"
    )


def test_a_formula_cannot_become_markup():
    written = markdown("<math alttext='<img src=x>[a](javascript:b)'></math>")
    assert not re.search("<img|<a ", MarkdownIt().render(written))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>3</sup> e<sup>i+1</sup>", "10^3 e^{i+1}"),
        ("101<sub>2</sub> x<sub>i</sub>", "101_{2} x_{i}"),
        ("CO<sub>2</sub> on the 1<sup>st</sup><sup>®</sup>", "CO2 on the 1st®"),
        ("<span>1</span><span class=sr-only>/</span><span>2</span>", "1/2"),
        ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>", "漢(kan)"),
        ("<b style=display:block>1</b><b style=display:block>2</b>", "**1** **2**"),
        ("<span>You</span><span>Tube</span>", "YouTube"),
        ("<div><span class=a>2</span><span class=b>cups</span><time>19</time></div>", "2 cups 19"),
        ("<div><span>24,99 €</span><span>Auf Lager</span></div>", "24,99 € Auf Lager"),
        ("<span>un</span><span>believ</span>able", "unbelievable"),
    ],
)
def test_layout_that_has_a_meaning_is_not_run_together(html, expected):
    assert markdown(f"<p>{html}") == expected
    assert words(text(f"<p>{html}")) == words(expected)


@pytest.mark.parametrize(
    "listing",
    [
        "<table><tr><td class=linenos><div><pre>1\n2</pre></div><td><pre>a\n  b</pre></table>",
        "<table><tr><td><div><pre>41\n42</pre></div><td><div><pre>a\n  b</pre></div></table>",
        "<pre><code><table><tr><td class=rouge-gutter><pre>1\n2</pre><td><pre>a\n  b</pre></table>",
        "<table><tr><td class=blob-num data-line-number=1><td class=blob-code>a"
        "<tr><td class=blob-num data-line-number=2><td class=blob-code>  b</table>",
        "<pre><a href=#1 data-nosnippet>1</a>a\n<a href=#2 data-nosnippet>2</a>  b</pre>",
        "<pre><code><table><tr><td>1<td>a<tr><td>2<td>  b</table></code></pre>",
        "<pre><span class=ln>1</span>a\n<span class=ln>2</span>  b</pre>",
        "<pre><span style=user-select:none>1</span>a\n"
        "<span style=user-select:none>2</span>  b</pre>",
    ],
)
def test_numbered_code_is_one_block_without_its_numbers(listing):
    assert markdown(listing) == "```\na\n  b\n```"


def test_numbers_that_are_data_stay():
    assert markdown("<pre><span class=mi>1</span> a\n<span class=mi>2</span> b") == (
        "```\n1 a\n2 b\n```"
    )
    rows = "<tr><td>1<td><code>a</code><tr><td>2<td><code>b</code>"
    assert markdown(f"<table>{rows}</table>").endswith("| 1 | `a` |\n| 2 | `b` |")


@pytest.mark.parametrize(
    "box",
    [
        "<div class='admonition warning'><p class=admonition-title>Careful</p><p>Hot.</div>",
        "<details class=info><summary>Careful</summary><p>Hot.</details>",
        "<div class=caution><h3 class=title>Careful</h3><p>Hot.</div>",
        "<div class='markdown-alert'><p class=markdown-alert-title>Careful<p>Hot.</div>",
        "<aside class=starlight-aside><p class=starlight-aside__title>Careful<p>Hot.</aside>",
        "<div class='admonitionblock note'><table><tr><td class=icon><div class=title>Careful</div>"
        "<td class=content>Hot.</table></div>",
    ],
)
def test_an_admonition_is_a_quote_with_its_title(box):
    assert markdown(SHORT + box).endswith("\n\n> **Careful**\n>\n> Hot.")


def test_edit_links_go():
    edit = "<span class=mw-editsection><span>[</span><a href=?e>edit</a><span>]</span></span>"
    assert markdown(f"<h2>A{edit}</h2><div><h2>B</h2>{edit}</div>{SHORT}").startswith(
        "## A\n\n## B\n\nWe are"
    )


def test_a_template_in_a_drawing_is_no_shadow_root():
    assert markdown("<svg><template shadowrootmode=open></template></svg>a") == "a"


def shadow(inside):
    return f"<template shadowrootmode=open>{inside}</template>"


@pytest.mark.parametrize(
    "html",
    [
        f"<x-a>{shadow('<p>one two three')}unslotted</x-a>",
        f"<x-a>{shadow('one <slot name=b>x</slot> <slot></slot>')}three<i slot=b>two</i></x-a>",
        f"<x-a>{shadow('one <slot name=b>two</slot> <slot></slot>')}three</x-a>",
        f"<x-a>{shadow('<x-b>' + shadow('one <slot></slot> three') + '<slot></slot></x-b>')}two",
        f"<x-a>{shadow('one <slot></slot>')}<x-b>{shadow('two <slot></slot>')}three</x-b></x-a>",
        '<p>one</p><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>three</p>'
        '<div hidden id="S:0"><p>two</p></div>',
    ],
)
def test_text_is_read_where_a_browser_shows_it(html):
    assert words(markdown(html)) == words(text(html)) == ["one", "two", "three"]
