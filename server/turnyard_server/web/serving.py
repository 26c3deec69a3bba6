"""Runs a site on Hypercorn, in the same trio run as the matches.

Hypercorn's own `serve` caps no connections, lets one connection's failure end the run, and shields
its sends from cancellation, so that a spectator who stops reading would hold up a shutdown for ever.
So the connections are accepted here, and each is handed to Hypercorn on a leash.
"""

import logging
from collections.abc import Sequence
from contextlib import closing
from typing import Any, cast

import structlog
import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.applications import Starlette

from turnyard_server.net.certificates import Certificate

CONNECTIONS_MAX = 2000
STALL_S = 30
"""How long a visitor may neither speak nor take a piece of what it is sent."""
_PIECE_BYTES = 2**16

logger = structlog.get_logger()


async def serve_site(
    site: Starlette, listeners: Sequence[trio.SocketListener], certificate: Certificate | None = None
) -> None:
    app, config, context = ASGIWrapper(cast(Any, site)), _config(), WorkerContext(None)
    tls = certificate.context() if certificate else None
    places = trio.CapacityLimiter(CONNECTIONS_MAX)

    async def converse(stream: trio.SocketStream) -> None:
        if not places.available_tokens:
            return
        leashed: Any = _Leashed(stream)
        spoken: Any = (
            trio.SSLStream(leashed, tls, server_side=True, https_compatible=True) if tls else leashed
        )
        try:
            async with places, trio.open_nursery() as nursery:
                nursery.start_soon(leashed.cut_when_cancelled)
                await TCPServer(app, config, context, {}, spoken).run()
                nursery.cancel_scope.cancel()
        except Exception as error:
            logger.debug("a visitor's connection failed", cause=repr(error))

    await trio.serve_listeners(converse, list(listeners))


def _config() -> Config:
    config = Config()
    config.errorlog = logging.getLogger("hypercorn")
    config.errorlog.setLevel(logging.WARNING)
    config.include_server_header = False
    config.read_timeout = config.ssl_handshake_timeout = STALL_S
    config.websocket_ping_interval = STALL_S / 3
    config.websocket_max_message_size = 1024  # Spectators have nothing to say.
    return config


class _Leashed(trio.abc.Stream):
    """A connection that is cut when a send stalls, which no shield can prevent."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream, self.socket = stream, stream.socket

    async def cut_when_cancelled(self) -> None:
        with closing(self.socket):  # Unlike the socket's own `with`, this wakes whoever waits on it.
            await trio.sleep_forever()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        for start in range(0, len(data), _PIECE_BYTES):
            with trio.move_on_after(STALL_S) as patience:
                await self._stream.send_all(memoryview(data)[start : start + _PIECE_BYTES])
            if patience.cancelled_caught:
                self.socket.close()
                raise trio.BrokenResourceError("the visitor stopped reading")

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        return await self._stream.receive_some(max_bytes)

    async def aclose(self) -> None:
        await self._stream.aclose()
