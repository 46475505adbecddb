import time

import pytest

from crawlyard.archive.cdxj import index_line
from crawlyard.archive.request_query import body_as_query
from crawlyard.capture.browser.ads import is_ad, read_ad_hosts
from crawlyard.capture.cookies import CookieJar
from crawlyard.capture.sessions import Sessions
from crawlyard.content.likeness import text_likeness
from crawlyard.protocol.config import SessionPool
from crawlyard.protocol.sessions import Cookie, Login


@pytest.mark.parametrize(
    ("header", "sent_to", "not_to"),
    [
        ("a=1", "http://www.a.test/dir/x", "http://sub.www.a.test/dir/x"),
        ("a=1", "http://www.a.test/dir", "http://www.a.test/directory"),
        ("a=1; Path=/; Domain=.A.test", "http://sub.a.test/", "http://xa.test/"),
        ("a=1; Secure; Path=/", "https://www.a.test/", "http://www.a.test/"),
        (
            "a=1; Expires=Wed, 01-Jan-2200 00:00:00 GMT",
            "http://www.a.test/dir/",
            "http://a.test/dir/",
        ),
        *(
            (f"a=1; {it}", None, "http://www.a.test/dir/")
            for it in (
                "Domain=test",
                "Domain=b.test",
                "Max-Age=0",
                "Expires=Thu, 01 Jan 1970 00:00:00 GMT",
            )
        ),
        ("a=\x01", None, "http://www.a.test/dir/"),
    ],
)
def test_a_cookie_goes_where_a_browser_would_send_it(header, sent_to, not_to):
    jar = CookieJar()
    jar.receive("http://www.a.test/dir/page", header)
    assert (jar.header(sent_to) if sent_to else "a=1", jar.header(not_to)) == ("a=1", "")


@pytest.mark.parametrize(
    ("host", "domain", "other", "reaches"),
    [
        ("www.a.co.uk", "a.co.uk", "shop.a.co.uk", "both"),
        ("a.co.uk", "co.uk", "b.co.uk", "neither"),
        ("a.github.io", ".github.io", "b.github.io", "neither"),
        ("github.io", "github.io", "b.github.io", "itself"),
        ("a.b.kobe.jp", "b.kobe.jp", "c.b.kobe.jp", "neither"),
        ("a.city.kobe.jp", "city.kobe.jp", "b.city.kobe.jp", "both"),
        ("a.xn--55qx5d.cn", "xn--55qx5d.cn", "b.xn--55qx5d.cn", "neither"),
        ("a.s3.amazonaws.com", "amazonaws.com", "www.amazonaws.com", "neither"),
        ("www.amazonaws.com", "amazonaws.com", "a.s3.amazonaws.com", "itself"),
        ("a.com.", "com.", "b.com.", "neither"),
        ("127.0.0.1", "0.1", "127.1.0.1", "neither"),
    ],
)
def test_a_cookie_stays_within_its_site(host, domain, other, reaches):
    jar = CookieJar()
    jar.receive(f"http://{host}/", f"a=1; Domain={domain}")
    sent = [it for it in (host, other) if jar.header(f"http://{it}/")]
    assert sent == {"both": [host, other], "itself": [host], "neither": []}[reaches]


def test_a_stored_cookie_for_a_public_suffix_is_not_sent():
    assert CookieJar([Cookie("a", "1", ".co.uk")]).header("http://a.co.uk/") == ""


def test_a_tabs_changes_do_not_undo_anothers():
    old, gone = Cookie("old", "1", "a.test"), Cookie("gone", "1", "a.test")
    jar = CookieJar([old, gone])
    jar.receive("http://a.test/", "old=2")
    jar.follow([old, gone], [old, Cookie("new", "3", "a.test")])
    assert jar.header("http://a.test/") == "old=2; new=3"


