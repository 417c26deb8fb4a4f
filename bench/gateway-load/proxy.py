"""FastMCP's proxy at its fastest, in front of a stdio server: `proxy.py PORT COMMAND REVISION`.

It shares one open connection to the server, as the gateway does, answers in plain JSON and logs no requests.
"""

import asyncio
import sys

import fastmcp
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

fastmcp.settings.check_for_updates = "off"


async def main(port: str, command: str, revision: str) -> None:
    mode = "auto" if revision >= "2026" else "legacy"
    async with fastmcp.Client(StdioTransport(command, []), mode=mode) as client:
        await create_proxy(client).run_http_async(
            host="127.0.0.1",
            port=int(port),
            json_response=True,
            show_banner=False,
            log_level="warning",
            uvicorn_config={"timeout_keep_alive": 600},
        )


asyncio.run(main(*sys.argv[1:]))
