"""Answers the probes of an orchestrator, and the scrapes of a monitoring system."""

import hmac

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.monitoring import Monitoring
from crawlyard.actions.roles import require_superuser
from crawlyard.api.access import Token
from crawlyard.api.services import Use
from crawlyard.settings import Settings

router = APIRouter(include_in_schema=False)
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
async def ready(monitoring: Use[Monitoring]) -> dict[str, str]:
    await monitoring.check_ready()
    return {}


@router.get("/metrics")
async def metrics(
    settings: Use[Settings],
    monitoring: Use[Monitoring],
    authentication: Use[Authentication],
    token: Token,
) -> Response:
    own = settings.metrics_token
    if not (own and hmac.compare_digest(own.get_secret_value().encode(), token.encode())):
        require_superuser(await authentication.identify(token, "metrics"))
    figures = await monitoring.figures()
    for state, count in figures.crawls_by_state.items():
        _CRAWLS.labels(state).set(count)
    for kind, count in figures.tasks_due_by_kind.items():
        _TASKS.labels(kind).set(count)
    _CONTROLLERS.set(figures.controllers)
    _BYTES.set(figures.stored_bytes)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
