"""The official MCP client behind plain calls."""

import asyncio
import json

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.client import CRAWLER


class Mcp:
    """One API key. The client itself checks each result against the tool's output schema."""

    def __init__(self, org, role=CRAWLER):
        self.key = org.new_key(role)
        self.key.close()
        self.url = f"{org.server}/mcp"
        self.headers = {"Authorization": f"Bearer {self.key.token}"}
        self.mode = "auto"

    def session(self, use):
        async def run():
            options = {"headers": self.headers, "timeout": 120, "trust_env": False, "verify": False}
            async with httpx2.AsyncClient(**options) as http:
                transport = streamable_http_client(self.url, http_client=http)
                async with Client(transport, mode=self.mode) as client:
                    return await use(client)

        return asyncio.run(run())

    def call(self, name, **arguments):
        return _content(self.session(lambda client: client.call_tool(name, arguments)))

    def error(self, name, **arguments):
        result = self.session(lambda client: client.call_tool(name, arguments))
        assert result.is_error, result
        return result.content[0].text

    def code(self, name, **arguments):
        return self.error(name, **arguments).partition(":")[0]

    def replies(self, name, **arguments):
        """Follows the cursor to the end."""

        async def follow(client):
            replies = [_content(await client.call_tool(name, arguments))]
            while cursor := replies[-1]["next_cursor"]:
                more = await client.call_tool(name, arguments | {"cursor": cursor})
                replies.append(_content(more))
            return replies

        return self.session(follow)

    def all(self, field, name, **arguments):
        """Joins one field of all the replies, be it a text or a list."""
        parts = [it[field] for it in self.replies(name, **arguments)]
        return "".join(parts) if isinstance(parts[0], str) else [it for of in parts for it in of]


def _content(result):
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content
