"""Puts what an S3 server answered into words for a crawl's owner."""

import re

_MEANINGS = {
    "NoSuchBucket": "has no such bucket",
    "InvalidAccessKeyId": "does not know the access key",
    "SignatureDoesNotMatch": "refuses the key's secret",
    "ExpiredToken": "refuses the credentials, which have expired",
    "RequestTimeTooSkewed": "refuses requests, because its clock and Crawlyard's differ",
}
# Servers name the account or the key, and these words reach tenants.
_IDENTITY = re.compile(r"arn:\S+|\b(?:GK[0-9a-f]{24}|A[KS]IA[0-9A-Z]{12,})\b")


def refusal(status: int, code: str, message: str) -> str:
    """The sentence for an S3 error, without any name of the account or its key."""
    usual = "refuses access" if status in (401, 403) else "fails"
    said = f"{status} {code}".strip() if code != str(status) else code
    if message := _IDENTITY.sub("…", " ".join(message.split()))[:200].rstrip("."):
        said += f": {message}"
    return f"Object storage {_MEANINGS.get(code, usual)} ({said})"


UNREACHABLE = "Object storage cannot be reached"
SILENT = "Object storage does not answer"
UNTRUSTED = "Object storage has a certificate that is not trusted; see CRAWLYARD_CA_BUNDLE"
