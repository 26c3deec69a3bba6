"""The routes by which a team uploads and manages its versions. docs/http-api.md describes them."""

from pathlib import Path

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route

from turnyard_runtime.tokens import check_token
from turnyard_server.referee.clock import unix_ms
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion
from turnyard_server.web.credentials import credentials_of
from turnyard_server.web.forms import check_same_origin, read_form
from turnyard_server.web.responses import json_response
from turnyard_server.web.team.access import TeamAccess
from turnyard_server.web.team.reports import TeamReports
from turnyard_server.web.team.uploads import UploadReceiver, too_often


class TeamApi:
    """Every route acts for the team whose token it is given, so none can name another team's files."""

    def __init__(self, submissions: Submissions, access: TeamAccess, reports: TeamReports) -> None:
        self._submissions, self._access, self._reports = submissions, access, reports
        self._receiver = UploadReceiver(submissions, access)

    def routes(self) -> list[BaseRoute]:
        version = "/api/team/versions/{game}/{version}"
        return [
            Route("/api/team", self._team),
            Route("/api/team", self._claim, methods=["POST"]),
            Route("/api/team/versions/{game}", self._upload, methods=["POST"]),
            Route(version, self._version),
            Route(version, self._delete, methods=["DELETE"]),
            Route(version + "/activate", self._activate, methods=["POST"]),
            Route(version + "/source", self._source),
            Route("/api/team/challenges/{game}", self._challenge, methods=["POST"]),
            Route("/api/team/matches/{id}", self._match),
            Route("/api/team/matches/{id}/stderr", self._stderr),
        ]

    async def _team(self, request: Request) -> Response:
        team = await self._access.reader(request)
        versions = [report._asdict() for report in await self._reports.versions(team)]
        challenges = [challenge._asdict() for challenge, _ in await self._reports.challenges(team)]
        frozen = [entry._asdict() for entry in await self._reports.frozen(team)]
        listed = {"versions": versions, "challenges": challenges, "frozen": frozen}
        return json_response({"team": team, "deadline": self._deadline(team), **listed})

    async def _claim(self, request: Request) -> Response:
        check_same_origin(request)
        if (sent := credentials_of(request)) is None:
            raise HTTPException(401, "Send a name and a token as Basic credentials.")
        return json_response({"team": await self._access.admit(sent.name, check_token(sent.token))})

    async def _upload(self, request: Request) -> Response:
        began_ms, game = unix_ms(), request.path_params["game"]  # Before any wait for the server.
        team = await self._access.writer(request)
        return await self._describe(await self._receiver.receive(request, team, game, began_ms))

    async def _version(self, request: Request) -> Response:
        team = await self._access.reader(request)
        return await self._describe(await self._reports.version(team, **request.path_params))

    async def _activate(self, request: Request) -> Response:
        at_ms = unix_ms()
        found = await self._reports.version(await self._access.writer(request), **request.path_params)
        self._access.check_deadline(found.name, at_ms)
        async with self._submissions.choosing(found.name, found.game, at_ms):
            chosen = await self._submissions.activate(found.name, found.game, found.version, at_ms)
        return await self._describe(chosen)

    async def _delete(self, request: Request) -> Response:
        found = await self._reports.version(await self._access.writer(request), **request.path_params)
        self._access.check_deadline(found.name, unix_ms())
        await self._submissions.remove(found.name, found.game, found.version)
        return json_response({})

    async def _source(self, request: Request) -> Response:
        found = await self._reports.version(await self._access.reader(request), **request.path_params)
        path = self._submissions.versions.source_path(found)
        return await _download(
            path, f"{found.game}-{found.version}.zip", "Its file is lost; upload it again."
        )

    async def _challenge(self, request: Request) -> Response:
        team = await self._access.writer(request)
        opponent = (await read_form(request)).get("opponent", "").strip()
        with too_often():
            await self._submissions.challenge(team, request.path_params["game"], opponent)
        return json_response({})

    async def _match(self, request: Request) -> Response:
        own = await self._reports.match(await self._access.reader(request), request.path_params["id"])
        faults = [fault._asdict() for fault in await self._reports.all_faults(own)]
        return json_response({"seat": own.seat, "faults": faults})

    async def _stderr(self, request: Request) -> Response:
        own = await self._reports.match(await self._access.reader(request), request.path_params["id"])
        file_name = f"{own.record.match}.seat{own.seat}.stderr.txt"
        return await _download(self._reports.output_path(own), file_name, "No output is kept of this match.")

    async def _describe(self, version: BotVersion) -> Response:
        log = await self._reports.build_log(version)
        report = self._reports.report(version)._asdict()
        return json_response({**report, "log": log, "deadline": self._deadline(version.name)})

    def _deadline(self, team: str) -> dict[str, object] | None:
        report = self._reports.deadline(team)
        return report._asdict() if report else None


async def _download(path: Path, file_name: str, if_missing: str) -> Response:
    """Stream the file, so that slow readers hold no memory. A browser never shows it as a page."""
    if not await trio.Path(path).is_file():
        raise HTTPException(404, if_missing)
    return FileResponse(path, filename=file_name, media_type="application/octet-stream")
