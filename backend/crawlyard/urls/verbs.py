"""The verbs with which applications name their changes, by how little else they can mean.

`delete` needs nothing more to count, `publish` needs something to act on, and `archive`, which also
names views, must stand beside an id or be the value of a key such as `action`.
"""

from enum import IntEnum

from crawlyard.urls.words import vocabulary


class Force(IntEnum):
    """How surely a word names a change, as opposed to a view or a thing."""

    NONE = 0
    ALSO_A_NOUN = 1
    CHANGES = 2
    DESTROYS = 3


_VERBS = {
    Force.DESTROYS: vocabulary(
        """
        delete del remove destroy erase purge wipe truncate rollback revert undo undelete clear
        flush reset revoke uninstall deactivate unsubscribe unpublish toggle reboot shutdown
        löschen loeschen entfernen supprimer effacer eliminar borrar excluir elimina verwijderen
        verwijder slet radera usun удалить 删除 削除
        """
    ),
    Force.CHANGES: vocabulary(
        """
        approve unapprove reject decline accept publish enable disable activate restore untrash
        cancel discard dismiss subscribe follow unfollow like unlike dislike vote upvote downvote
        unwatch unstar unflag pin unpin lock unlock ban unban unblock mute unmute suspend promote
        demote retire reopen unarchive unhide duplicate clone restart resend regenerate rebuild
        reindex impersonate masquerade patrol move-up move-down add-to-cart add-to-basket
        """
    ),
    Force.ALSO_A_NOUN: vocabulary(
        """
        archive trash spam watch star flag block close resolve complete done hide move copy merge
        assign join leave confirm send save set update add create insert install run execute start
        stop kill retry drop empty favorite favourite bookmark sticky mark edit
        """
    ),
}
FORCE = {verb: force for force, verbs in _VERBS.items() for verb in verbs}
_PREFIXES = tuple(it for it, force in FORCE.items() if force > Force.ALSO_A_NOUN and len(it) > 4)
_ENDINGS = ("ed", "ing", "ers", "ion", "ation", "lation", "ment", "able", "ance", "list", "log")
"""After a verb, these make a word for a thing: `followers`, `acceptance`."""
_MARKED_AS = ("read", "unread", "all", "as", "seen", "spam", "done", "patrolled", "complete")
READING = vocabulary("get list load fetch view show read search query find check count poll status")
NAMES_VIEWS = vocabulary(
    """
    archive watch star flag block move copy merge join confirm send save set update create insert
    install run execute start stop empty bookmark mark edit
    """
)
"""In front of an id, these as often show the thing as change it: `/watch/7`."""
REMOVING = vocabulary("delete del remove destroy purge")
"""These count wherever they stand."""


def force_of(word: str) -> Force:
    """The force of a word, even of one that is run together, such as `deletecomment`."""
    if word in FORCE:
        return FORCE[word]
    if word.startswith("mark") and word[4:].startswith(_MARKED_AS):
        return Force.CHANGES
    if word.endswith(("delete", "remove")) or word in ("delid", "deleteid"):
        return Force.DESTROYS
    if word.startswith(_PREFIXES):
        verb = next(it for it in _PREFIXES if word.startswith(it))
        rest = word[len(verb) :]
        if len(rest) > 2 and not rest.startswith(_ENDINGS):
            return Force.CHANGES
    return Force.NONE
