"""Tells links that do something from links to pages, and takes trackers out of queries.

A word that some sites use to choose content, such as `ref`, `source` or `sid`, is in neither list:
a tracker left in costs a duplicate, and a key wrongly taken out costs a page.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote_plus

from crawlyard.urls.parse import host_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ACTIONS = _words(
    """
    add_to_cart addtocart add_to_basket addtobasket add_to_bag remove_from_cart remove_item
    undo_item empty_cart clear_cart update_cart buy_now
    add_to_wishlist addtowishlist remove_from_wishlist add_to_compare remove_from_compare
    apply_coupon remove_coupon coupon_code replytocom unsubscribe logout
    nonce _nonce _wpnonce csrf _csrf csrf_token csrftoken csrfmiddlewaretoken xsrf _xsrf
    xsrf_token authenticity_token __requestverificationtoken form_key sesskey
    """
)
_VERB_KEYS = _words("action act do cmd wc_ajax")
_VERBS = _words(
    """
    add_to_cart addtocart remove_from_cart add_to_wishlist buy_now delete remove trash
    logout log_out signout sign_out unsubscribe vote
    """
)
_ACTION_PATHS = tuple(
    f"/{it}/"
    for it in _words("logout log_out signout sign_out add_to_cart cart/add cart/change cart/clear")
)
_TRACKERS = _words(
    """
    gclid gclsrc dclid gbraid wbraid gad_source gad_campaignid srsltid _ga _gl fbclid igshid igsh
    msclkid twclid ttclid yclid ysclid li_fat_id epik rdt_cid irclickid cjevent
    mc_cid mc_eid mkt_tok _hsenc _hsmi __hstc __hssc __hsfp hsctatracking _kx vero_id vero_conv
    oly_anon_id oly_enc_id ck_subscriber_id s_kwcid ef_id _openstat wt.mc_id
    pk_campaign pk_kwd pk_source pk_medium pk_content phpsessid jsessionid
    """
)
_TRACKER_PREFIXES = ("utm_", "mtm_", "hsa_")
_PROTECTED = _words(
    """
    page paged pg p offset start cursor lang language locale hl category category_id cat tag
    id page_id post post_id article article_id doc docid doc_id document_id product_id sku
    title topic thread t v version
    """
)
# Their forms and records often carry such keys on pages that only show something.
_GOVERNMENTS = (".gov", ".gov.uk", ".mil", ".europa.eu")


def fold_keys(keys: Iterable[str]) -> frozenset[str]:
    """Spells query keys as the filter compares them: in lower case, with `_` for `-`."""
    return frozenset(map(_fold, keys))


def _fold(text: str) -> str:
    return unquote_plus(text).lower().replace("-", "_")


def _key(pair: str) -> str:
    """The folded key of a query's pair: `add-to-cart[7]=1` has the key `add_to_cart`."""
    return _fold(pair.partition("=")[0]).partition("[")[0]


@dataclass(frozen=True)
class QueryFilter:
    """Cleans the queries of URLs that have no fragment. Its keys come from `fold_keys`."""

    drops_actions: bool = True
    strips_trackers: bool = True
    strips_unprotected: bool = False
    more_actions: frozenset[str] = frozenset()
    more_trackers: frozenset[str] = frozenset()
    preserved: frozenset[str] = frozenset()

    def apply(self, url: str) -> str | None:
        """The URL without its trackers, or None if it is an action.

        What is kept stays as it was written.
        """
        address, _, query = url.partition("?")
        if not query:
            return url
        pairs = query.split("&")
        if self.drops_actions and not _is_governmental(url):
            exposed = (it for it in pairs if not self._protects(_key(it)))
            if any(map(self._acts, exposed)):
                return None
        kept = [it for it in pairs if not self._strips(_key(it))]
        return f"{address}?{'&'.join(kept)}" if any(kept) or kept == pairs else address

    def may_act(self, url: str) -> bool:
        """Whether to ask for it could change something. No switch makes that safe."""
        address, _, query = url.partition("?")
        path = f"/{_fold(address.split('/', 3)[3])}/"
        return any(it in path for it in _ACTION_PATHS) or any(map(self._acts, query.split("&")))

    def _acts(self, pair: str) -> bool:
        key = _key(pair)
        is_command = key in _VERB_KEYS and _fold(pair.partition("=")[2]) in _VERBS
        return is_command or key in _ACTIONS or key in self.more_actions

    def _protects(self, key: str) -> bool:
        return key in _PROTECTED or key in self.preserved

    def _strips(self, key: str) -> bool:
        if self._protects(key):
            return False
        tracks = key in _TRACKERS or key in self.more_trackers or key.startswith(_TRACKER_PREFIXES)
        return self.strips_unprotected or (self.strips_trackers and tracks)


def _is_governmental(url: str) -> bool:
    return f".{host_of(url).partition(':')[0]}".endswith(_GOVERNMENTS)
