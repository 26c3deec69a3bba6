"""A team's own pages, and the public one on what the server can build and run."""

from functools import partial
from itertools import islice
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput
from turnyard_runtime.players.launch import house_bot_names
from turnyard_runtime.tokens import new_token
from turnyard_server.starter.kits import KITS
from turnyard_server.store.accounts import HOUSE_PREFIX
from turnyard_server.store.summary import Query
from turnyard_server.submissions.service import Submissions
from turnyard_server.web.contest.pages import bot_url
from turnyard_server.web.credentials import TEAM_COOKIE, Credentials, credentials_of, set_cookie
from turnyard_server.web.forms import read_form
from turnyard_server.web.hosted_library import HostedLibrary
from turnyard_server.web.join_line import JoinDetails
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.match_list import query_number
from turnyard_server.web.responses import render, sentence
from turnyard_server.web.team.access import TeamAccess
from turnyard_server.web.team.reports import FAULTS_SHOWN, TeamReports, output_excerpt
from turnyard_server.wording import counted

MATCHES_SHOWN, OPPONENTS_OFFERED = 15, 200


class TeamPages:
    """They only read, but for claiming a name. Their script sends every other change to the API."""

    def __init__(
        self,
        submissions: Submissions,
        access: TeamAccess,
        reports: TeamReports,
        library: HostedLibrary,
        joining: JoinDetails,
    ) -> None:
        self._submissions, self._access, self._reports = submissions, access, reports
        self._library, self._joining, self._plans = library, joining, joining.policy.plans
        self._house_bots = {game: house_bot_names(plan.game) for game, plan in self._plans.items()}
        self._queue = ThreadQueue()

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/uploads", self._uploads),
            Route("/team", self._team),
            Route("/team", self._claim, methods=["POST"]),
            Route("/team/versions/{game}/{version}", self._version),
            Route("/team/matches/{id}", self._match),
        ]

    async def _uploads(self, request: Request) -> Response:
        runners = self._submissions.runners
        offered = {toolchain.language for toolchain in runners.toolchains()}
        return await self._render(
            request,
            "uploads.html",
            toolchains=runners.toolchains(),
            starters={kit.name: kit.title for kit in KITS if kit.title in offered},
            counts=self._submissions.counts(),
            runners=runners.states(),
        )

    async def _team(self, request: Request) -> Response:
        if (team := await self._library.team(credentials_of(request))) is None:
            return await self._render(request, "team_welcome.html", problem=None, name="", refreshed=True)
        game = (
            asked
            if (asked := request.query_params.get("game", "")) in self._plans
            else next(iter(self._plans))
        )
        of_all_games = await self._reports.versions(team)
        versions = [one for one in of_all_games if one.game == game]
        failure = None
        if versions and versions[0].status == "failed":
            failure = await self._reports.build_log(
                await self._reports.version(team, game, versions[0].version)
            )
        query = Query(game, offset=query_number(request, "offset", 0) or 0, limit=MATCHES_SHOWN)
        matches, total = await self._reports.matches(team, query)
        running = [one for one in self._library.running(request) if one["game"] == game]
        return await self._render(
            request,
            "team.html",
            team=team,
            game=self._plans[game].game,
            versions=versions,
            used_bytes=sum(one.size for one in of_all_games),
            failure=failure,
            has_grades=self._reports.has_grades,
            deadline=self._reports.deadline(team),
            frozen=next((one for one in await self._reports.frozen(team) if one.game == game), None),
            ratings=await self._reports.ratings(team, game, len(versions)),
            opponents=self._opponents(team, game),
            challenges=[one for one in await self._reports.challenges(team) if one[0].game == game],
            running=[one for one in running if name_key(team) in map(name_key, one["names"])],
            matches=matches,
            total=total,
            query=query,
        )

    async def _claim(self, request: Request) -> Response:
        name, token = (await read_form(request)).get("name", "").strip(), new_token()
        if (own := await self._library.team(credentials_of(request))) and name_key(own) == name_key(name):
            return RedirectResponse("/team", 303)  # The page with the token was reloaded.
        try:
            team = await self._access.admit(name, token)
        except (BadInput, HTTPException) as error:
            problem = error.detail if isinstance(error, HTTPException) else sentence(error)
            return await self._render(request, "team_welcome.html", 403, problem=problem, name=name)
        response = await self._render(request, "team_token.html", team=team, token=token)
        response.headers["Cache-Control"] = "no-store"
        set_cookie(request, response, TEAM_COOKIE, Credentials(team, token).encoded())
        return response

    async def _version(self, request: Request) -> Response:
        found = await self._reports.version(await self._access.reader(request), **request.path_params)
        log = await self._reports.build_log(found)
        return await self._render(request, "team_version.html", version=self._reports.report(found), log=log)

    async def _match(self, request: Request) -> Response:
        team, match_id = await self._access.reader(request), request.path_params["id"]
        own, shown = (
            await self._reports.match(team, match_id),
            await self._reports.grading_shown(team, match_id),
        )
        output = await self._queue.run(partial(output_excerpt, self._reports.output_path(own)))
        faults = await self._reports.all_faults(own)
        return await self._render(
            request, "team_match.html", own=own, faults=faults, output=output, grading_shown=shown
        )

    def _opponents(self, team: str, game: str) -> list[str]:
        others = (one.name for one in self._submissions.active[game].values() if one.name != team)
        teams = sorted(islice(others, OPPONENTS_OFFERED), key=name_key)
        return [*(HOUSE_PREFIX + name for name in self._house_bots[game]), *teams]

    async def _render(self, request: Request, template: str, status: int = 200, **context: Any) -> Response:
        context |= {
            "bot_url": bot_url,
            "counted": counted,
            "faults_shown": FAULTS_SHOWN,
            "takes_spectators": self._library.spectating.token is not None,
            "joining": self._joining,
            "limits": self._submissions.settings,
            "notices": self._library.notices(),
        }
        return await self._queue.run(lambda: render(request, template, status, **context))
