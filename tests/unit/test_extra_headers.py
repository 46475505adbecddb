import pytest

from crawlyard.protocol.extra_headers import ExtraHeaders


@pytest.mark.parametrize(
    ("seed", "get_them", "do_not"),
    [
        ("www.a.co.uk", ["a.co.uk", "www.a.co.uk", "x.y.a.co.uk"], ["b.co.uk", "a.co.uk:8000"]),
        ("docs.a.test:8000", ["www.docs.a.test:8000"], ["a.test:8000", "docs.a.test"]),
        ("www.gov.uk", ["www.gov.uk", "assets.www.gov.uk"], ["gov.uk", "leeds.gov.uk"]),
        ("github.io", ["github.io"], ["ann.github.io", "www.github.io"]),
        ("amazonaws.com", ["www.amazonaws.com"], ["bucket.s3.amazonaws.com"]),
        ("[::1]:8000", ["[::1]:8000"], ["[::2]:8000"]),
        ("127.0.0.1", ["127.0.0.1"], ["127.0.0.2"]),
    ],
)
def test_headers_stay_within_the_seeds_registrable_domain(seed, get_them, do_not):
    headers = ExtraHeaders.for_sites_of({"X-Key": "1"}, [f"http://{seed}/"])
    assert [it for it in get_them + do_not if headers.added_to({}, f"http://{it}/")] == get_them
