"""The kinds of task, each as the class of what its handler needs to know.

A new kind is a class here and a line in `controller/tasks.py`. Kinds and field names are stored, so
renaming either takes a migration step.
"""

from datetime import datetime
from typing import ClassVar
from uuid import UUID

from pydantic import BaseModel


class Payload(BaseModel):
    kind: ClassVar[str]


class CollectJob(Payload):
    """Turns the pages that a job's crawl has committed into documents."""

    kind = "collect_job"
    id: str


class CollectJobSlowly(CollectJob):
    """Is a kind of its own, so that OCR and recordings hold up no other job."""

    kind = "collect_job_slowly"


class SendJobEvents(Payload):
    kind = "send_job_events"
    id: str


class ExpireJob(Payload):
    kind = "expire_job"
    id: str


class ExtractUrl(Payload):
    """Gets the result for the URL at one position of an extraction."""

    kind = "extract_url"
    id: UUID
    position: int


class ExpireExtraction(Payload):
    """Deletes an extract job that has expired, and refunds its results."""

    kind = "expire_extraction"
    id: UUID


class ReadDocuments(Payload):
    """Reads the text of the documents in the sealed file that has this id."""

    kind = "read_documents"
    id: UUID


class ReadDocumentsSlowly(ReadDocuments):
    """Is a kind of its own, so that OCR and recordings hold up no text layer."""

    kind = "read_documents_slowly"


class ReadOlderUpload(ReadDocumentsSlowly):
    """Is a kind of its own, so that what an earlier release stored holds up nothing new."""

    kind = "read_older_upload"


class DropStaged(Payload):
    """Removes a document that was on its way to the scraper when its sender died."""

    kind = "drop_staged"
    key: str


class IntakeName(BaseModel):
    """Says where an upload's objects and pages are, also when the intake's row has gone."""

    id: str
    item_id: str
    is_replacement: bool


class ClearIntake(Payload):
    kind = "clear_intake"
    intake: IntakeName


class RecheckFile(Payload):
    """Looks whether a damaged file has been restored."""

    kind = "recheck_file"
    id: UUID


class ExpireSnapshot(Payload):
    kind = "expire_snapshot"
    item_id: str
    id: UUID


class DropExcluded(Payload):
    """Takes the URLs that match a new exclusion out of a run's queue."""

    kind = "drop_excluded"
    run_id: str
    regex: str


class ReviewCrawl(Payload):
    """Works out a crawl's concerns, after a change that none of its runs made."""

    kind = "review_crawl"
    item_id: str


class HashMarkdown(Payload):
    """Converts the pages that only their markdown can compare with those of the previous crawl."""

    kind = "hash_markdown"
    item_id: str
    after_url: str | None = None


class DescribeCollection(Payload):
    """Counts a collection's pages and hosts, unless it has changed since this version."""

    kind = "describe_collection"
    id: UUID
    version: int


class CopyForVisitors(Payload):
    """Makes the public copies that a published collection's files lack."""

    kind = "copy_for_visitors"
    id: UUID


class PurgeItem(Payload):
    """Removes the objects and rows of a deleted item."""

    kind = "purge_item"
    item_id: str


class TrimLender(Payload):
    """Frees those bytes of a deleted file that no other file needs."""

    kind = "trim_lender"
    id: UUID


class PurgeOrg(Payload):
    """Removes the objects and rows of a deleted organisation."""

    kind = "purge_org"


class SendWebhook(Payload):
    """Delivers the notification that has this id. One that a member asks for is tried only once."""

    kind = "send_webhook"
    id: UUID
    by_hand: bool


class SendMail(Payload):
    kind = "send_mail"
    to: str
    subject: str
    text: str
    """Encrypted, because the link in it gives access to an account."""
    expires: datetime


class BuildDedupeIndex(Payload):
    """Adds to a collection's deduplication index the crawls that it lacks."""

    kind = "build_dedupe_index"
    id: UUID
    index_id: UUID


class DropDedupeIndex(Payload):
    """Removes the rows of a collection's index that was deleted, or replaced by a purge."""

    kind = "drop_dedupe_index"
    id: UUID
    index_id: UUID


def _descendants(parent: type[Payload]) -> list[type[Payload]]:
    return [it for child in parent.__subclasses__() for it in (child, *_descendants(child))]


PAYLOADS = {it.kind: it for it in _descendants(Payload)}
"""Each of the classes above, by its kind."""
