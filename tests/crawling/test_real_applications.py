"""An administrator's crawl of other people's applications changes nothing and misses nothing."""

from urllib.parse import unquote

import pytest

from tests.support.client import ok
from tests.support.debian import Unavailable
from tests.support.django_admin import DjangoAdmin
from tests.support.mediawiki import MediaWiki
from tests.support.reports import urls_of

pytestmark = pytest.mark.outside
NEAR = r"index\.php/[^:]+$|action=(history|rollback|watch|delete)|UserLogout"
# Its filters and orders combine without end, and "View on site" leads to another host.
DJANGO_EXCLUDES = [r"\?(?!next)", "/admin/r/"]


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    try:
        application = MediaWiki(tmp_path_factory.mktemp("wiki"))
    except Unavailable as reason:
        pytest.skip(str(reason))
    yield application
    application.stop()


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    application = DjangoAdmin(tmp_path_factory.mktemp("django"), articles=12)
    yield application
    application.stop()


def assert_has_articles(crawl, wiki):
    texts = {it["url"]: it.get("text", "") for it in crawl.download().pages}
    for path, title in wiki.articles.items():
        assert f"The finished article on {title}." in texts[wiki.url(path)]
    assert not [url for url, text in texts.items() if "Login required" in text]


@pytest.mark.parametrize("renderer", ["http", None])
def test_mediawiki_is_the_same_afterwards(org, wiki, renderer):
    wiki.set_private(False)
    before, workflow = wiki.content(), {"profileid": wiki.new_profile(org)}
    # Its views of logs and changes combine into many. The browser gets fewer, as it is slower.
    scope = {"scopeType": "host", "exclude": "[?&](days|limit)="} if renderer else {"include": NEAR}
    scope["allowTraps"] = ["action=history"]  # The links that roll back are there.
    seed = wiki.url("/index.php/Contents")
    crawl = org.start(seed, renderer=renderer, depth=3, workflow=workflow, **scope)
    crawl.wait(seconds=600)
    assert wiki.content() == before
    assert_has_articles(crawl, wiki)
    skipped = [unquote(it) for it in urls_of(crawl, reason="action")]
    assert sum("action=rollback" in it for it in skipped) >= len(wiki.articles)
    assert any("Special:UserLogout" in it for it in skipped)
    assert "UserLogout" not in wiki.log.read_text()


def test_mediawikis_scripts_save_no_preferences(org, wiki):
    before, workflow = wiki.content(), {"profileid": wiki.new_profile(org)}
    seed = wiki.url("/index.php/Special:RecentChanges?limit=100&days=3&enhanced=0")
    # The page polls, so it never becomes quiet.
    crawl = org.crawl(seed, renderer=None, scopeType="page", behaviorTimeout=10, workflow=workflow)
    assert wiki.content() == before
    assert "/api.php" in urls_of(crawl, reason="action")


@pytest.mark.parametrize("is_private", [True, False])
def test_mediawiki_pauses_a_crawl_whose_profile_has_expired(org, wiki, is_private):
    wiki.set_private(is_private)
    profile = wiki.new_profile(org)
    wiki.end_sessions()
    seed, workflow = wiki.url("/index.php/Contents"), {"profileid": profile}
    crawl = org.start(seed, depth=1, exclude="Special:", workflow=workflow).wait("paused")
    assert (crawl.pages(), "The login has expired" in crawl.info()["stateReason"]) == ([], True)
    wiki.log_in_again(org, profile)
    ok(crawl.post("/resume"))
    assert_has_articles(crawl.wait(), wiki)


@pytest.mark.parametrize("renderer", ["http", None])
def test_django_admin_is_the_same_afterwards(org, django, renderer):
    workflow = {"profileid": django.new_profile(org)}
    before = django.content()
    crawl = org.start(
        django.url("/admin/"), renderer=renderer, exclude=DJANGO_EXCLUDES, workflow=workflow
    )
    assert set(django.articles) < set(crawl.wait(seconds=600).paths())
    assert (django.content(), crawl.info()["errorPageCount"]) == (before, 0)
    assert len(urls_of(crawl, reason="action")) >= len(django.articles)


def test_django_admin_pauses_a_crawl_whose_login_ends_and_gives_every_page_after(org, django):
    profile = django.new_profile(org)
    config = {"exclude": DJANGO_EXCLUDES, "allowTraps": ".", "workflow": {"profileid": profile}}
    whole = org.crawl(django.url("/admin/"), **config).paths()
    crawl = org.start(django.url("/admin/"), pageExtraDelay=1, **config).wait_for_pages(3)
    django.end_sessions()
    assert "The login has expired" in crawl.wait("paused").info()["stateReason"]
    django.log_in_again(org, profile)
    ok(crawl.post("/resume"))
    assert crawl.wait().paths() == whole
    assert not [it for it in crawl.download().pages if "Log in" in it["title"]]
