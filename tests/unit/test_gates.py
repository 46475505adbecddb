"""Which pages stand in for another, and which only have a banner or a form."""

import pytest

from crawlyard.archive.load_state import LoadState
from crawlyard.clock import now
from crawlyard.content.gates import may_have_gate, read_gate
from crawlyard.content.html import read_html
from crawlyard.domain.runs.ledger_update import LedgerUpdate
from crawlyard.protocol.entries import Entry, PageRecord, Settled
from crawlyard.worker.walls import wall_problem

ACCEPT = "<form method=post><button>Accept</button></form>"
BANNER = f"<div><p>We use <a href=/c>cookies</a> to improve this site.</p>{ACCEPT}</div>"
PASSWORD = "<form><label>Name <input></label><label>Password <input type=password></label></form>"
WALLS = [
    ("/consent/?back=/news/", ACCEPT),
    ("/consent/", "<input type=submit value='I agree'>"),
    ("/x?return=https%3A%2F%2Fa.test%2Fnews%2F", ACCEPT),
    ("/consent?next=/news/", "<p>Evästeet" + " sana" * 2000),
    ("/start", f"<h1>Before you continue</h1><p>Please choose.{BANNER}"),
    ("/login?next=/news/", "<div id=app></div>"),
    ("/users/sign_in", f"<h1>Welcome</h1>{PASSWORD}"),
    ("/news/", BANNER),
    ("/news/", f"<nav><a href=/>Home</a></nav>{BANNER}<footer>The Daily</footer>"),
    ("/news/", f"<title>We value your privacy</title><img src=logo><h2>The Daily</h2>{BANNER}"),
    ("/news/", "<p>Wir verwenden Cookies.</p><a href=?ok>Alle akzeptieren</a>"),
    ("/news/", "<h1>Are you over 18?</h1><a href=?y>Yes</a> <a href=//b.test>No</a>"),
    ("/news/", "<h1>Age verification</h1><p>This shop sells wine.<button>Enter</button>"),
    ("/news/", "<title>Just a moment...</title><h1>a.test</h1><p>Ray ID: 8a1"),
    ("/news/", "<p>Please verify you are human<div class=g-recaptcha></div>"),
    ("/news/", f"<h1>Sign in to read this story</h1>{PASSWORD}"),
]
NO_WALLS = [
    ("/news/", f"<h1>News</h1><p>Rain.{BANNER}"),
    ("/news/", f"<a href=/a>First</a>{BANNER}"),
    ("/news/", f"<img src=photo>{BANNER}"),
    ("/news/", f"<h1>Chocolate cookies</h1><p>Bake for ten minutes.{BANNER}"),
    ("/news/", f"<h1>Cookie policy</h1><p>We use cookies.{BANNER}"),
    ("/news/", f"<h1>How we use cookies</h1><p>{'Long text. ' * 50}{BANNER}"),
    ("/news/", f"<h1>News</h1><p>Rain.<aside><h2>Log in</h2>{PASSWORD}</aside>"),
    ("/news/", "<h1>Write to us</h1><textarea></textarea><div class=g-recaptcha></div>"),
    ("/news/", "<h1>Step one</h1><a href=2>Continue</a>"),
    ("/news/", "<button>OK</button>"),
    ("/news/", f"<h1>Join or log in</h1>{PASSWORD}<input type=password>"),
    ("/latest/", f"<h1>News</h1><p>Rain.{BANNER}"),
    ("/latest/?from=/news/", f"<h1>News</h1><p>Rain.{BANNER}"),
    ("/ice-bucket-challenge", f"<h1>Cold</h1><p>Very.{BANNER}"),
    ("/informed-consent", f"<h1>Ethics</h1><p>{'Long text. ' * 50}{BANNER}"),
    ("/challenge", "<h1>This week's puzzle</h1>"),
]


def problem(asked, landing, markup):
    data, content_type = markup.encode(), "text/html; charset=utf-8"
    document = read_html(data, "https://a.test/", content_type)
    gate = read_gate(data, content_type) if may_have_gate(document.title, document.text) else None
    return wall_problem(f"https://a.test{asked}", f"https://a.test{landing}", gate)


@pytest.mark.parametrize(("landing", "markup"), WALLS)
def test_a_gate_in_place_of_the_news_is_a_wall(landing, markup):
    assert problem("/news/", landing, markup)


@pytest.mark.parametrize(("landing", "markup"), NO_WALLS)
def test_a_page_with_something_of_its_own_is_no_wall(landing, markup):
    assert problem("/news/", landing, markup) is None


@pytest.mark.parametrize(
    ("asked", "landing", "markup"),
    [
        ("/login", "/login", f"<h1>Log in</h1>{PASSWORD}"),
        ("/w?title=Special:UserLogin", "/w?title=Special:UserLogin", PASSWORD),
        ("/user", "/user/login", f"<h1>Log in</h1>{PASSWORD}"),
        ("/cookie-settings", "/cookie-settings", BANNER),
        ("/privacy", "/legal/consent", BANNER),
    ],
)
def test_a_gate_that_was_asked_for_is_no_wall(asked, landing, markup):
    assert problem(asked, landing, markup) is None


def test_a_wall_is_named_although_its_page_was_captured_first_as_a_link():
    login, members = Entry("https://a.test/login"), Entry("https://a.test/members")
    update = LedgerUpdate({}, 0, 0, 0, 0)
    for entry, reason, flaw in ((login, None, None), (members, "Only a login form", "wall")):
        record = PageRecord(entry.url, login.url, now(), LoadState.EXTRACTED, 200)
        update.settle(Settled(entry, "captured", reason, page=record, flaw=flaw))
    assert [update.row(it.url).flaw for it in (login, members)] == [None, "wall"]
