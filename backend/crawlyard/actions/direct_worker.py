"""What a worker is told: once when it starts, and then in answer to each heartbeat."""

from urllib.parse import urlsplit

from crawlyard.actions.commit_segment import run_is_closed
from crawlyard.actions.platform import Platform
from crawlyard.domain.runs.credentials import RunClaim, with_password
from crawlyard.domain.runs.run import Run
from crawlyard.egress.connector import EgressPolicy
from crawlyard.protocol.config import as_list
from crawlyard.protocol.messages import Directions, Exclusions, Heartbeat, Order, RunSpec
from crawlyard.protocol.states import FINAL

SMALLEST_FILE_LIMIT = 16 * 2**20


async def open_run(platform: Platform, claim: RunClaim) -> Run:
    run = await platform.runs.find(claim.org_id, claim.run_id)
    if run is None or run.closed or run.epoch != claim.epoch:
        raise run_is_closed()
    return run


def egress_policy(platform: Platform) -> EgressPolicy:
    settings = platform.settings
    api = urlsplit(settings.internal_url)
    api_endpoint = (
        api.netloc if api.port else f"{api.netloc}:{443 if api.scheme == 'https' else 80}"
    )
    own = [api_endpoint, platform.objects.endpoint, *platform.database.endpoints]
    return EgressPolicy(
        allow_private=settings.allow_private,
        platform_endpoints=[*own, *settings.platform_endpoints],
        host_aliases=settings.host_aliases,
        extra_certificates=settings.ca_bundle.read_text() if settings.ca_bundle else None,
    )


async def run_spec(platform: Platform, run: Run) -> RunSpec:
    assert run.queue_url is not None, "an epoch is raised together with its queue's address"
    seed_list = await platform.seed_lists.get(run.org_id, run.seed_list_id)
    config, max_file_bytes = run.config, platform.settings.max_file_bytes
    if run.size_limit:  # Or one download could take the crawl far past its limit.
        max_file_bytes = min(max_file_bytes, max(run.size_limit, SMALLEST_FILE_LIMIT))
    return RunSpec(
        run_id=run.id,
        epoch=run.epoch,
        config=config,
        redis_url=with_password(platform.keys, run.id, run.queue_url),
        page_limit=run.page_limit,
        level_by_level=seed_list.limits_depth or bool(config.extra_hops) or (config.depth or 0) > 0,
        host_concurrency=platform.settings.host_concurrency,
        max_file_bytes=max_file_bytes,
        egress=egress_policy(platform),
        logins=platform.seed_lists.logins(seed_list),
    )


async def answer_heartbeat(platform: Platform, run: Run, heartbeat: Heartbeat) -> Directions:
    await platform.workers.heard(run, heartbeat.worker)
    order: Order = "go"
    if run.ending:
        order = "finish" if run.ending.state in FINAL else "suspend"
    directions = Directions(
        order, await platform.grants.renew(run.id, heartbeat.worker, heartbeat.hosts)
    )
    if heartbeat.exclusions_version != run.exclusions_version:
        configured = as_list(run.config.exclude)
        directions.exclusions = Exclusions(run.exclusions_version, configured, run.added_exclusions)
    if run.size_limit:
        directions.bytes_left = run.size_limit - run.counts.size
    return directions