def test_checkout_is_sticky_then_new_while_there_is_room_then_random():
    sessions = Sessions(SessionPool(size=2))
    first, second = sessions.checkout("a"), sessions.checkout("b")
    assert sessions.checkout("a") is first is not second
    assert {sessions.checkout(f"host-{n}") for n in range(40)} == {first, second}
    first.retire()
    assert sessions.checkout("a") not in (first, second)


def test_the_score_never_falls_below_zero_and_three_ends_a_session():
    sessions = Sessions(SessionPool())
    session, scores = sessions.checkout("a"), []
    for blocked in (False, True, False, True, True, True):
        assert sessions.is_usable(session)
        sessions.judge(session, blocked=blocked)
        scores.append(session.state.score)
    assert (scores, sessions.is_usable(session)) == ([0, 1, 0.5, 1.5, 2.5, 3.5], False)


def test_a_restored_pool_keeps_its_data_and_its_original_expiries(monkeypatch):
    start, before = time.time(), Sessions(SessionPool())
    session = before.checkout("a")
    session.jar.receive("http://a/", "short=1; Max-Age=100")
    session.state.user_data["page"] = 7
    stored = before.changes()
    assert before.changes() == {}

    monkeypatch.setattr(time, "time", lambda: start + 2990)
    after = Sessions(SessionPool())
    assert after.restore([*stored.values(), "{", '{"id": 1}']) == 2
    again = after.checkout("a")
    assert (again.state.id, again.state.user_data, again.state.uses) == (
        session.state.id,
        {"page": 7},
        2,
    )
    assert again.jar.header("http://a/") == ""
    monkeypatch.setattr(time, "time", lambda: start + 3010)
    assert after.checkout("a") is not again
    assert after.changes()[again.state.id] is None


def test_a_new_login_replaces_the_cookies_of_the_old():
    old, new = (Sessions(login=Login([Cookie("id", str(it), "a")], version=it)) for it in (1, 2))
    old.checkout("a")
    new.restore(old.changes().values())
    assert new.checkout("a").jar.header("http://a/") == "id=2"


@pytest.mark.parametrize(
    ("mime", "body", "query"),
    [
        (
            "application/json",
            b'{"a": {"b": [1, 2.0, true]}, "c": null, "d": "", "e": "x y~"}',
            "b=1&b.2_=2&b.3_=true&c=null&e=x+y%7E",
        ),
        ("text/plain;charset=UTF-8", b"not json", ""),
        (
            "multipart/form-data; boundary=x",
            b'--x\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--x--',
            "a=1",
        ),
        ("", b"\x00\xff", "__wb_post_data=AP8="),
        ("application/x-www-form-urlencoded", b"a=b c\n", "a=b c\n"),
    ],
)
def test_a_request_body_becomes_the_players_query_and_never_breaks_an_index_line(mime, body, query):
    assert body_as_query(mime, body) == query
    entry = {
        "url": "http://a.test/",
        "ts": "1",
        "digest": "",
        "mime": "",
        "status": 200,
        "offset": 0,
        "length": 1,
    }
    line = index_line({**entry, "method": "POST", "requestBody": query}, "f", 0)
    assert (line.split(b" ")[1], line.count(b"\n"), b"__wb_method=post" in line) == (b"1", 1, True)


def test_an_ad_list_may_be_plain_or_a_hosts_file(tmp_path):
    (tmp_path / "hosts").write_text(
        "\ufeffAds.test # Why\r\n0.0.0.0 b.test c.test\n127.0.0.1 localhost\n"
    )
    hosts = read_ad_hosts(tmp_path / "hosts")
    assert hosts == ["ads.test", "b.test", "c.test"]
    assert (is_ad("http://x.ads.test:8/", hosts), is_ad("http://roads.test/", hosts)) == (
        True,
        False,
    )


def test_texts_are_compared_in_utf_16_units():
    assert [text_likeness(*it) for it in (("", ""), ("abcd", "abed"), ("ab😀", "ab"))] == [
        1,
        0.75,
        0.5,
    ]
