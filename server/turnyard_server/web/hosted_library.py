"""The matches that `turnyard serve` shows: those in progress, and the logs of finished ones."""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from turnyard_rules.errors import quoted
from turnyard_rules.match.log import MatchLog
from turnyard_server.contest.director import Director
from turnyard_server.hosting.running_match import RunningMatch
from turnyard_server.referee.clock import unix_ms
from turnyard_server.referee.new_match import is_grading
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.journal import PLAIN, notes_anchor
from turnyard_server.store.organiser_token import OrganiserToken
from turnyard_server.store.summary import Summary
from turnyard_server.web.credentials import ORGANISER_COOKIE, Credentials, credentials_of, is_spectator
from turnyard_server.web.library import LOGS_KEPT_OPEN, MatchLibrary, VisibleMatch
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.live_log import LiveLog
from turnyard_server.web.match_list import stake_fields, stake_of
from turnyard_server.web.notes import note_files
from turnyard_server.web.notices import Notices, notices_of
from turnyard_server.web.visibility import Spectating, Visibility

WATCHED_MAX = 32
"""How many matches have their logs followed, so that a new turn needs no seek."""
_MATCH_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


class HostedLibrary(MatchLibrary):
    """Finds a server's matches, and hands out only what `Visibility` allows."""

    def __init__(self, director: Director, accounts: Accounts, spectating: Spectating) -> None:
        super().__init__()
        self.spectating, self.visibility = spectating, Visibility(spectating, director)
        self.catalogue, self._director, self._host = director.index, director, director.host
        self._accounts, self._sign_in_queue = accounts, ThreadQueue()
        self._finished_log = lru_cache(LOGS_KEPT_OPEN)(self._read_finished)
        self._live_log = lru_cache(WATCHED_MAX)(self._follow)

    async def open(self, visitor: HTTPConnection, match_id: str) -> VisibleMatch:
        is_organiser = await self._is_organiser(visitor)
        if is_grading(match_id) and not is_organiser:
            await self._check_graded_team(visitor, match_id)
        hosted = self._host.matches.get(match_id)
        if hosted is not None and hosted.outcome is None:
            replay = self._live_log(match_id).replay
            whole = VisibleMatch(match_id, hosted.match, hosted.turn, replay, live=True)
        else:
            log = await self.seek_queue.run(lambda: self._finished_log(match_id))
            read = partial(self._read, match_id)
            whole = VisibleMatch(match_id, log.opening, log.turns, log.replay, outcome=log.outcome, log=read)
        return whole if is_organiser and not whole.live else self.visibility.visible_part(visitor, whole)

    def clearance(self, visitor: HTTPConnection) -> Hashable:
        return is_spectator(visitor, self.spectating.token)

    async def await_catalogue(self) -> None:
        await self._director.await_index()

    async def note_files(self, visitor: HTTPConnection, visible: VisibleMatch) -> Mapping[int, Path]:
        team, match = await self.team(credentials_of(visitor)), visible.match
        files = note_files(notes_anchor(self._host.logs.path, match.created.match), match.seats)
        return {
            seat: files[seat] for seat in files if self.visibility.may_read_notes(team, match.names[seat])
        }

    async def team(self, sent: Credentials | None) -> str | None:
        return await self._sign_in_queue.run(lambda: self._accounts.team_of(*sent)) if sent else None

    def withholds(self, visitor: HTTPConnection, summary: Summary) -> bool:
        turns = summary.outcome.turns
        secret = self.visibility.is_secret(summary.game, summary.match, stake_of(summary))
        return self.visibility.last_turn(visitor, summary.match, turns, secret=secret) != turns

    def hosted_games(self) -> list[str]:
        return list(self._host.policy.plans)

    def notices(self) -> Notices:
        return notices_of(self._director.scheduler.state)

    def running(self, visitor: HTTPConnection) -> list[dict[str, Any]]:
        return [
            {
                "id": match.id,
                "game": match.game.name,
                "title": match.game.title,
                "names": match.names,
                "turns": max(0, match.turn),
                "withheld": not self._may_watch(visitor, match),
                **stake_fields(match.created.stake),
            }
            for match in self._host.matches.values()
            if match.outcome is None and not is_grading(match.id)
        ]

    def waiting(self) -> list[dict[str, Any]]:
        return [{"name": seat.entrant.name, "game": seat.game} for seat in self._host.lobby.waiting]

    async def _is_organiser(self, visitor: HTTPConnection) -> bool:
        """Never on a WebSocket, whose updates are shared with all who have the same `clearance`."""
        session = visitor.cookies.get(ORGANISER_COOKIE)
        if not session or visitor.scope["type"] != "http":
            return False
        token = OrganiserToken(self._accounts.database)
        return await self._sign_in_queue.run(lambda: token.is_signed_in(session, unix_ms()))

    async def _check_graded_team(self, visitor: HTTPConnection, match_id: str) -> None:
        if is_spectator(visitor, self.spectating.token):
            return
        team = await self.team(credentials_of(visitor))
        if await self._sign_in_queue.run(lambda: self._director.grades.shown(team, match_id)) != "matches":
            reason = "A grading match is shown only to its own team, and only if its milestone is not secret."
            raise HTTPException(403, reason)

    def _may_watch(self, visitor: HTTPConnection, running: RunningMatch) -> bool:
        created = running.created
        secret = self.visibility.is_secret(running.game.name, created.match, created.stake, live=True)
        return self.visibility.last_turn(visitor, created.match, running.turn, secret=secret) is not None

    def _follow(self, match_id: str) -> LiveLog:
        return LiveLog(self._host.logs.path / (match_id + PLAIN), partial(self._read, match_id))

    def _read(self, match_id: str) -> bytes:
        data = self._host.logs.read(match_id) if _MATCH_ID.fullmatch(match_id) else None
        if data is None:
            raise _no_such_match(match_id)
        return data

    def _read_finished(self, match_id: str) -> MatchLog:
        log = MatchLog(self._read(match_id))
        if log.created.match != match_id:  # Some file systems ignore case.
            raise _no_such_match(match_id)
        if log.outcome is None:
            reason = "This match was interrupted. It goes on when the server is restarted."
            raise HTTPException(503, reason, {"Retry-After": "5"})
        return log


def _no_such_match(match_id: str) -> HTTPException:
    return HTTPException(404, f"There is no match {quoted(match_id)} on this server.")
