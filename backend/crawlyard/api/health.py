"""What an orchestrator and a monitoring system ask."""

import asyncio
import hmac

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.roles import require_superuser
from crawlyard.api.access import Token
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.errors import SetupError, Unavailable
from crawlyard.protocol.states import ACTIVE
from crawlyard.settings import Settings
from crawlyard.storage.leases import PRESENCE, count_held
from crawlyard.storage.mongo import Database, DatabaseError
from crawlyard.storage.objects import ObjectStore

router = APIRouter(include_in_schema=False)
READY_SECONDS = 3
_CRAWLS = Gauge("crawlyard_crawls", "Crawls that have not ended, in all organisations", ["state"])
_TASKS = Gauge("crawlyard_tasks_due", "Tasks that wait for a controller", ["kind"])
_CONTROLLERS = Gauge("crawlyard_controllers", "Controllers that are at work")
_BYTES = Gauge("crawlyard_stored_bytes", "Storage charged, in all organisations")


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {}


@router.get("/healthzStartup")
async def started() -> dict[str, str]:
    """The server answers only once the database is migrated, so any answer means yes."""
    return {}


@router.get("/readyz")
async def ready(database: Use[Database], object_store: Use[ObjectStore]) -> dict[str, str]:
    for name, check in (("MongoDB", database.ping), ("S3", object_store.ping)):
        try:
            await asyncio.wait_for(check(), READY_SECONDS)
        except (TimeoutError, DatabaseError, SetupError):
            raise Unavailable("not_ready", f"{name} does not answer.") from None
    return {}


@router.get("/metrics")
async def metrics(
    database: Use[Database],
    settings: Use[Settings],
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    task_store: Use[TaskStore],
    authentication: Use[Authentication],
    token: Token,
) -> Response:
    own = settings.metrics_token
    if not (own and hmac.compare_digest(own.get_secret_value().encode(), token.encode())):
        require_superuser(await authentication.identify(token, "metrics"))
    crawls = await item_store.active_by_state_in_all_orgs()
    for state in ACTIVE:
        _CRAWLS.labels(state.value).set(crawls.get(state, 0))
    tasks = await task_store.kinds_due_in_all_orgs()
    for kind, count in tasks.items():
        _TASKS.labels(kind).set(count)
    _CONTROLLERS.set(await count_held(database, PRESENCE))
    _BYTES.set(await org_store.bytes_in_all_orgs())
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
