"""Runs a site on Hypercorn, in the same trio run as the matches."""

import logging
from collections.abc import Sequence
from typing import Any, cast

import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from starlette.applications import Starlette

from turnyard_server.net.certificates import Certificate


async def serve_site(
    site: Starlette, listeners: Sequence[trio.SocketListener], certificate: Certificate | None = None
) -> None:
    config = Config()
    config.bind = [f"fd://{listener.socket.detach()}" for listener in listeners]
    config.errorlog = logging.getLogger("hypercorn")
    config.errorlog.setLevel(logging.WARNING)
    config.read_timeout = 30
    config.graceful_timeout = 0
    if certificate is not None:
        config.certfile, config.keyfile = str(certificate.chain), str(certificate.key)
    await serve(cast(Any, site), config, shutdown_trigger=trio.sleep_forever)
