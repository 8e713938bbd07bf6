"""aiohttp alone, streaming a file of JSON Lines: aiohttp_lines.py FILE PORT"""

import sys

import uvloop
from aiohttp import web


async def lines(request):
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    await response.prepare(request)
    with open(sys.argv[1], "rb") as file:
        while chunk := file.read(1 << 20):
            await response.write(chunk)
    return response


app = web.Application()
app.router.add_get("/", lines)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]), print=None, loop=uvloop.new_event_loop())
