"""A server on the official Python SDK: `sdk.py` for stdio, or `sdk.py PORT` for Streamable HTTP.

It is modern on the SDK 2, and legacy on the SDK 1.
"""

import sys
from importlib.metadata import version
from typing import Annotated

from pydantic import BaseModel

is_modern = not version("mcp").startswith("1.")
address = {"host": "127.0.0.1", "port": int(sys.argv[1])} if len(sys.argv) > 1 else {}


class Person(BaseModel):
    name: str


if is_modern:
    from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve

    server = MCPServer("sdk")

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

else:
    from mcp.server.fastmcp import Context, FastMCP

    server = FastMCP("sdk", log_level="WARNING", **address)

    @server.tool()
    async def greet(ctx: Context) -> str:
        """Asks for the user's name."""
        answer = await ctx.elicit("Who are you?", Person)
        return f"Hello, {answer.data.name}" if answer.action == "accept" else answer.action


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


server.run("streamable-http" if address else "stdio", **(address if is_modern else {}))
