import hashlib
from typing import Annotated

from fastapi import Query, Request, Response

from crawlyard.actions.seal import manifest_of
from crawlyard.api.access import ThePlatform, Viewer
from crawlyard.api.ranges import attachment, ranged_response
from crawlyard.api.routing import public_router
from crawlyard.archive.multi_wacz import InnerWacz, Piece, Span, lay_out
from crawlyard.errors import Invalid

router = public_router("crawls", "/orgs/{oid}/crawls/{crawl_id}")


@router.head("/download", include_in_schema=False)
@router.get("/download", response_class=Response)
async def download_crawl(
    crawl_id: str,
    request: Request,
    member: Viewer,
    platform: ThePlatform,
    prefer_single: Annotated[bool, Query(alias="preferSingleWACZ")] = False,
) -> Response:
    item = await platform.items.get(member.org_id, crawl_id)
    files = await platform.files.of_item(member.org_id, crawl_id)
    if not files:
        raise Invalid("no_crawl_resources", "This crawl has no files.")
    pieces: list[Piece] = [Span(files[0].key, 0, files[0].size)]
    if len(files) > 1 or not prefer_single:
        details = {"type": item.type, "id": item.id, "organization": member.org.slug}
        inner = [InnerWacz(it.name, it.key, it.size, it.crc, it.sha256) for it in files]
        pieces = lay_out(inner, {**details, **manifest_of(item)})
    etag = hashlib.sha256(repr(pieces).encode()).hexdigest()
    headers = {"Content-Type": "application/wacz+zip", **attachment(f"{crawl_id}.wacz")}
    return ranged_response(request, platform.objects, pieces, etag, headers)
