"""Names the sets of crawls, within one organisation, that may share stored bytes."""

from uuid import UUID

from crawlyard.domain.items.item import Item

ORG = "org"


def of_collection(collection_id: UUID) -> str:
    return f"collection/{collection_id}"


def of_crawl(item: Item) -> str | None:
    """None if the crawl is not deduplicated."""
    if item.dedupe_coll_id:
        return of_collection(item.dedupe_coll_id)
    dedupe = item.config.dedupe if item.config and item.workflow_id else None
    return {"workflow": f"workflow/{item.workflow_id}", "org": ORG}.get(dedupe or "")
