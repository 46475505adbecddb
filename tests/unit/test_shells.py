"""Which pages leave their content to scripts, and where simple scripts send their reader."""

import pytest

from crawlyard.content.escalation import is_shell, source_needs_browser
from crawlyard.content.forwarding import script_targets
from crawlyard.content.html import Source, read_html

APP = "<script src=/app.js></script>"
MENU = "<nav>" + "<a href=/a>A section of the site</a> " * 100 + "</nav>"
ARTICLE = "<p>" + "A sentence of the article. " * 50
SHORT = "<p>" + "A sentence of the article. " * 15
NOTICE = "<noscript>Please enable JavaScript</noscript>"
FILL = "document.getElementById('result').innerHTML = ':-}'"


def judge(markup):
    return is_shell(read_html(markup.encode(), "https://a.test/", "text/html"), markup.encode())


def goes_to_browser(markup, url="https://a.test/"):
    return source_needs_browser(Source(url, "text/html", markup.encode()))


def with_result(code, button=""):
    return f"{SHORT}<button {button}>Send</button><div id=result></div><script>{code}</script>"


@pytest.mark.parametrize(
    "markup",
    [
        APP,
        f"<h1>Shop</h1><div id=root></div>{APP}",
        f"<h1>Shop</h1><noscript>You need to enable JavaScript</noscript>{APP}",
        f"{MENU}<main>Loading…</main>{APP}",
        f'{MENU}<div id="content"><p class=wait>Loading...</p></div>{APP}',
        f"{MENU}<main class=page>\n</main>{APP}",
        f"<h1>Shop</h1><p>Loading…{APP}",
        "<h1>News</h1><ul id=list></ul><script>document.querySelector('#list').append(1)</script>",
        "<h1>News</h1><script>document.write('<p>Rain')</script>",
        "<p>One moment<script>location = '/' + navigator.language</script>",
        f"{SHORT}<div id=app-root></div>{APP}",
        f"{SHORT}<div id=app-modal></div><div id=app></div>{APP}",
        f"<img src=logo.png>{NOTICE}{APP}",
        f"<header><img src=a.png></header><noscript><img src=/count></noscript>{NOTICE}{APP}",
        "<img src=top.gif><script>document.write('<p>Rain')</script>",
        with_result(f"fetch('/a').then(() => {{ {FILL} }})"),
        with_result(f"addEventListener('load', () => {{ {FILL} }})"),
        with_result(f"b.onclick = () => {{ go('{{') }}\n{FILL}"),
        with_result(f"b.onclick = go\n{FILL}"),
        with_result(f"b.click(); {FILL}"),
        with_result(f"function show() {{ {FILL} }} show()", "onclick=show()"),
        with_result(f"function show() {{ {FILL} }}") + "<script src=/a?callback=show></script>",
    ],
)
def test_a_page_whose_content_is_left_to_scripts(markup):
    assert judge(markup)
    assert goes_to_browser(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "<div id=root></div><script type=application/ld+json>{}</script>",
        f"<h1>Contact</h1><p>Call us.{APP}",
        f"<img src=photo.jpg>{APP}",
        f"<div id=root><h1>Rendered on the server</h1></div>{APP}",
        f"{ARTICLE}<noscript>Please enable JavaScript to view the comments</noscript>{APP}",
        f"{ARTICLE}<div id=app></div><p>Loading…</p>{APP}",
        f"<main><h1>Loading a van</h1>{ARTICLE}</main>{APP}",
        "<p>Hi<p id=year></p><script>document.getElementById('year').innerText = 2026</script>",
        "<p>Hi<script>document.write(new Date().getFullYear())</script>",
        "<p>Hi<script>document.body.append(document.createElement('script'))</script>",
    ],
)
def test_a_page_that_merely_has_a_script(markup):
    assert not judge(markup)


@pytest.mark.parametrize(
    "markup",
    [
        f"{SHORT}<div id=app-modal></div>{APP}",
        f"{SHORT}<div id='root-portal'></div>{APP}",
        with_result(f"form.onsubmit = () => {{ {FILL} }}"),
        with_result(f"form.addEventListener('submit', function (e)\n{{ check(')'); {FILL} }})"),
        with_result("$('form').submit(function () { $('#result').html('Thanks') })"),
        with_result("const it = $('#result'); $(b).on('click', () => it.html('Thanks'))"),
        with_result(f"function add() {{ {FILL} }}", "onclick=add()"),
        with_result(f"const say = () => {{ {FILL} }}; function add() {{ say() }} b.onclick = add"),
        with_result(f"if (location.search) {FILL}").replace("result", "search-results"),
        with_result("count()", f'onclick="{FILL}"'),
        f"<h1>Harbour</h1><img src=a.jpg loading=lazy>{NOTICE}{APP}",
        f"<p>Rain.<noscript>Please enable JavaScript to view the comments</noscript>{APP}",
        "<img src=a.jpg><script>document.write('Visitor ' + count)</script>",
        "<p>Rain.<script>document.write('Changed on ' + document.lastModified)</script>",
        "<p>Rain.<button onclick='location = home'>Back</button><script>count()</script>",
    ],
)
def test_a_doubtful_page_is_not_called_incomplete_but_is_worth_a_browser(markup):
    assert not judge(markup)
    assert goes_to_browser(markup)


