"""A server on the official Python SDK 2: `sdk.py` for stdio, or `sdk.py PORT` for Streamable HTTP."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("sdk")


class Person(BaseModel):
    name: str


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
async def count(steps: int, ctx: Context) -> str:
    """Reports progress at each step."""
    for step in range(1, steps + 1):
        await ctx.report_progress(step, steps)
    return "counted"


def ask_who() -> Elicit[Person]:
    return Elicit("Who are you?", Person)


@server.tool()
def greet(person: Annotated[Person, Resolve(ask_who)]) -> str:
    """Asks for the user's name."""
    return f"Hello, {person.name}"


@server.tool()
async def learn(name: str, ctx: Context) -> str:
    """Adds a tool that answers with its own name."""

    def learned() -> str:
        return name

    server.add_tool(learned, name=name)
    await ctx.notify_tools_changed()
    return "learned"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run("stdio")
