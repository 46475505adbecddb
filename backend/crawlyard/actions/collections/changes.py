"""Describes what members may set on a collection or the gallery, and tells if that publishes more.

A read-only organisation may show the public nothing new, but may still take access away.
"""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from crawlyard.domain.collections.collection import Access, ItemCollection
from crawlyard.domain.orgs.org import Org
from crawlyard.protocol.wire import HttpUrl, Label, Name, Text, WireModel

ItemIds = Annotated[list[Name], Field(max_length=1000)]
_NARROWEST_FIRST = get_args(Access)


class _CollectionFields(WireModel):
    slug: Name | None = None
    description: Text | None = None
    caption: Annotated[str, Field(max_length=1000)] | None = None
    access: Access | None = None
    is_public: bool | None = None
    allow_public_download: bool | None = None

    def sent(self, stored: ItemCollection | None = None) -> dict[str, Any]:
        """Returns the fields to set. Null clears a text, and leaves any other field as it is."""
        fields = self.model_dump(
            by_alias=False, exclude_unset=True, exclude={"is_public", "crawl_ids"}
        )
        # A collection that is read, edited and sent back has both. Beside `access` the flag never
        # publishes, or a repeat of a request that made the collection private would undo it.
        flag_wins = self.is_public is False and stored is not None and stored.is_public
        if self.is_public is not None and (self.access is None or flag_wins):
            fields["access"] = "public" if self.is_public else "private"
        return {k: v for k, v in fields.items() if v is not None or k in ("description", "caption")}


class CollectionIn(_CollectionFields):
    name: Label
    crawl_ids: ItemIds | None = None


class CollectionChange(_CollectionFields):
    name: Label | None = None

    def publishes_more(self, stored: ItemCollection) -> bool:
        sent = self.sent(stored)
        access = sent.pop("access", stored.access)
        if access == "private":
            return False
        if sent.get("allow_public_download") is False:
            del sent["allow_public_download"]
        widens = _NARROWEST_FIRST.index(access) > _NARROWEST_FIRST.index(stored.access)
        return widens or _differs(stored, sent)


class PublicProfile(WireModel):
    enable_public_profile: bool | None = None
    public_description: Text | None = None
    public_url: Annotated[HttpUrl | None, BeforeValidator(lambda url: url or None)] = None

    def sent(self) -> dict[str, Any]:
        """Returns the fields to set. Null clears a text, and leaves the switch as it is."""
        fields = self.model_dump(by_alias=False, exclude_unset=True)
        if self.enable_public_profile is None:
            fields.pop("enable_public_profile", None)
        return fields

    def publishes_more(self, stored: Org) -> bool:
        sent = self.sent()
        is_open = sent.get("enable_public_profile", stored.enable_public_profile)
        return bool(is_open) and _differs(stored, sent)


def _differs(stored: Org | ItemCollection, sent: dict[str, Any]) -> bool:
    """Tells if anything would change. Forms send back what they showed, and a blank for null."""
    return any((value or None) != (getattr(stored, name) or None) for name, value in sent.items())