HUGE_MENU = "<div class=links>" + "<a href=/a>A section of the site</a> " * 20_000 + "</div>"
FOOTER = f"<footer>{ARTICLE}</footer>"


@pytest.mark.parametrize(
    "content",
    [
        "<main>Loading…</main>",
        "<main><p>読み込み中</p></main>",
        "<div role=main></div>",
        "<article>\n</article>",
        "<main><h1>Today's prices in all of our shops</h1><p>Einen Moment bitte</p></main>",
        "<main><h1>Prices</h1><img src=/spinner.gif></main>",
        f"<main>{SHORT}<div class='card skeleton'></div></main>",
        f"<main>{SHORT}<p>Chargement des résultats...</p></main>",
        f"<main>{SHORT}<section aria-busy=true></section></main>",
        f"<main>{SHORT}<p>It costs {{{{ price }}}} today.</main>",
        f"<main>{SHORT}<price-list></price-list></main>",
        f"<main>{SHORT}<div hx-get=/list hx-trigger=load></div></main>",
        f"<main>{SHORT}</main><script>document.querySelector('main').innerHTML = 1</script>",
        f"<main>{ARTICLE}<div id=x>Loading…</div></main>",
        f"<main><p><i class=icon></i> Loading prices...</p>{ARTICLE}</main>",
        f"<main>{ARTICLE}<section aria-busy=true></section></main>",
        f"<article>{ARTICLE}<div class='row Skeleton'></div></article>",
        f"<main>{SHORT}<ul id=price-list></ul></main>",
        "<div class=page><div>One moment please</div></div>",
        f"<main>{SHORT}<div id=anything></div></main>",
        "<shop-app></shop-app>",
        "<shop-app><span slot=title>Shop</span></shop-app>",
        "<div class=page><div id=results></div></div>",
        "<div class=page><p>Загрузка…</p></div>",
        "<main><p>We have moved to a new address, where you will find all of this and more.</main>"
        "<script>location.replace('/new/')</script>",
    ],
)
def test_an_unfilled_main_region_is_noticed_beside_any_menu(content):
    assert goes_to_browser(f"{MENU}{content}{FOOTER}{APP}")


def test_the_size_of_the_menu_does_not_matter():
    assert goes_to_browser(f"{HUGE_MENU}<main>Loading…</main>{APP}")
    assert not goes_to_browser(f"{HUGE_MENU}<main>Loading…</main>")


@pytest.mark.parametrize(
    "content",
    [
        f"<main>{SHORT}</main><div id=modal-root></div><div class=spinner></div>",
        f"<main>{ARTICLE}<p>Loading comments…</p><like-button></like-button></main>",
        f"<main>{SHORT}<pre>{{{{ name }}}}</pre><a href=/more>Read more…</a></main>",
        f"<main>{SHORT}<div class=spinner hidden></div><div class=clear></div></main>",
        "<main><h1>Harbour</h1><img src=harbour.jpg loading=lazy></main>",
        "<main><h1>Contents</h1>" + "<a href=/a>A chapter</a> " * 30 + "</main>",
        f"<x-page><template shadowrootmode=open>{SHORT}</template></x-page>",
        f"<div id=root>{SHORT}</div>",
        f"<main>{ARTICLE}<span class=sr-only>Loading…</span></main>",
        f"<main>{ARTICLE}<pre>Loading…</pre><p>It says <b>Loading…</b> first.</main>",
        f"<main>{ARTICLE}<p hidden>Loading…</p><button><span>Loading…</span></button></main>",
        f"<a id=content></a>{ARTICLE}<div id=app></div>",
        f"<main>{SHORT}<div id=comments><p>Loading…</p></div></main>",
    ],
)
def test_a_page_from_the_server_stays_out_of_the_browser(content):
    assert not goes_to_browser(f"{MENU}{content}{FOOTER}{APP}")


@pytest.mark.parametrize(("fragment", "goes"), [("#/guide", True), ("#!a", True), ("#a", False)])
def test_a_route_needs_the_browser_and_an_anchor_does_not(fragment, goes):
    assert goes_to_browser(ARTICLE + APP, f"https://a.test/{fragment}") == goes


@pytest.mark.parametrize(
    ("code", "targets", "is_certain"),
    [
        ('window.location.replace("\\/en\\/?a")', ["/en/?a"], True),
        ("<!--\ntop.location.href='/en/'\n//-->", ["/en/"], True),
        ("// Moved\nsetTimeout(function () { location = '/en/' }, 5000)", ["/en/"], True),
        ("// location = '/en/'", [], False),
        ("if (old) location = '/old'; else location = '/new'", ["/old", "/new"], False),
        ("function leave() { location = '/out' }", ["/out"], False),
        ("button.onclick = () => location = '/out'", ["/out"], False),
        ("location = '/' + language", [], False),
        ("location == '/en/'", [], False),
    ],
)
def test_where_a_script_plainly_leads(code, targets, is_certain):
    assert script_targets(f"<script>{code}</script>") == (targets, is_certain)
