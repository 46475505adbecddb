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
MUG = "<title>Blue mug</title><img src=mug.jpg><p>Stoneware, 300 ml. $12.</p>"
MASTHEAD = "<title>The Daily</title><img src=logo.png><p>The Daily</p>"
PRIVACY_BOX = f"<div><h2>We value your privacy</h2><p>Our partners measure ads.</p>{BANNER}</div>"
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
    ("/news/", f"{MASTHEAD}{PRIVACY_BOX}<p>© The Daily"),
    ("/news/", f"{MASTHEAD}<div><h2>Log in</h2><p>For members.</p>{PASSWORD}</div>"),
    ("/news/", f"{MASTHEAD}<dialog><h1>Before you continue</h1><p>Choose.{BANNER}</dialog>"),
    ("/news/", "<title>Access Denied</title><p>No permission on this server.<p>Reference #18.2d"),
    ("/news/", "<title>Attention Required! | A firewall</title><p>Ray ID: 8a1"),
    ("/news/", "<title>Request Rejected</title><p>Please consult with your administrator."),
    ("/news/", "<h1>Checking your browser before accessing a.test</h1><p>This takes 5 seconds."),
    ("/news/", "<title>Vines | Age verification required</title><p>Wine.<button>Enter</button>"),
    ("/news/", "<h1>You must be 21 or older</h1><p>This shop sells wine.<button>Enter</button>"),
    ("/news/", "<h1>Over 18?</h1><p>This shop sells wine.<button>Yes</button>"),
]
NO_WALLS = [
    ("/news/", "<div id=app></div><form style='display: none;'><input type=password></form>"),
    ("/news/", f"<div hidden>{PASSWORD}</div>"),
    ("/news/", f"{MUG}{PRIVACY_BOX}"),
    ("/news/", f"<title>Photo 3</title><a href=4><img src=3.jpg></a>{PRIVACY_BOX}"),
    ("/news/", f"{MUG}<aside><h2>Log in</h2>{PASSWORD}</aside>"),
    ("/news/", f"{MUG}<aside><h1>Log in</h1>{PASSWORD}</aside>"),
    ("/news/", f"{MUG}<div class=right><div><h2>Log in</h2></div>{PASSWORD}</div>"),
    ("/news/", "<h1>Glen Moray 18 Years</h1><p>70 cl, $89.<a href=/>Continue shopping</a>"),
    ("/news/", f"<h1>Glen Moray - 18 Years Old</h1><p>70 cl, $89.{BANNER}"),
    ("/news/", f"<h1>Under 18 fixtures</h1><p>Saturday, away.{BANNER}"),
    ("/news/", "<h1>Access denied for user root</h1><p>I get this from MySQL. Any idea?"),
    ("/news/", "<h1>Unusual traffic on the ring road</h1><p>A lorry has shed its load."),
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


def problem(asked, landing, markup, is_seed=False):
    data, content_type = markup.encode(), "text/html; charset=utf-8"
    document = read_html(data, "https://a.test/", content_type)
    gate = read_gate(data, content_type) if may_have_gate(document.title, document.text) else None
    return wall_problem(f"https://a.test{asked}", f"https://a.test{landing}", gate, is_seed=is_seed)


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


@pytest.mark.parametrize(
    ("asked", "landing"),
    [
        ("/account", "/account/login?return_url=%2Faccount"),
        ("/my-account/orders/", "/login?next=/my-account/orders/"),
        ("/admin/", "/admin/login/?next=/admin/"),
        ("/wp-admin/", "/wp-login.php?redirect_to=https%3A%2F%2Fa.test%2Fwp-admin%2F"),
        ("/wishlist/", "/customer/account/login/"),
    ],
)
def test_the_login_to_the_readers_own_pages_is_a_wall_only_for_a_seed(asked, landing):
    for markup in (f"<h1>Log in</h1>{PASSWORD}", ""):
        assert problem(asked, landing, markup) is None
    assert problem(asked, landing, f"<h1>Log in</h1>{PASSWORD}", is_seed=True)


@pytest.mark.parametrize(
    ("asked", "landing", "markup"),
    [
        ("/account", "/consent?back=/account", ACCEPT),
        ("/user/12", "/login?next=/user/12", PASSWORD),
        ("/news/bank-account-fees", "/login?next=/news/bank-account-fees", PASSWORD),
    ],
)
def test_other_gates_and_other_peoples_pages_stay_walls(asked, landing, markup):
    assert problem(asked, landing, markup)


def test_a_wall_is_named_although_its_page_was_captured_first_as_a_link():
    login, members = Entry("https://a.test/login"), Entry("https://a.test/members")
    update = LedgerUpdate({}, 0, 0, 0, 0)
    for entry, reason, flaw in ((login, None, None), (members, "Only a login form", "wall")):
        record = PageRecord(entry.url, login.url, now(), LoadState.EXTRACTED, 200)
        update.settle(Settled(entry, "captured", reason, page=record, flaw=flaw))
    assert [update.row(it.url).flaw for it in (login, members)] == [None, "wall"]
