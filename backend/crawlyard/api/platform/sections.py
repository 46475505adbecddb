"""`crawls`, `uploads` and `all-crawls` share routes, and differ in the items that they show."""

from typing import Annotated

from fastapi import Depends, Request

from crawlyard.api.access import Viewer
from crawlyard.api.services import Use
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.store import ARCHIVED, ItemStore

SECTIONS: dict[str, ItemTypes] = {
    "crawls": ("crawl",),
    "uploads": ("upload",),
    "all-crawls": ARCHIVED,
}


async def _types(request: Request) -> ItemTypes:
    return SECTIONS[request.scope["path"].split("/")[4]]


Types = Annotated[ItemTypes, Depends(_types)]


async def _item(crawl_id: str, actor: Viewer, types: Types, item_store: Use[ItemStore]) -> Item:
    return await item_store.get(actor.org_id, crawl_id, types=types)


ViewedItem = Annotated[Item, Depends(_item)]
