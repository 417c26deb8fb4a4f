"""A server on FastMCP: `fast.py` for stdio, or `fast.py PORT` for Streamable HTTP."""

import sys

import fastmcp

fastmcp.settings.check_for_updates = "off"
server = fastmcp.FastMCP("fast")


@server.tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


if len(sys.argv) > 1:
    server.run("http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run("stdio")
