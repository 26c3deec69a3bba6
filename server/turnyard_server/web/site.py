"""The routes that `serve` answers over HTTP."""

from collections.abc import Sequence

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from turnyard_server.net.host import Host
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.summary import Catalogue
from turnyard_server.web.spectating import Spectating


def hosted_site(
    host: Host,
    accounts: Accounts,
    spectating: Spectating,
    join_line: str,
    catalogue: Catalogue | None = None,
    more_routes: Sequence[BaseRoute] = (),
) -> Starlette:
    async def health(_: Request) -> Response:
        paused = len(host.paused())
        report = {
            "status": "disk_failing" if paused else "ok",
            "matches": len(host.rooms),
            "paused": paused,
            "waiting": len(host.lobby.waiting),
        }
        return JSONResponse(report, status_code=503 if paused else 200)

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(host.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return Starlette(routes=[Route("/healthz", health), Route("/metrics", metrics), *more_routes])
