"""The tools of `servers/sdk.py` on the Python SDK 1, which is legacy: no argument for stdio, or a port for HTTP."""

import sys

from mcp.server.fastmcp import Context, FastMCP
from pydantic import BaseModel

port = int(sys.argv[1]) if len(sys.argv) > 1 else 0
server = FastMCP("legacy", host="127.0.0.1", port=port, log_level="WARNING")


class Visitor(BaseModel):
    name: str


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
async def count(steps: int, ctx: Context) -> str:
    for done in range(steps):
        await ctx.report_progress(done + 1, steps)
    return "counted"


@server.tool()
async def greet(ctx: Context) -> str:
    answer = await ctx.elicit("Who are you?", Visitor)
    return f"Hello, {answer.data.name}" if answer.action == "accept" else answer.action


server.run("streamable-http" if port else "stdio")
