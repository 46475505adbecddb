"""Tells routes which items they show, where `crawls`, `uploads` and `all-crawls` share them."""

from typing import Annotated

from fastapi import Depends, Request

from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.api.access import Viewer
from crawlyard.api.services import Use
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.store import ARCHIVED

SECTIONS: dict[str, ItemTypes] = {
    "crawls": ("crawl",),
    "uploads": ("upload",),
    "all-crawls": ARCHIVED,
}


async def _types(request: Request) -> ItemTypes:
    return SECTIONS[request.scope["path"].split("/")[4]]


Types = Annotated[ItemTypes, Depends(_types)]


async def _item(crawl_id: str, actor: Viewer, types: Types, catalog: Use[ItemCatalog]) -> Item:
    return await catalog.get(actor, crawl_id, types)


ViewedItem = Annotated[Item, Depends(_item)]
