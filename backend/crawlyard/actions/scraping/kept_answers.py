"""Keeps a scrape or a map that is read in parts, so that it is fetched and charged only once."""

import asyncio
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import orjson
from isal import isal_zlib

from crawlyard.actions.actor import Actor
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.replies.kept_answers import KeptAnswerStore
from crawlyard.errors import NotFound, TooLarge

KEEP_SECONDS = 30 * 60
MAX_BYTES = 15 * 2**20
"""Compressed. A row of MongoDB can hold little more."""
ANSWERS_PER_ORG, BYTES_PER_ORG = 500, 64 * 2**20
"""They count towards no quota, so these bound them."""
Answer = dict[str, Any]


@dataclass
class KeptAnswers:
    _answers: KeptAnswerStore

    async def keep(self, actor: Actor, answer: Answer) -> UUID:
        actor.require(Role.CRAWLER)
        packed = await asyncio.to_thread(lambda: isal_zlib.compress(orjson.dumps(answer)))
        if len(packed) > MAX_BYTES:
            raise TooLarge("answer_too_large", "The answer is too large to be read in parts.")
        await self._answers.trim(actor.org_id, ANSWERS_PER_ORG - 1, BYTES_PER_ORG - len(packed))
        return await self._answers.add(actor.org_id, actor.user_id, packed, KEEP_SECONDS)

    async def get(self, actor: Actor, answer_id: UUID) -> Answer:
        """Gives an answer to the caller that it was kept for, and to no other."""
        actor.require(Role.CRAWLER)
        packed = await self._answers.use(actor.org_id, actor.user_id, answer_id, KEEP_SECONDS)
        if packed is None:
            raise NotFound("cursor_expired", "That answer is no longer kept. Begin again.")
        answer: Answer = await asyncio.to_thread(lambda: orjson.loads(isal_zlib.decompress(packed)))
        return answer
