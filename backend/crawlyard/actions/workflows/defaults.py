"""An organisation's crawling defaults: the settings that a new workflow gets unless it names them.

They are copied in when the workflow is made, so changing them later leaves it as it is.
"""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from pydantic import BeforeValidator, Field

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.validation import check_config
from crawlyard.errors import CrawlyardError, TooLarge
from crawlyard.protocol.config import CrawlConfig, Dedupe, Patterns
from crawlyard.protocol.wire import Count, HeaderValue, Name, Seconds, StrictModel, Text

MAX_CHARACTERS = 100_000


class CrawlingDefaults(StrictModel):
    crawl_timeout: Seconds | None = None
    max_crawl_size: Count | None = None
    profile_id: UUID | None = Field(None, alias="profileid")
    crawler_channel: Name | None = None
    proxy_id: Name | None = None
    dedupe_coll_id: Annotated[UUID | None, BeforeValidator(lambda it: it or None)] = None

    # These go into the workflow's config.
    page_load_timeout: Seconds | None = None
    post_load_delay: Seconds | None = None
    behavior_timeout: Seconds | None = None
    page_extra_delay: Seconds | None = None
    block_ads: bool | None = None
    lang: Name | None = None
    user_agent: HeaderValue | None = None
    exclude: Patterns = None
    custom_behaviors: Annotated[list[Text], Field(max_length=50)] | None = []
    dedupe: Dedupe | None = None


@dataclass
class WorkflowDefaults:
    _collections: CollectionStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _audit: AuditLog
    _capabilities: Capabilities
    _collection_membership: CollectionMembership
    _regex_pool: RegexPool

    async def change(self, actor: Actor, change: CrawlingDefaults) -> None:
        """Sets the defaults that `change` names, and keeps the rest. Null removes one."""
        actor.require(Role.OWNER)
        org_id = actor.org_id
        await self._check(org_id, dict(change))
        sent = change.model_dump(mode="json", exclude_unset=True)

        async def write() -> None:
            org = await self._orgs.lock(org_id)
            if change.profile_id:
                await self._profiles.claim(org_id, change.profile_id)
            if change.dedupe_coll_id:
                await self._collection_membership.claim_collections(org_id, [change.dedupe_coll_id])
            defaults = _defaults_of(org).model_dump(mode="json") | sent
            if len(str(defaults)) > MAX_CHARACTERS:
                message = f"Crawling defaults may have at most {MAX_CHARACTERS} characters."
                raise TooLarge("request_too_large", message)
            await self._orgs.update(org_id, crawling_defaults=defaults)

        await self._audit.change(actor, "set_crawling_defaults", write, fields=sorted(sent))

    async def applied_to(self, org: Org, fields: dict[str, Any]) -> dict[str, Any]:
        """Fills in what a new workflow's fields, and those of its `config`, leave out."""
        named = {*fields, *fields["config"]}
        used = {name: value for name, value in _defaults_of(org) if value and name not in named}
        # Earlier releases stored any id here, to no effect.
        source = used.get("dedupe_coll_id")
        if source and not await self._collections.names(org.id, [source]):
            del used["dedupe_coll_id"]
        if not used:
            return fields
        try:
            # The server may have lost a channel or a proxy since the defaults were saved.
            await self._check(org.id, used)
        except CrawlyardError as error:
            message = f"The organisation's crawling defaults cannot be used. {error}"
            raise type(error)(error.code, message) from None
        config = _config_part(used)
        beside_config = {name: value for name, value in used.items() if name not in config}
        return beside_config | fields | {"config": config | fields["config"]}

    async def _check(self, org_id: UUID, defaults: dict[str, Any]) -> None:
        self._capabilities.require(None, defaults.get("crawler_channel"), defaults.get("proxy_id"))
        if profile_id := defaults.get("profile_id"):
            await self._profiles.get(org_id, profile_id)
        config = CrawlConfig().model_copy(update=_config_part(defaults))
        await self._regex_pool.run(lambda: check_config(config, []))


def _defaults_of(org: Org) -> CrawlingDefaults:
    return CrawlingDefaults.model_validate(org.crawling_defaults or {}, extra="ignore")


def _config_part(defaults: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in defaults.items() if name in CrawlConfig.model_fields}
