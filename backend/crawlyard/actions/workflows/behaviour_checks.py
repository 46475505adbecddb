"""Tries a custom behaviour's address, so that a mistake shows before a crawl fails of it."""

import asyncio
from dataclasses import dataclass

from crawlyard.actions.actor import Actor
from crawlyard.actions.egress import EgressRules
from crawlyard.capture.behaviour_files.download import Downloader
from crawlyard.capture.behaviour_files.load import load_files
from crawlyard.capture.behaviour_files.source import NoSuchBranch, TooSlow, Unreachable, Unusable
from crawlyard.capture.routes import Routes
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Invalid, NotFound, RemoteTimedOut, Throttled

CHECK_SECONDS = 30
MAX_PER_ORG, MAX_AT_ONCE = 2, 8
"""Each check may hold a repository in memory, and one organisation must not take every place."""


@dataclass
class BehaviourChecks:
    _egress_rules: EgressRules

    def __post_init__(self) -> None:
        self._places = asyncio.Semaphore(MAX_AT_ONCE)
        self._under_way: list[object] = []

    async def check(self, actor: Actor, entry: str) -> None:
        """Downloads the files as a crawl would. Only a crawl has a browser read the scripts."""
        actor.require(Role.CRAWLER)
        if self._under_way.count(actor.org_id) >= MAX_PER_ORG:
            message = f"An organisation may have {MAX_PER_ORG} behaviours checked at a time."
            raise Throttled("too_many_checks", message)
        self._under_way.append(actor.org_id)
        try:
            async with self._places, Routes(self._egress_rules.egress_policy()) as routes:
                await load_files(Downloader(routes, retries=False), entry, CHECK_SECONDS)
        except Unusable as cause:
            message = f"The custom behaviour cannot be used: {cause}."
            if isinstance(cause, TooSlow):
                raise RemoteTimedOut("custom_behavior_timeout", message) from None
            if isinstance(cause, NoSuchBranch):
                raise NotFound("custom_behavior_branch_not_found", message) from None
            if isinstance(cause, Unreachable):
                raise NotFound("custom_behavior_not_found", message) from None
            raise Invalid("invalid_custom_behavior", message) from None
        finally:
            self._under_way.remove(actor.org_id)
