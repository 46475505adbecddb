"""A job's run is the crawl behind a scrape job. It has no workflow, and nobody watches it."""

from dataclasses import dataclass
from typing import Literal

from crawlyard.actions.egress import EgressRules
from crawlyard.actions.kinds.capturing import CapturingKind
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.runs.run import Run, RunDetails
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.seeds import seed_url


class JobDetails(RunDetails):
    """Its options are in the job's own row, which has the same id, because some are secret."""

    kind: Literal["job"] = "job"


@dataclass
class JobRuns(CapturingKind):
    _jobs: JobStore
    _egress_rules: EgressRules

    details_model = JobDetails
    can_pause = True

    def has_result(self, run: Run) -> bool:
        return run.counts.archived > 0  # A job's caller gets an error page as a document.

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        await super().instruct_worker(run, spec)
        job = await self._jobs.find(run.org_id, run.item_id)
        if job is None:  # It was discarded.
            return
        options = self._jobs.secrets(job).options
        seeds = await self._read_seeds(run, 0, job.url_count) if options.headers else []
        spec.extra_headers = ExtraHeaders.for_sites_of(options.headers, map(seed_url, seeds))
        spec.egress = self._egress_rules.egress_policy(
            verifies_tls=not options.skip_tls_verification
        )
        spec.mobile = options.mobile
        spec.max_open_pages = job.width
        spec.drops_similar = job.drops_similar
        spec.renders_only_for_text = True
        spec.flags_forwarding_pages = job.kind == "batch"
        # Nobody can resume a job, so a halt would cost it the pages of all its other sites.
        spec.essential_sites = "first_seed" if job.kind == "crawl" else "none"
