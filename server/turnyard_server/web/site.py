"""Puts the routes together: the whole site for `serve`, and its list and viewer for `view`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from turnyard_rules.errors import BadInput
from turnyard_server.contest.director import Director
from turnyard_server.contest.store import ContestStore
from turnyard_server.store.accounts import Accounts
from turnyard_server.submissions.service import Submissions
from turnyard_server.web import match_list
from turnyard_server.web.api import Api
from turnyard_server.web.assets import asset_routes, viewer_modules
from turnyard_server.web.contest.front_page import FrontPage
from turnyard_server.web.contest.routes import contest_routes
from turnyard_server.web.credentials import credentials_of
from turnyard_server.web.hosted_library import HostedLibrary
from turnyard_server.web.introduction import Introduction
from turnyard_server.web.join_line import JoinDetails
from turnyard_server.web.library import MatchLibrary
from turnyard_server.web.local_library import LocalLibrary
from turnyard_server.web.organiser.routes import organiser_routes
from turnyard_server.web.proxies import is_forwarded
from turnyard_server.web.renderer import RendererPages
from turnyard_server.web.report import report_page
from turnyard_server.web.responses import error_response, json_response, render, with_security_headers
from turnyard_server.web.rule_pages import RulePages
from turnyard_server.web.sign_in import sign_in
from turnyard_server.web.starters import starter_route
from turnyard_server.web.team.access import TeamAccess
from turnyard_server.web.team.api import TeamApi
from turnyard_server.web.team.grades import TeamGrades
from turnyard_server.web.team.pages import TeamPages
from turnyard_server.web.team.reports import TeamReports
from turnyard_server.web.visibility import Spectating
from turnyard_web.drawing import drawing_of


def hosted_site(
    director: Director,
    store: ContestStore,
    accounts: Accounts,
    spectating: Spectating,
    joining: JoinDetails,
    submissions: Submissions | None = None,
    bot_routes: Sequence[BaseRoute] = (),
    introduction: Introduction | None = None,
) -> Starlette:
    host, library = director.host, HostedLibrary(director, accounts, spectating)
    introduction = introduction or Introduction()
    front = FrontPage(introduction, joining, submissions) if introduction.is_given or submissions else None

    async def health(_: Request) -> Response:
        paused = len(host.paused())
        troubles = {
            "disk_failing": paused,
            "processes_failing": host.pool.failing,
            "standings_behind": director.trouble,
        }
        status = next((name for name, found in troubles.items() if found), "ok")
        counts = {"matches": len(host.matches), "paused": paused, "waiting": len(host.lobby.waiting)}
        return json_response({"status": status, **counts}, 200 if status == "ok" else 503)

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(host.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def server(request: Request) -> Response:
        team = await library.team(credentials_of(request))
        games = list(host.policy.plans)
        uploads = submissions and submissions.settings.model_dump(
            include={"upload_mib", "unpacked_mib", "files"}
        )
        return json_response(
            {
                "join_line": joining.line(),
                "bot_port": joining.bots.port,
                "bot_host": joining.bots.host,
                "games": games,
                "team": team,
                "uploads": uploads,
            }
        )

    async def connect(request: Request) -> Response:
        return render(
            request,
            "connect.html",
            joining=joining,
            policy=host.policy,
            proxied=is_forwarded(request.scope),
            site_fingerprint=None if is_forwarded(request.scope) else joining.fingerprint,
            notices=library.notices(),
        )

    routes = [
        Route("/healthz", health),
        Route("/metrics", metrics),
        Route("/api/server", server),
        Route("/connect", connect),
        *RulePages(host.policy).routes(),
        starter_route(host.policy, takes_uploads=submissions is not None),
        Route("/sign-in", partial(sign_in, library, joining), methods=["GET", "POST"]),
        *organiser_routes(store, director, submissions),
        *contest_routes(store, library, front),
        *bot_routes,
    ]
    if submissions:
        access, reports = TeamAccess(director, accounts, library), TeamReports(submissions, director)
        routes += TeamApi(submissions, access, reports).routes()
        if director.grader:
            routes += TeamGrades(director, director.grader, submissions, access).routes()
        routes += TeamPages(submissions, access, reports, library, joining).routes()
    site = _site(library, routes, hosted=True, takes_uploads=submissions is not None)
    site.state.title, site.state.has_front_page = introduction.title, front is not None
    return site


def local_site(library: LocalLibrary) -> Starlette:
    routes = [
        Route("/", partial(match_list.list_page, library)),
        Route("/report", partial(report_page, library)),
    ]
    site = _site(library, routes, hosted=False)
    # Against DNS rebinding, by which another site's page could read the files.
    site.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return site


def _site(
    library: MatchLibrary, more_routes: Sequence[BaseRoute], *, hosted: bool, takes_uploads: bool = False
) -> Starlette:
    site = Starlette(
        routes=[
            Route("/matches", partial(match_list.list_page, library)),
            Route("/matches/{id}", partial(_viewer, library)),
            Route("/matches/{id}/renderer", RendererPages(library).show),
            Route("/projector", _projector),
            *Api(library).routes(),
            *asset_routes(),
            *more_routes,
        ],
        middleware=[Middleware(with_security_headers)],
        exception_handlers={HTTPException: error_response, BadInput: error_response},
    )
    site.state.hosted, site.state.takes_uploads = hosted, takes_uploads
    site.state.title, site.state.has_front_page = None, False
    return site


async def _viewer(library: MatchLibrary, request: Request) -> Response:
    match_id = request.path_params["id"]
    visible = await library.open(request, match_id)
    game = visible.match.game.name
    modules = viewer_modules() + ([f"games/{game}.js"] if drawing_of(game).script else [])
    context: dict[str, Any] = {"match": visible.match, "match_id": match_id, "modules": modules}
    if request.app.state.hosted:
        context["voiding"] = library.notices().voids.get(match_id)
    return render(request, "viewer.html", embedded=None, **context)


async def _projector(request: Request) -> Response:
    return render(request, "projector.html")
