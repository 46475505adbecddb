"""Where things are in the bucket. Everything of an organisation lies under its id."""

from uuid import UUID


def of_org(org_id: UUID) -> str:
    return f"{org_id}/"


def all_segments(org_id: UUID) -> str:
    return f"{org_id}/segments/"


def segments(org_id: UUID, run_id: str) -> str:
    return f"{all_segments(org_id)}{run_id}/"


def segment_part(org_id: UUID, run_id: str, segment_id: str, number: int) -> str:
    return f"{segments(org_id, run_id)}{segment_id}.{number}"


def files(org_id: UUID, item_id: str) -> str:
    return f"{org_id}/files/{item_id}/"


def file(org_id: UUID, item_id: str, file_id: UUID, name: str) -> str:
    """The id keeps two attempts at the same file from overwriting each other."""
    return f"{files(org_id, item_id)}{file_id.hex}/{name}"


def intake(org_id: UUID, item_id: str, intake_id: str) -> str:
    """All that one attempt at an upload writes."""
    return f"{files(org_id, item_id)}{intake_id}/"


def uploaded_file(org_id: UUID, item_id: str, intake_id: str, file_id: UUID, name: str) -> str:
    return f"{intake(org_id, item_id, intake_id)}{file_id.hex}/{name}"


def remnants(org_id: UUID, lender_id: UUID) -> str:
    """What other crawls need of a deleted file. Each key ends in the number of its trim."""
    return f"{org_id}/kept/{lender_id.hex}/"


def public_copies(org_id: UUID, item_id: str, run_id: str | None = None) -> str:
    """Of an item's files, or of those from one of its runs or intakes."""
    return f"{org_id}/public/{item_id}/" + (f"{run_id}/" if run_id else "")


def snapshots(org_id: UUID, item_id: str) -> str:
    return f"{org_id}/snapshots/{item_id}/"


def snapshot(org_id: UUID, item_id: str, snapshot_id: UUID) -> str:
    return f"{snapshots(org_id, item_id)}{snapshot_id.hex}.wacz"


def staged(org_id: UUID, staging_id: UUID) -> str:
    """A document on its way to the scraper."""
    return f"{org_id}/staged/{staging_id.hex}"
