"""The connection to a bucket: whose credentials, which region and which certificates."""

import os
import ssl
from pathlib import Path
from typing import TYPE_CHECKING, Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.httpsession import DEFAULT_CA_BUNDLE, URLLib3Session

from crawlyard.errors import SetupError
from crawlyard.protocol import storage_trouble
from crawlyard.storage.s3_url import S3Url

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

ObjectStoreError = (BotoCoreError, ClientError)
CONNECT_SECONDS = 3
_CONFIG = Config(
    signature_version="s3v4",
    s3={"addressing_style": "path"},
    # Not every S3 server knows the newer checksums. Signing covers each body.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
    retries={"mode": "standard", "max_attempts": 2},
    connect_timeout=CONNECT_SECONDS,
    read_timeout=60,
    max_pool_connections=64,
    proxies={},  # Workers upload without one, so the way must be open anyway.
)


class Bucket:
    """All of it blocks."""

    def __init__(self, url: S3Url, ca_bundle: Path | None) -> None:
        self.url = url
        self._trusted = _trusted_certificates(ca_bundle)
        self._verify = f"/proc/self/fd/{self._trusted}"
        self._probe = URLLib3Session(self._verify, timeout=CONNECT_SECONDS)  # type: ignore[arg-type]
        self._named_region: str | None = None
        self._lacks_credentials = False
        self.s3 = self._connect()

    def at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self.url.bucket, "Key": self.url.prefix + key}

    def under(self, prefix: str) -> dict[str, Any]:
        return {"Bucket": self.url.bucket, "Prefix": self.url.prefix + prefix}

    def delete(self, key: str) -> None:
        try:
            self.s3.delete_object(**self.at(key))
        except ClientError as error:
            if code_of(error) != "NoSuchKey":  # Google's answer, where others say 204.
                raise

    def check(self) -> None:
        """Checks that the bucket can be listed, and moves to its region for signing URLs."""
        if self._lacks_credentials:
            self.s3 = self._connect()  # A client asks the chain only once.
        for _ in range(3):  # A host may name its own region before the bucket's.
            self._named_region, problem = None, None
            try:
                self.s3.list_objects_v2(**self.under(""), MaxKeys=1)
            except ObjectStoreError as error:
                problem = error
            if self._named_region in (None, self.url.region):
                break
            self.url = self.url.in_region(self._named_region or self.url.region)
            self.s3 = self._connect()
        self._lacks_credentials = isinstance(problem, exceptions.NoCredentialsError)
        if problem:
            place = f"S3 at {self.url.endpoint}"
            about = f" Its bucket is {self.url.bucket}." if isinstance(problem, ClientError) else ""
            raise SetupError(f"{describe(problem).replace('Object storage', place, 1)}.{about}")

    def ping(self) -> None:
        """Asks with no key and for no bucket, so that there is nobody to bill."""
        try:
            reply = self._probe.send(AWSRequest("HEAD", f"{self.url.origin}/").prepare())
        except BotoCoreError:
            reply = None
        if reply is None or reply.status_code in (502, 503, 504):
            raise SetupError(f"S3 at {self.url.endpoint} does not answer.")

    def close(self) -> None:
        self.s3.close()
        self._probe.close()
        os.close(self._trusted)

    def _connect(self) -> "S3Client":
        key, secret = self.url.login or (None, None)
        try:
            session = boto3.Session(botocore_session=_unconfigured() if key else None)
            client = session.client(
                "s3",
                endpoint_url=self.url.origin,
                aws_access_key_id=key,
                aws_secret_access_key=secret,
                region_name=self.url.region,
                verify=self._verify,
                config=_CONFIG,
            )
        except (BotoCoreError, ValueError) as error:
            raise SetupError(f"CRAWLYARD_S3_URL cannot be used: {error}") from None
        client.meta.events.register("response-received.s3", self._note_region)
        return client

    def _note_region(self, parsed_response: dict[str, Any] | None, **_: Any) -> None:
        reply = (parsed_response or {}).get("ResponseMetadata", {})
        if parsed_response and reply.get("HTTPStatusCode") in (301, 307, 400):
            named = reply["HTTPHeaders"].get("x-amz-bucket-region")
            self._named_region = named or parsed_response["Error"].get("Region")


def describe(error: Exception) -> str:
    """Says what went wrong in words for users, so without addresses or keys."""
    if isinstance(error, ClientError):
        said = error.response.get("Error", {})
        return storage_trouble.refusal(status_of(error), code_of(error), said.get("Message") or "")
    if isinstance(error, exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return storage_trouble.UNTRUSTED
    if isinstance(error, exceptions.ReadTimeoutError):
        return storage_trouble.SILENT
    if isinstance(error, exceptions.NoCredentialsError | exceptions.CredentialRetrievalError):
        return "Object storage needs credentials, and the credential chain gives none"
    return storage_trouble.UNREACHABLE


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code") or ""


def status_of(error: ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


def _unconfigured() -> botocore.session.Session:
    """Deaf to `AWS_*` and `~/.aws`, which a user's shell has for other accounts."""
    usual = botocore.session.Session.SESSION_VARIABLES
    deaf = {name: (None, None, default, None) for name, (_, _, default, _) in usual.items()}
    no_file = (None, None, os.devnull, None)
    return botocore.session.Session({**deaf, "config_file": no_file, "credentials_file": no_file})


def _trusted_certificates(ca_bundle: Path | None) -> int:
    """A file in memory: boto3 takes one path, in place of the usual authorities."""
    usual = Path(ssl.get_default_verify_paths().cafile or DEFAULT_CA_BUNDLE)
    descriptor = os.memfd_create("certificates")
    os.write(descriptor, b"\n".join(it.read_bytes() for it in (usual, ca_bundle) if it))
    return descriptor
