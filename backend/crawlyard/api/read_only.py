"""What a read-only organisation may not do: delete anything, or show the public anything new.

It may still take access away. Calls that store more are refused where they check the quotas,
by `Org.refusal_to_write`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, get_args
from uuid import UUID

from fastapi import Request
from pydantic import TypeAdapter

from crawlyard.domain.collections.collection import Access, ItemCollection
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.org import Org

_NARROWEST_FIRST = get_args(Access)
_FLAG = TypeAdapter(bool)
_DELETES_NO_CONTENT = frozenset(
    {
        "cancel_extract",
        "cancel_scrape_job",
        "close_browser",
        "delete_invite",
        "remove_exclusion",
        "revoke_api_key",
        "delete_org",  # Read-only is the superuser's hold on the members, and this call is theirs.
    }
)


@dataclass(frozen=True)
class _Call:
    org: Org
    request: Request

    async def body(self) -> Any:
        """Read with the route's own model, so that no other spelling gets past."""
        model = self.request.scope["route"].body_field.field_info.annotation
        return model.model_validate(await self.request.json())

    async def collection(self) -> ItemCollection:
        collection_id = UUID(self.request.path_params["coll_id"])
        found: ItemCollection = await self.request.app.state.wiring.get(CollectionStore).get(
            self.org.id, collection_id
        )
        return found


async def refuse_if_read_only(org: Org, request: Request) -> None:
    if org.read_only and await _deletes_or_publishes(_Call(org, request)):
        raise org.read_only_refusal()


async def _deletes_or_publishes(call: _Call) -> bool:
    request, name = call.request, call.request.scope["route"].name
    if depends := _DEPENDS_ON_THE_CALL.get(name):
        try:
            return await depends(call)
        except ValueError:  # What cannot be read cannot be shown to be harmless.
            return True
    deletes = request.method == "DELETE" or (
        request.method == "POST" and request.scope["path"].rstrip("/").endswith("/delete")
    )
    return deletes and name not in _DELETES_NO_CONTENT


async def _discards(call: _Call) -> bool:
    return _FLAG.validate_python(call.request.query_params.get("discard", False))


async def _is_published(call: _Call) -> bool:
    return (await call.collection()).is_public


async def _is_private(call: _Call) -> bool:
    """Taking an item out of a published collection takes access away, and so is allowed."""
    return not await _is_published(call)


async def _creates_published(call: _Call) -> bool:
    return bool((await call.body()).sent().get("access", "private") != "private")


async def _publishes_more(call: _Call) -> bool:
    collection = await call.collection()
    sent = (await call.body()).sent(collection)
    access = sent.pop("access", collection.access)
    if access == "private":
        return False
    if sent.get("allow_public_download") is False:
        del sent["allow_public_download"]
    widens = _NARROWEST_FIRST.index(access) > _NARROWEST_FIRST.index(collection.access)
    return widens or _changes(collection, sent)


async def _changes_open_gallery(call: _Call) -> bool:
    sent = (await call.body()).model_dump(by_alias=False, exclude_unset=True)
    if sent.get("enable_public_profile") is None:
        sent["enable_public_profile"] = call.org.enable_public_profile
    return bool(sent["enable_public_profile"]) and _changes(call.org, sent)


async def _moves_item(call: _Call) -> bool:
    """Judges an item's new set of collections as adding to each, or removing from it, would be."""
    body, org_id = await call.body(), call.org.id
    if "collection_ids" not in body.model_fields_set:
        return False
    item = await call.request.app.state.wiring.get(ItemStore).get(
        org_id, call.request.path_params["crawl_id"]
    )
    wanted = set(body.collection_ids or ())
    for changed in wanted ^ set(item.collection_ids):
        if (changed in wanted) == (
            await call.request.app.state.wiring.get(CollectionStore).get(org_id, changed)
        ).is_public:
            return True
    return False


def _changes(record: Org | ItemCollection, sent: dict[str, Any]) -> bool:
    """Forms send back what they showed, and a blank for what was not set."""
    return any((value or None) != (getattr(record, name) or None) for name, value in sent.items())


_DEPENDS_ON_THE_CALL: dict[str, Callable[[_Call], Awaitable[bool]]] = {
    "cancel_crawl": _discards,
    "create_collection": _creates_published,
    "update_collection": _publishes_more,
    "add_to_collection": _is_published,
    "remove_from_collection": _is_private,
    "set_home_page": _is_published,
    "set_public_profile": _changes_open_gallery,
    "update_crawl": _moves_item,
}
