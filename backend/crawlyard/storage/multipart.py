"""Writes a large object in parts, and removes the parts of one that was never finished.

MinIO does not list unfinished uploads by folder, and AWS cannot grant that listing for one
prefix alone. So each upload has a marker, `unfinished/<key>`, which holds its id.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from datetime import datetime
from typing import Any

from botocore.exceptions import ClientError

from crawlyard.storage.s3_client import Bucket, ObjectStoreError, code_of, status_of

PART_BYTES = 8 * 2**20
PLANNED_PARTS = 8000
"""S3 takes at most 10,000."""
MARKERS = "unfinished/"


def in_parts(chunks: Iterable[bytes], expected_bytes: int) -> Iterator[bytes]:
    """Cuts a stream into parts, of one size as R2 demands unless it far outgrows its plan."""
    size = max(PART_BYTES, 2 * expected_bytes // PLANNED_PARTS)
    pending: list[memoryview] = []
    room, count = size, 0
    for data in chunks:
        chunk = memoryview(data)
        while len(chunk) >= room:
            yield b"".join([*pending, chunk[:room]])
            chunk, pending, count = chunk[room:], [], count + 1
            room = size if count < PLANNED_PARTS else 32 * size
        pending.append(chunk)
        room -= len(chunk)
    if last := b"".join(pending):
        yield last


def write_parts(bucket: Bucket, threads: Executor, key: str, parts: Iterable[bytes]) -> None:
    s3, upload = bucket.s3, bucket.at(key)
    upload["UploadId"] = s3.create_multipart_upload(**upload)["UploadId"]
    sending: deque[Future[Any]] = deque()
    tags: list[str] = []
    try:
        s3.put_object(**bucket.at(MARKERS + key), Body=upload["UploadId"].encode())
        for number, part in enumerate(parts, 1):
            if len(sending) == 2:
                tags.append(sending.popleft().result()["ETag"])
            sending.append(threads.submit(s3.upload_part, **upload, PartNumber=number, Body=part))
        tags += [sent.result()["ETag"] for sent in sending]
        s3.complete_multipart_upload(
            **upload,
            MultipartUpload={
                "Parts": [{"ETag": tag, "PartNumber": at} for at, tag in enumerate(tags, 1)]
            },
        )
    except BaseException:
        wait(sending)  # A part that lands after the abort can stay stored.
        with suppress(*ObjectStoreError):
            _abort(bucket, key, upload["UploadId"])
            bucket.delete(MARKERS + key)
        raise
    with suppress(*ObjectStoreError):  # The object is whole, and the sweep takes the marker.
        bucket.delete(MARKERS + key)


def abort_under(bucket: Bucket, prefix: str, begun_before: datetime | None) -> None:
    def is_due(begun: datetime | None) -> bool:
        return begun_before is None or (begun is not None and begun < begun_before)

    for page in bucket.s3.get_paginator("list_objects_v2").paginate(
        **bucket.under(MARKERS + prefix)
    ):
        for marker in page.get("Contents", []):
            if is_due(marker["LastModified"]):
                _abort_marked(bucket, marker["Key"].removeprefix(bucket.url.prefix + MARKERS))
    # A process can also die before it writes the marker.
    for upload in _listed(bucket, prefix):
        if is_due(upload.get("Initiated")):  # SeaweedFS does not say.
            _abort(bucket, upload["Key"].removeprefix(bucket.url.prefix), upload["UploadId"])


def _listed(bucket: Bucket, prefix: str) -> list[Any]:
    """Lists the unfinished uploads. MinIO names them only when asked for the whole bucket."""
    wanted, found = bucket.url.prefix + prefix, []
    try:
        for asked in (wanted, ""):
            page = bucket.s3.list_multipart_uploads(Bucket=bucket.url.bucket, Prefix=asked)
            if found := [it for it in page.get("Uploads", []) if it["Key"].startswith(wanted)]:
                break
    except ClientError as error:
        if status_of(error) not in (403, 501):
            raise
    return found


def _abort_marked(bucket: Bucket, key: str) -> None:
    try:
        upload_id = bucket.s3.get_object(**bucket.at(MARKERS + key))["Body"].read().decode()
    except ClientError as error:
        if code_of(error) == "NoSuchKey":  # Its writer has just finished.
            return
        raise
    _abort(bucket, key, upload_id)
    bucket.delete(MARKERS + key)


def _abort(bucket: Bucket, key: str, upload_id: str) -> None:
    try:
        bucket.s3.abort_multipart_upload(**bucket.at(key), UploadId=upload_id)
    except ClientError as error:
        if code_of(error) not in ("NoSuchUpload", "NoSuchKey"):
            raise
