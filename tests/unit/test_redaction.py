import base64
import gzip
import json
import random
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlyard.capture.redaction.redactor import redactor_for
from crawlyard.capture.redaction.signs import looks_random, names_a_secret
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.sessions import Cookie, Login

PROFILE = Login([Cookie("theme", "dark", "a.test")])


def stored(body, content_type="", profile=PROFILE):
    return redactor_for(profile, {}, None).body(content_type, body.encode()).decode()


@pytest.mark.parametrize(
    "body",
    [
        "q=otters&user%5Bpassword%5D=#&page=2",
        "q=otters&variables=%7B%22apiKey%22%3A%22#%22%7D",
        "%7B%22pwd%22%3A%22#%22%7D",
        '{"q":"otters","variables":{"input":[{"newPassword":"#","theme":"dark"}]}}',
        '{"credentials":{"x":["#"]},"remember":true,"token":null}',
        '[{"name":"_wpnonce","value":"#"},{"name":"q","value":"otters"}]',
        r'{"query":"{ logIn(pin: \"#\", page: 2) { name } }"}',
        r'{"data":"{\"csrfmiddlewaretoken\":\"#\"}"}',
        '{"sesskey":"#"}\n{"q":"otters"}',
        '<r><wsse:Password Type="text">#</wsse:Password><q>otters</q></r>',
        "<r><auth><a>#</a></auth><q access_token='#'>otters</q></r>",
        '<r><param name="passwd">#</param><input name="otp" value="#"/></r>',
        "<member><name>secret</name><value><string>#</string></value></member>",
        '[["password","#"],["q","otters"],["q","otters","pin","#","page",2]]',
        '[{"field":"password","value":"#"},{"newValue":"#","label":"Your password"}]',
        '{"psw":"#","userpass":"#","loginpw":"#","pswd":"#"}',
        '[["password","#"]]\n{"field":"password","value":"#"}',
        "f[0][name]=password&f[0][value]=#&f[1][name]=q&f[1][value]=otters",
        "Passphrase: #\nq: otters",
    ],
)
def test_a_secrets_name_hides_its_value_and_nothing_else(body):
    assert stored(body.replace("#", "sesame")) == body.replace("#", "******")


@pytest.mark.parametrize(
    "body",
    [
        "q=river+otters&author=Ann&passengers=2&since=2024-01-15T10%3A00%3A00Z&theme=dark",
        '{ "id": "550e8400-e29b-41d4-a716-446655440000", "nextPageToken": "CiAKGjBpNDd2Nmp2" }',
        '{"bypass":"cache","compass":"north","stopwords":["a","the"],"field":"q","value":"token"}',
        '{"operationName":"GetUserProfile","key":"home","after":"Y3Vyc29yOjEwMjQ4Nw=="}',
    ],
)
def test_ordinary_fields_are_kept_byte_for_byte(body):
    assert stored(body) == body


@pytest.mark.parametrize("name", ["X-XSRF-TOKEN", "authenticity_token", "PHPSESSID", "pass2"])
def test_names_are_read_in_any_style(name):
    assert names_a_secret(name)


def test_a_comparison_with_a_secret_is_hidden():
    assert stored('["password","=","sesame","q"]') == '["password","*","******","q"]'


SECRET = "open sesame&co/é"
BASIC = f"Basic {base64.b64encode(f'ann:{SECRET}'.encode()).decode()}"


@pytest.mark.parametrize(
    ("profile", "logins", "headers"),
    [
        (Login([Cookie("x", quote(SECRET), "a.test")]), {}, {}),
        (Login(local_storage={"http://a.test": {"x": SECRET}}), {}, {}),
        (Login(local_storage={"http://a.test": {"x": json.dumps({"auth": [SECRET]})}}), {}, {}),
        (None, {"http://a.test": f"ann:{SECRET}"}, {}),
        (None, {}, {"X-Anything": SECRET}),
        (None, {}, {"Cookie": f"a=b; x={quote(SECRET)}"}),
        (None, {}, {"Authorization": BASIC}),
    ],
)
def test_each_way_of_logging_in_makes_its_secrets_known(profile, logins, headers):
    redactor = redactor_for(profile, logins, ExtraHeaders.for_sites_of(headers, ["http://a.test/"]))
    encoded = base64.b64encode(f"x{SECRET}".encode()).decode()
    for body in (SECRET, f"id={quote(SECRET)}", json.dumps({"id": SECRET}), f"<a>{SECRET}</a>"):
        assert b"sesame" not in redactor.body("", body.encode())
    assert encoded[4:-4].encode() not in redactor.body("", f'{{"id":"{encoded}"}}'.encode())
    assert "sesame" not in redactor.request_header("Referer", f"http://a.test/?x={quote(SECRET)}")
    assert redactor.request_header("X-Never-Seen", "1") == "[redacted]"
    assert redactor.hides_response_header("Set-Cookie")


def test_a_password_that_is_also_a_fields_name_leaves_that_field_secret():
    redactor = redactor_for(None, {"http://a.test": "ann:password"}, None)
    for body in (b"password=sesame", b"<password>sesame</password>"):
        assert b"sesame" not in redactor.body("", body)


def test_a_cookie_or_token_from_during_the_crawl_becomes_known():
    redactor = redactor_for(PROFILE, {}, None)
    redactor.learn([("X-CSRF-Token", "sesame")], ["renewed=open-the-door; Path=/"])
    assert redactor.body("", b"a=sesame&b=open-the-door") == b"a=******&b=*************"


@pytest.mark.parametrize(
    "alphabet", ["0123456789abcdef", string.ascii_letters + string.digits + "-_"]
)
def test_a_random_value_is_mostly_hidden_under_any_name(alphabet):
    chance = random.Random(1)
    tokens = ["".join(chance.choices(alphabet, k=32)) for _ in range(500)]
    assert all(map(looks_random, tokens))
    assert min(stored(f"zz={it}").count("*") for it in tokens) >= 24


def test_what_cannot_be_read_is_left_out():
    redactor = redactor_for(PROFILE, {}, None)
    secret = '{"password":"sesame"}'
    for body in (gzip.compress(secret.encode()), secret.encode("utf-16-le"), b"[" * 10**5):
        assert redactor.body("application/json", body) == b""

    def multipart(*contents):
        head = b'--x\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
        return (
            b"".join(head % it for it in zip((b"q", b"pw", b"f"), contents, strict=True)) + b"--x--"
        )

    sent = multipart(b"otters", b"one\r\ntwo", b"\xff" * 10**6)
    kept = redactor.body("multipart/form-data; boundary=x", sent)
    assert kept == multipart(b"otters", b"********", b"")


def test_rendered_markup_keeps_no_value_of_an_unseen_field():
    markup = '<input name="q" value="otters"><input%s type="hidden"><input type="password"%s>'
    filled = markup % (' value="a>b"', ' value="sesame"')
    assert redactor_for(PROFILE, {}, None).markup(filled) == markup % ("", "")


def test_a_crawl_with_no_login_is_archived_as_it_was_sent():
    redactor = redactor_for(None, {}, ExtraHeaders({"Accept-Language": "de"}, frozenset()))
    assert redactor.body("", b"token=1") == b"token=1"
    assert redactor.request_header("X-Api-Key", "1") == "1"


@given(st.lists(st.sampled_from([*"{}[]<>/\"'\\=&:,% \n\0é", "pw", "name", "\\ud800", "%ff"])))
def test_no_body_is_too_odd(pieces):
    assert "sesame" not in stored("".join(pieces) + "\n password=sesame")
