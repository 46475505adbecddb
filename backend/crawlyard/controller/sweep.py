"""Removes what a worker uploaded after its run had been cleared up, and abandoned uploads.

It looks only under organisations that this database knows, and never at sealed files: a new or
restored database that is pointed at an old bucket must not delete archives.
"""

from crawlyard.actions.platform import Platform
from crawlyard.clock import after
from crawlyard.storage import object_keys

SWEEP_SECONDS = 3600
ABANDONED_SECONDS = 24 * 3600


async def sweep(platform: Platform) -> None:
    for org_id in await platform.orgs.slugs_of_all_orgs():
        prefix = object_keys.all_segments(org_id)
        async for keys in platform.objects.keys(prefix):
            run_of = {key: key.removeprefix(prefix).partition("/")[0] for key in keys}
            active = await platform.runs.active_among(org_id, set(run_of.values()))
            await platform.objects.delete([key for key in keys if run_of[key] not in active])
        await platform.objects.abort_uploads(object_keys.of_org(org_id), after(-ABANDONED_SECONDS))
