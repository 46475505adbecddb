import pytest

from crawlyard.clients.mail import ehlo_name, send_mail
from crawlyard.localstack.ports import free_port
from crawlyard.settings import Settings
from tests.support.smtp import LOGIN, smtp_server


@pytest.mark.parametrize(
    ("public_url", "address", "name"),
    [
        ("https://Crawl.Example.org.:8443/x", "10.0.0.5", "crawl.example.org"),
        ("https://bücher.example", "10.0.0.5", "xn--bcher-kva.example"),
        (None, "10.0.0.5", "[10.0.0.5]"),
        (None, "fe80::1%eth0", "[IPv6:fe80::1]"),
        ("http://crawlyard:8000", "10.0.0.5", "[10.0.0.5]"),
        ("http://my_api.internal", "10.0.0.5", "[10.0.0.5]"),
        ("http://app.localhost", "10.0.0.5", "[10.0.0.5]"),
        ("http://192.0.2.10", "10.0.0.5", "[10.0.0.5]"),
        ("http://[2001:db8::1]", "10.0.0.5", "[10.0.0.5]"),
        ("http://a..b", "10.0.0.5", "[10.0.0.5]"),
    ],
)
def test_the_greeting_is_a_full_name_or_an_address(public_url, address, name):
    assert ehlo_name(public_url, address) == name


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_both_kinds_of_tls(scheme, authority, tmp_path):
    authority.cert_pem.write_to_path(bundle := tmp_path / "ca.pem")
    port = free_port()
    settings = Settings(
        smtp_url=f"{scheme}://{LOGIN}@127.0.0.1:{port}", ca_bundle=bundle, public_url=None
    )
    with smtp_server(port, authority, scheme) as received:
        send_mail(settings, "guest@example.com", "Join Æ", "Zoë invites you.")
    (letter,) = received
    assert (letter.greeting, letter.raw.isascii()) == ("[127.0.0.1]", True)
    assert letter.get_content().strip() == "Zoë invites you."
