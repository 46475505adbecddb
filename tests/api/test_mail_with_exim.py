"""The SMTP client, against a mail server that operators really run."""

from urllib.parse import quote
from uuid import uuid4

import pytest

from crawlyard.clients.mail import MailNotSent, send_mail
from crawlyard.settings import Settings
from tests.support.exim import PASSWORDS, exim
from tests.support.waiting import eventually

pytestmark = pytest.mark.outside
TEXT = f"Zoë invites you.\n.\nhttps://crawl.test/join?token={'x' * 1200}\n"


@pytest.fixture(scope="module")
def server(authority):
    with exim(authority.issue_cert("127.0.0.1")) as it:
        yield it


@pytest.fixture
def send(server, authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def send(to, scheme="smtp", user="me", password=None, port_of=None, **settings):
        login = f"{user}:{quote(password or PASSWORDS[user], safe='')}@" if user else ""
        url = f"{scheme}://{login}127.0.0.1:{server.ports[port_of or scheme]}"
        chosen = {"smtp_url": url, "ca_bundle": tmp_path / "ca.pem", "public_url": None} | settings
        send_mail(Settings(**chosen), to, "Join Æ", TEXT)

    return send


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
@pytest.mark.parametrize(
    ("user", "public_url", "greeting"),
    [("me", None, "[127.0.0.1]"), ("zoe", "https://crawl.example.org:8443", "crawl.example.org")],
)
def test_a_letter_arrives_encrypted_and_logged_in(server, send, scheme, user, public_url, greeting):
    to = f"{uuid4().hex}@example.com"
    send(to, scheme, user, public_url=public_url)
    (letter,) = eventually(lambda: server.letters_to(to))
    assert (letter["Subject"], letter.get_content()) == ("Join Æ", TEXT)
    assert "with esmtpsa" in letter["Received"]
    (line,) = [
        it
        for it in (server.folder / "main.log").read_text().splitlines()
        if letter["Message-ID"].strip("<>") in it
    ]
    assert f"H=({greeting})" in line
    assert f"A=plain:{user}" in line


@pytest.mark.parametrize(
    ("to", "choices", "said", "is_final"),
    [
        ("unknown", {}, "refused the address: 550 5.1.1 no such mailbox", True),
        ("wary", {}, "refused the letter: 554 5.7.1 spam", True),
        ("full", {}, "452 4.2.2 the mailbox is full", False),
        ("anyone", {"user": None}, "530 log in first", False),
        ("anyone", {"password": "wrong"}, "login in CRAWLYARD_SMTP_URL: 535", False),
        ("anyone", {"password": "wröng"}, "login in CRAWLYARD_SMTP_URL: 535", False),
        ("anyone", {"ca_bundle": None}, "CRAWLYARD_CA_BUNDLE", False),
        ("anyone", {"ca_bundle": None, "scheme": "smtps"}, "CRAWLYARD_CA_BUNDLE", False),
        ("anyone", {"scheme": "smtps", "port_of": "smtp"}, "465 takes smtps://", False),
    ],
)
def test_a_failure_names_its_cause(send, to, choices, said, is_final):
    with pytest.raises(MailNotSent, match=said) as raised:
        send(f"{to}@example.com", **choices)
    assert raised.value.is_final is is_final
