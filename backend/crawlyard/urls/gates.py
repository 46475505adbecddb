"""Tells from URLs whether a reader is being sent to a gate, such as a consent or login page."""

from crawlyard.urls.login_words import is_login_url
from crawlyard.urls.parse import host_of, resolve, site_relative, without_fragment
from crawlyard.urls.words import UrlWords, vocabulary, words_of

_GATES = vocabulary(
    """
    consent collect-consent cookie-consent cookie-wall cookie-check cookie-gate privacy-gate
    zustimmung einwilligung consentement toestemming age-gate age-check age-verification
    verify-age over-18 captcha bot-check challenge interstitial paywall
    """
)
_TOPICS = vocabulary(
    """
    cookie cookies privacy gdpr policy terms legal disclaimer datenschutz age verify gate
    account accounts admin user users auth session register registration sign-up join password
    """
)
"""Subjects of pages that people ask for, and that look like gates."""
_OWN_AREAS = vocabulary(
    """
    account admin administrator wp-admin user-account customer-account konto mein-konto compte
    mon-compte cuenta mi-cuenta
    """
)
_OWN_PAGES = vocabulary("accounts user profile settings orders wishlist cart checkout")
"""These are the reader's own only at the end of a path: `/user/12` is somebody else's."""
_TRACKING_KEYS = vocabulary("from src source ref referer referrer redirected rdfrom utm")


def names_gate(url: str) -> bool:
    """Whether the URL says that it is a gate, as `/consent/` and `/wp-login.php` do."""
    return is_login_url(url) or any("".join(it) in _GATES for it in _parts(url))


def may_name_gate(url: str) -> bool:
    """Whether someone who asks for the URL would expect a form, or a text about cookies."""
    words = {
        "".join(it[at : at + n]) for it in _parts(url) for at in range(len(it)) for n in (1, 2)
    }
    return is_login_url(url) or not words.isdisjoint(_GATES | _TOPICS)


def is_readers_own(url: str) -> bool:
    """Whether the URL is of the reader's account or the site's admin, which nobody else sees."""
    names = [it.name.removeprefix("my") for it in UrlWords.of(url).segments]
    return not (_OWN_AREAS.isdisjoint(names) and _OWN_PAGES.isdisjoint(names[-1:]))


def has_way_back(url: str, asked: str) -> bool:
    """Whether the URL's query holds the URL that was asked for, in order to return there."""
    wanted = _address(asked)
    return _address(url) != wanted and any(
        it.value.startswith(("/", "http"))
        and _TRACKING_KEYS.isdisjoint(it.key_words)
        and _address(resolve(asked, it.value) or url) == wanted
        for it in UrlWords.of(url).parameters
    )


def diverts_to_gate(asked: str, target: str) -> bool:
    """Whether the two URLs alone show that `target` stands between a reader and `asked`."""
    return has_way_back(target, asked) and may_name_gate(target) and not names_gate(asked)


def _address(url: str) -> str:
    return site_relative(without_fragment(url)).partition("?")[0].rstrip("/")


def _parts(url: str) -> list[tuple[str, ...]]:
    """The words of a URL's subdomain and of each of its last segments."""
    labels = host_of(url).split(".")
    parts = [it.words for route in UrlWords.of(url).routes() for it in route[-2:]]
    return [*parts, words_of(labels[0])] if len(labels) > 2 else parts
