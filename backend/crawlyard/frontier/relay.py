"""Joins a profile's browser to whichever api a person has reached, through the run's Redis.

Workers accept no connections and the api keeps no state, so neither could call the other.
"""

import secrets
from collections.abc import AsyncGenerator
from typing import Any

import orjson

from crawlyard.frontier.connection import QueueConnection, lost_on_error
from crawlyard.protocol.remote_control import COMMAND, Input, Save, Show

MAX_WAITING = 1000
REPLY_SECONDS = 25
STATUS_SECONDS = 15


class Relay:
    def __init__(self, connection: QueueConnection) -> None:
        self._redis: Any = connection.redis
        self._key = connection.key

    async def send(self, command: Input | Save) -> None:
        commands = self._key("commands")
        with lost_on_error():
            await (
                self._redis.pipeline()
                .rpush(commands, command.model_dump_json())
                .ltrim(commands, -MAX_WAITING, -1)
                .execute()
            )

    async def next_command(self, seconds: float) -> Input | Save | None:
        with lost_on_error():
            popped = await self._redis.blpop([self._key("commands")], seconds)
        return COMMAND.validate_json(popped[1]) if popped else None

    async def ask_to_save(self) -> str | None:
        """Asks the browser for its login, as JSON. None if it did not answer."""
        await self.send(save := Save(reply_to=secrets.token_hex(8)))
        with lost_on_error():
            popped = await self._redis.blpop([self._key(save.reply_to)], REPLY_SECONDS)
        return str(popped[1]) if popped else None

    async def reply(self, to: Save, content: bytes) -> None:
        with lost_on_error():
            await self._redis.rpush(self._key(to.reply_to), content)

    async def set_status(self, url: str, origins: list[str]) -> None:
        status = orjson.dumps({"url": url, "origins": origins})
        with lost_on_error():
            await self._redis.set(self._key("status"), status, ex=STATUS_SECONDS)

    async def status(self) -> dict[str, Any] | None:
        """Gives what the browser last said of itself. None until it is up."""
        with lost_on_error():
            status = await self._redis.get(self._key("status"))
        return dict(orjson.loads(status)) if status else None

    async def show(self, frame: bytes) -> None:
        with lost_on_error():
            await self._redis.publish(self._key("frames"), frame)

    async def frames(self) -> AsyncGenerator[str | None]:
        """Yields the browser's latest frame, and None now and then while nothing changes."""
        with lost_on_error():
            async with self._redis.pubsub(ignore_subscribe_messages=True) as channel:
                await channel.subscribe(self._key("frames"))
                await channel.get_message(timeout=5)
                await self.send(Show())
                while True:
                    latest = await channel.get_message(timeout=2)
                    while latest and (later := await channel.get_message(timeout=0)):
                        latest = later
                    yield latest and latest["data"]
