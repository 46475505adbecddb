"""Gives a new single-node Garage its layout, key and bucket."""

import time
from collections.abc import Callable
from typing import Any

Call = Callable[[str, object], Any]
"""Takes the name of an endpoint of Garage's admin API, and a payload or None."""


class NotYet(Exception):
    """Garage did not answer, or refused."""


def set_up_garage(
    call: Call, key: str, secret: str, bucket: str, keep_waiting: Callable[[], None]
) -> None:
    """Each step looks before it acts, so a set-up that was cut short can be carried on.

    `keep_waiting` raises to give up.
    """
    while True:
        keep_waiting()
        try:
            return _set_up(call, key, secret, bucket)
        except NotYet:
            time.sleep(0.05)


def _set_up(call: Call, key: str, secret: str, bucket: str) -> None:
    status = call("GetClusterStatus", None)
    if status["layoutVersion"] == 0:
        # With one node, capacity is only a weight. It limits nothing.
        role = {"id": status["nodes"][0]["id"], "zone": "local", "capacity": 10**12, "tags": []}
        call("UpdateClusterLayout", {"roles": [role]})
        call("ApplyClusterLayout", {"version": 1})
    if not call("ListKeys", None):
        call("ImportKey", {"accessKeyId": key, "secretAccessKey": secret, "name": bucket})
    buckets = call("ListBuckets", None) or [call("CreateBucket", {"globalAlias": bucket})]
    permissions = {"read": True, "write": True, "owner": True}
    grant = {"bucketId": buckets[0]["id"], "accessKeyId": key, "permissions": permissions}
    call("AllowBucketKey", grant)
