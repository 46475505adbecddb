"""The main job, on a real site."""

import subprocess
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import debian_docs


@pytest.fixture
def docs_url():
    try:
        with debian_docs.serving() as url:
            yield url
    except debian_docs.Unavailable as reason:
        pytest.skip(str(reason))


def path_of(url):
    parts = urlsplit(url)
    path = unquote(parts.path) + ("index.html" if parts.path.endswith("/") else "")
    return path + (f"?{unquote(parts.query)}" if parts.query else "")


def test_the_pages_that_wget_finds_come_back_byte_for_byte(org, docs_url, tmp_path):
    mirror = tmp_path / "wget"
    options = ["-r", "-l", "inf", "--follow-tags=a", "-nH", "--restrict-file-names=nocontrol"]
    subprocess.run([*debian_docs.wget(docs_url), *options, "-P", mirror, docs_url], check=False)
    expected = {f"/{it.relative_to(mirror)}": it for it in mirror.rglob("*") if it.is_file()}
    assert len(expected) > 2000

    crawl = org.crawl(docs_url, renderer="http")

    pages = crawl.pages()
    found = [page["url"] for page in pages if page["status"] == 200]
    assert sorted(map(path_of, found)) == sorted(expected)
    assert {page["status"] for page in pages} <= {200, 404}
    download = crawl.download()
    assert download.page_urls == sorted(page["url"] for page in pages)
    for url in found:
        assert download.captures[url].body == expected[path_of(url)].read_bytes(), url
    for url, capture in download.captures.items():
        if capture.status == 200:
            assert capture.body == debian_docs.served_bytes(unquote(urlsplit(url).path)), url
    assert any(url.endswith(".css") for url in download.captures)
    assert len(download.files) == 1
    download.validate(tmp_path)
