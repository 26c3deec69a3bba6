"""`turnyard connect` and `turnyard token`."""

import time
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated, NamedTuple

import trio
from cyclopts import Parameter, validators

from turnyard_client.dialling import Endpoint
from turnyard_client.players.child import ChildPlayer
from turnyard_client.players.launch import Launch, launched, parse_bot
from turnyard_client.remote import Server, play_remote
from turnyard_client.tasks import open_tasks
from turnyard_client.tokens import TokenFile, check_token
from turnyard_protocol.messages import PrivateRoom, Result, check_name
from turnyard_rules.errors import BadInput, blaming
from turnyard_rules.game import AnyGame
from turnyard_rules.registry import load_game
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.receipts import ReceiptReader
from turnyard_server.cli.results import DEFAULT_LOG_FOLDER
from turnyard_server.cli.roster import Entry, read_roster
from turnyard_server.cli.running import run
from turnyard_server.cli.text import print_json, printable, say
from turnyard_server.ladder.labels import checked_identifier, checked_version, version_of
from turnyard_server.store.files import using

HELLO_PATIENCE_S = 30.0
PARALLEL_MAX = 64

_LAUNCHES = count(1)


def connect(
    address: str,
    bot: str | None = None,
    /,
    *,
    name: str | None = None,
    game: str,
    matches: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    parallel: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=PARALLEL_MAX))] = 1,
    version: str | None = None,
    room: str | None = None,
    seats: int | None = None,
    roster: Path | None = None,
    wrap: str | None = None,
    token: Annotated[str | None, Parameter(env_var="TURNYARD_TOKEN")] = None,
    tls: Flag = False,
    fingerprint: str | None = None,
    ca: Path | None = None,
    patience_s: Annotated[float, Parameter(validator=validators.Number(gte=0))] = 300,
    as_json: JsonFlag = False,
) -> None:
    """Play a bot on a server, match after match. A lost connection is picked up again.

    Example: `turnyard connect 127.0.0.1:7400 "python my_bot.py" --name ada --game ants --matches 1`

    Parameters
    ----------
    address
        HOST:PORT, as the server printed it.
    bot
        `house:NAME`, `classic:COMMAND` (the contest's own protocol) or `COMMAND` (JSON).
    name
        Your team's name. On an open server, its first use claims it.
    game
        The game that the bot plays.
    matches
        Stop after this many. The default is to go on until Ctrl-C.
    parallel
        Play this many matches at once, each with a process of its own.
    version
        What the ladder rates, such as 1.2. The default is a hash of the bot's files.
    room
        Play unrated matches against the teams that give the same code.
    seats
        The size of that room, if you are the first in it.
    roster
        Enter all the bots in this TOML file, in place of BOT and --name.
    wrap
        A command to put before each of the roster's, such as a container's. It may use {folder} and {team}.
    token
        From the organiser or a teammate. It is remembered for this server and name.
    tls
        Use TLS, and check the server's certificate as a browser would.
    fingerprint
        Use TLS, and accept only the certificate with this fingerprint.
    ca
        Use TLS, and trust the authority in this PEM file.
    patience_s
        How long to keep trying when the server is lost.
    as_json
        Print each result as one line of JSON.
    """
    endpoint = Endpoint.parse(address, tls=tls, fingerprint=fingerprint, authority=ca)
    rules = load_game(game)
    if roster is not None:
        if bot or name or version:
            raise BadInput(
                "a roster has each team's bot, name and version; leave out BOT, --name and --version"
            )
        entries = read_roster(roster, rules, wrap)
    elif bot is None or name is None:
        raise BadInput("give a BOT and --name, or --roster FILE. See `turnyard connect --help`.")
    elif wrap is not None:
        raise BadInput("--wrap is for --roster; for one bot, write the wrapper into its command")
    else:
        with blaming("--version"):
            version = version and checked_version(version)
        with blaming("--token"):
            token = None if token is None else check_token(token)
        entries = [Entry(_checked_name(name), parse_bot(bot, rules), version=version, token=token)]
    outing = _Outing(endpoint, rules, patience_s, _private_room(room, seats), as_json, labelled=bool(roster))
    teams = [_Team(outing, entry, matches) for entry in entries]

    async def play_matches() -> None:
        async with open_tasks() as nursery:
            for team in teams * parallel:
                nursery.start_soon(team.play)

    run(play_matches)
    if failed := [team for team in teams if team.failure]:
        names = ", ".join(team.entry.name for team in failed)
        raise BadInput(f"these teams stopped early: {names}" if roster else str(failed[0].failure))


