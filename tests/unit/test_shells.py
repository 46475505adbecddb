"""Which pages leave their content to scripts, and where simple scripts send their reader."""

import pytest

from crawlyard.content.escalation import is_shell, text_needs_browser
from crawlyard.content.forwarding import script_targets
from crawlyard.content.html import read_html

APP = "<script src=/app.js></script>"
MENU = "<nav>" + "<a href=/a>A section of the site</a> " * 100 + "</nav>"
ARTICLE = "<p>" + "A sentence of the article. " * 50
SHORT = "<p>" + "A sentence of the article. " * 15
NOTICE = "<noscript>Please enable JavaScript</noscript>"
FILL = "document.getElementById('result').innerHTML = ':-}'"


def judge(markup):
    return is_shell(read_html(markup.encode(), "https://a.test/", "text/html"), markup.encode())


def goes_to_browser(markup):
    data = markup.encode()
    return text_needs_browser(read_html(data, "https://a.test/", "text/html"), data, 200)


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
