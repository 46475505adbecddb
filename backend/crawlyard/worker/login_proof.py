"""Evidence that a login works: a page that a stranger sees differently."""

from dataclasses import dataclass

from crawlyard.protocol.sessions import WALLS, Look

ALIKE = 0.7
"""The share of the words that only strangers see which a page must have to look like theirs."""
_HIDING_STATUSES = (401, 403, 404)


@dataclass(frozen=True)
class Contrast:
    """One URL, as it looks with the login and without."""

    inside: Look
    outside: Look

    @property
    def is_plain(self) -> bool:
        """They differ in more than their words, which can also differ by chance."""
        inside, outside = self.inside, self.outside
        is_hidden = outside.status in _HIDING_STATUSES
        asks = set(outside.signs) - set(inside.signs)
        return is_hidden or bool(asks) or (inside.shows_login and not outside.shows_login)

    @property
    def own_words(self) -> set[str]:
        return set(self.inside.words) - set(self.outside.words)

    def looks_outside(self, look: Look) -> bool:
        """Whatever the site's language, and for any page of it."""
        inside, outside, words = self.inside, self.outside, set(look.words)
        if outside.status != inside.status:
            return look.status == outside.status
        if _place(outside.landing) != _place(inside.landing):
            return look.landing != look.url and _place(look.landing) == _place(outside.landing)
        theirs, ours = set(outside.words) - set(inside.words), self.own_words
        has_theirs = len(theirs & words) >= ALIKE * len(theirs)
        return bool(theirs or ours) and has_theirs and len(ours & words) <= len(ours) / 2


def can_prove(look: Look) -> bool:
    return look.status < 300 and not look.is_wall


def has_turned(before: Look, now: Look) -> bool:
    """It asks for a login in a way in which it did not."""
    new = set(now.signs) - set(before.signs)
    return bool(new & WALLS) or (bool(new) and not now.shows_login)


def has_turned_since_saving(saved: Look, now: Look) -> bool:
    """Days may lie between the two, and only one of them may have run its scripts."""
    new = set(now.signs) - set(saved.signs)
    if not saved.status:  # Nobody has seen it, and it may be no page at all.
        return "sent_to_login" in new
    if new & WALLS or now.status in (401, 403):
        return True
    if now.shows_login:
        return False
    if saved.shows_login:
        return True
    is_changed = len(set(now.words) & set(saved.words)) < len(saved.words) / 5
    # A notice is short, where a front page that has changed is not.
    return is_changed and now.status < 400 and 0 < len(now.words) <= 80


def _place(url: str) -> str:
    return url.partition("?")[0].partition("#")[0]
