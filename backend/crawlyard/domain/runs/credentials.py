"""Derives a run's token and its Redis password, so that neither has to be stored."""

from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import UUID

from crawlyard.domain.runs.run import Run
from crawlyard.errors import Unauthenticated
from crawlyard.keys import Keys


@dataclass(frozen=True)
class RunClaim:
    """The run and epoch for which a worker's token is good."""

    org_id: UUID
    run_id: str
    epoch: int


def run_token(keys: Keys, run: Run) -> str:
    """Makes a worker's token. It needs no expiry: a new epoch or a closed run voids it."""
    claim = f"{run.org_id}.{run.id}.{run.epoch}"
    return f"{claim}.{keys.sign('run-token', claim)}"


def read_run_token(keys: Keys, token: str) -> RunClaim:
    claim, _, signature = token.rpartition(".")
    if not keys.verify("run-token", claim, signature):
        raise Unauthenticated("invalid_credentials", "This is not the token of a run.")
    org_id, run_id, epoch = claim.split(".")
    return RunClaim(UUID(org_id), run_id, int(epoch))


def queue_password(keys: Keys, run_id: str) -> str:
    return keys.sign("queue-password", run_id)


def with_password(keys: Keys, run_id: str, queue_url: str) -> str:
    parts = urlsplit(queue_url)
    return f"{parts.scheme}://:{queue_password(keys, run_id)}@{parts.netloc}{parts.path}"