def token(address: str, /, *, name: str) -> None:
    """Show the token that proves your name on a server, for a teammate to give to `connect --token`.

    Example: `turnyard token 127.0.0.1:7400 --name ada`
    """
    saved = TokenFile(str(Endpoint.parse(address)), _checked_name(name))
    if (proof := saved.read()) is None:
        raise BadInput(f"no token is saved for {name} at {address}; spell both as you did for `connect`")
    print(proof)


class _Outing(NamedTuple):
    """What all the connections of one command share."""

    endpoint: Endpoint
    game: AnyGame
    patience_s: float
    room: PrivateRoom | None
    as_json: bool
    labelled: bool


class _Team:
    def __init__(self, outing: _Outing, entry: Entry, matches: int | None) -> None:
        self.entry, self._outing = entry, outing
        self.failure: BadInput | None = None
        self._tickets = count() if matches is None else iter(range(matches))
        self._saved = TokenFile(str(outing.endpoint), entry.name)
        with using(self._saved.path):
            proof = entry.token or self._saved.read_or_create()
        self._server = Server(
            outing.endpoint.dial,
            entry.name,
            proof,
            outing.patience_s,
            notify=self._say,
            on_welcome=self._remember_token,
            room=outing.room,
        )

    async def play(self) -> None:
        """Play match after match on one connection at a time. A failure lets running matches finish."""
        try:
            while self.failure is None and next(self._tickets, None) is not None:
                result = await self._play_one()
                self._server = replace(self._server, known_good=True)
                if self._outing.as_json:
                    print_json(result.model_dump(exclude={"type"}))
                else:
                    print(printable(self._labelled(_summary(result))), flush=True)
        except BadInput as error:
            if self.failure is None and self._outing.labelled:
                self._say(str(error))
            self.failure = self.failure or error

    async def _play_one(self) -> Result:
        game, spec = self._outing.game, self.entry.spec

        def complain(text: str) -> None:
            self._say(f"{spec.name} {text}")

        # Asked for each match, since each starts whatever the files hold by then.
        version = self.entry.version or await trio.to_thread.run_sync(version_of, spec)
        if self._server.version not in (None, version):
            self._say(f"the bot's files have changed, so it now plays as version {version}")
        self._server = server = replace(self._server, version=version)
        stderr_path = DEFAULT_LOG_FOLDER / f"connect-{time.time_ns() // 1000}-{next(_LAUNCHES)}.stderr.txt"
        launch = Launch(spec, complain, stderr_path, self.entry.folder)
        async with launched(game, [launch], patience_s=HELLO_PATIENCE_S, threaded=True) as (player,):
            if isinstance(player, ChildPlayer) and (player.death or not player.ready.is_set()):
                if player.death:
                    player.report_crash()
                raise BadInput(
                    f"{spec.name} did not start, so it was not entered; try it with `turnyard play`"
                )
            with blaming(self._outing.endpoint):
                return await play_remote(
                    replace(server, on_receipt=ReceiptReader(complain).read), game, player
                )

    def _remember_token(self) -> None:
        # Only once the server has taken it, so that a typo never replaces a good one.
        with using(self._saved.path):
            if self.entry.token is not None and self._saved.read() != self.entry.token:
                self._saved.write(self.entry.token)

    def _say(self, text: str) -> None:
        say(self._labelled(text))

    def _labelled(self, text: str) -> str:
        return f"[{self.entry.name}] {text}" if self._outing.labelled else text


def _private_room(code: str | None, seats: int | None) -> PrivateRoom | None:
    if code is None:
        if seats is not None:
            raise BadInput("--seats is for --room; on the ladder, the server decides")
        return None
    with blaming("--room"):
        code = checked_identifier(code)
    with blaming("--seats"):
        return PrivateRoom(code=code, seats=seats)


def _checked_name(name: str) -> str:
    try:
        return check_name(name)
    except ValueError as error:
        raise BadInput(f"--name: {error}") from error


def _summary(result: Result) -> str:
    order = sorted(zip(result.ranks, result.names, result.scores, strict=False))
    places = ", ".join(f"{rank}. {name} ({score})" for rank, name, score in order)
    return f"{result.match}: {places}; {result.reason.replace('_', ' ')} after {result.turns} turns"
