"""`crawls`, `uploads` and `all-crawls` share routes, and differ in the items that they show."""

from typing import Annotated

from fastapi import Depends, Request

from crawlyard.api.access import ThePlatform, Viewer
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


async def _item(crawl_id: str, member: Viewer, types: Types, platform: ThePlatform) -> Item:
    return await platform.items.get(member.org_id, crawl_id, types=types)


ViewedItem = Annotated[Item, Depends(_item)]
