"""Reads the bucket, prefix, region and credentials from CRAWLYARD_S3_URL."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote

from crawlyard.errors import SetupError

# Not urlsplit: AWS's secrets often hold a slash, and people paste them as they are.
_FORM = re.compile(
    r"(?P<scheme>https?)://(?:(?P<key>[^:/]+):(?P<secret>.+?)@)?"
    r"(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d+))?"
    r"/+(?P<bucket>[^/?]+)(?P<prefix>[^?]*)(?:\?(?P<query>.*))?",
    re.IGNORECASE,
)
_AWS_HOST = re.compile(r"(s3(?:-fips)?(?:\.dualstack)?)(?:[.-]([a-z0-9-]+))?(\.amazonaws\.com.*)")
_ADVICE = (
    "CRAWLYARD_S3_URL must look like https://KEY:SECRET@host/bucket or, to use an IAM role, "
    "https://host/bucket?credentials=chain."
)


@dataclass(frozen=True)
class S3Url:
    scheme: str
    host: str
    port: str | None
    bucket: str
    prefix: str
    """Empty, or ends with a slash."""
    region: str
    login: tuple[str, str] | None = field(repr=False)
    """None leaves it to AWS's credential chain."""

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}" + (f":{self.port}" if self.port else "")

    @property
    def endpoint(self) -> str:
        return f"{self.host}:{self.port or (443 if self.scheme == 'https' else 80)}"

    def in_region(self, region: str) -> "S3Url":
        """AWS serves a bucket only at its own region's host."""
        aws = _AWS_HOST.fullmatch(self.host)
        host = f"{aws[1]}.{region}{aws[3]}" if aws else self.host
        return replace(self, host=host, region=region)


def read_s3_url(url: str) -> S3Url:
    parts = _FORM.fullmatch(url.strip())
    if parts is None:
        raise SetupError(_ADVICE)
    options = dict(parse_qsl(parts["query"] or ""))
    if options.keys() - {"region", "credentials"} or options.get("credentials", "chain") != "chain":
        raise SetupError("CRAWLYARD_S3_URL takes only the options region=NAME, credentials=chain.")
    if bool(parts["key"]) == ("credentials" in options):
        raise SetupError(_ADVICE)
    host, prefix = parts["host"].lower(), parts["prefix"].removeprefix("/").rstrip("/")
    aws = _AWS_HOST.fullmatch(host)
    return S3Url(
        scheme=parts["scheme"].lower(),
        host=host,
        port=parts["port"],
        bucket=parts["bucket"],
        prefix=f"{prefix}/" if prefix else "",
        region=options.get("region") or (aws and aws[2]) or "us-east-1",
        login=(unquote(parts["key"]), unquote(parts["secret"])) if parts["key"] else None,
    )
