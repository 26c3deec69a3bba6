"""Decides which team a request speaks for, and lets a new team claim its name."""

from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request

from turnyard_protocol.errors import PeerError
from turnyard_rules.errors import Refused
from turnyard_server.contest.deadlines import check_before_deadline
from turnyard_server.contest.director import Director
from turnyard_server.labels import checked_name
from turnyard_server.store.accounts import Accounts
from turnyard_server.web.credentials import credentials_of
from turnyard_server.web.forms import check_same_origin
from turnyard_server.web.hosted_library import HostedLibrary
from turnyard_server.web.responses import sentence


class TeamAccess:
    """Checks the token on every request, so that revoking it takes effect at once."""

    def __init__(self, director: Director, accounts: Accounts, library: HostedLibrary) -> None:
        self._director, self._accounts, self._library = director, accounts, library

    async def reader(self, request: Request) -> str:
        """Return the visitor's team, or answer 401."""
        if (team := await self._library.team(credentials_of(request))) is None:
            raise HTTPException(401, "This needs your team's name and its token.")
        return team

    async def writer(self, request: Request) -> str:
        """Return the visitor's team, if it may change something with this request."""
        check_same_origin(request)
        team = await self.reader(request)
        if self._director.scheduler.state.is_banned(team):
            raise HTTPException(403, "The organiser has banned this team.")
        if self._director.host.policy.closed and (sent := credentials_of(request)):
            await self.admit(*sent)  # A name that was claimed while the server was open no longer counts.
        return team

    def check_deadline(self, team: str, at_ms: int) -> None:
        """Answer 403 if the team's bot was frozen by that moment."""
        try:
            check_before_deadline(self._director.scheduler.state, team, at_ms)
        except Refused as refusal:
            raise HTTPException(403, sentence(refusal)) from None

    async def admit(self, name: str, token: str) -> str:
        """Let a team in as the port for bots would, which claims a free name on an open server."""
        host = self._director.host
        closed, names_max = host.policy.closed, host.policy.limits.names
        admit = partial(self._accounts.admit, checked_name(name), token, closed=closed, names_max=names_max)
        try:
            spelling, _ = await host.logs.disk.offload("accounts", admit)
        except PeerError as refusal:
            raise HTTPException(403, f"{refusal.message}.") from None
        return spelling
