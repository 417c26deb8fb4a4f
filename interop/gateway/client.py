"""Drives the gateway with the installed Python SDK, 1 or 2, and prints what it saw as JSON.

Usage: client.py REVISION SERVER,SERVER (URL TOKEN | COMMAND ARGS...)
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

revision, servers, target, *rest = sys.argv[1:]
is_modern = revision >= "2026"


async def answer(_context: Any, _question: Any) -> mcp.types.ElicitResult:
    return mcp.types.ElicitResult(action="accept", content={"name": "Ada"})


def transport() -> Any:
    if not target.startswith("http://"):
        return stdio_client(mcp.StdioServerParameters(command=target, args=rest))
    http = __import__("httpx2" if is_modern else "httpx")
    client = http.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, timeout=60, trust_env=False)
    return streamable_http_client(target, http_client=client)


@asynccontextmanager
async def connect() -> AsyncIterator[tuple[Any, str]]:
    if is_modern:
        async with mcp.Client(transport(), elicitation_callback=answer) as client:
            yield client, client.protocol_version
    else:
        async with transport() as streams, mcp.ClientSession(*streams[:2], elicitation_callback=answer) as session:
            yield session, (await session.initialize()).protocolVersion


async def visit(client: Any, server: str, tools: list[str]) -> dict[str, Any]:
    progress: list[int] = []

    async def note(done: float, _total: float | None, _message: str | None) -> None:
        progress.append(int(done))

    async def call(tool: str, arguments: dict[str, int]) -> str:
        return (await client.call_tool(f"{server}__{tool}", arguments, progress_callback=note)).content[0].text

    answers = [await call("add", {"a": 1200, "b": 34}), await call("count", {"steps": 3}), await call("greet", {})]
    return {"listed": f"{server}__greet" in tools, "answers": answers, "progress": progress}


async def main() -> None:
    async with connect() as (client, agreed):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        seen = {server: await visit(client, server, tools) for server in servers.split(",")}
        print(json.dumps({"revision": agreed, **seen}))


asyncio.run(asyncio.wait_for(main(), 90))
