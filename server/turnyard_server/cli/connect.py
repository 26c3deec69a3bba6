"""`turnyard connect` and `turnyard token`."""

import time
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from turnyard_client.dialling import Endpoint
from turnyard_client.players.child import ChildPlayer
from turnyard_client.players.launch import BotSpec, Launch, launched, parse_bot
from turnyard_client.remote import Server, play_remote
from turnyard_client.tokens import TokenFile, check_token
from turnyard_protocol.messages import Result, check_name
from turnyard_rules.errors import BadInput, blaming
from turnyard_rules.game import AnyGame
from turnyard_rules.registry import load_game
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.receipts import ReceiptReader
from turnyard_server.cli.results import DEFAULT_LOG_FOLDER
from turnyard_server.cli.running import run
from turnyard_server.cli.text import print_json, printable, say
from turnyard_server.store.files import using

HELLO_PATIENCE_S = 30.0


def connect(
    address: str,
    bot: str,
    /,
    *,
    name: str,
    game: str,
    matches: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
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
    rules, name = load_game(game), _checked_name(name)
    spec, saved = parse_bot(bot, rules), TokenFile(str(endpoint), name)
    with using(saved.path):
        proof = saved.read_or_create() if token is None else None
    with blaming("--token"):
        proof = proof or check_token(token or "")

    def remember_token() -> None:
        # Only once the server has taken it, so that a typo never replaces a good one.
        with using(saved.path):
            if token is not None and saved.read() != proof:
                saved.write(proof)

    server = Server(endpoint.dial, name, proof, patience_s, notify=say, on_welcome=remember_token)

    async def play_matches() -> None:
        for number in count() if matches is None else range(matches):
            result = await _play_one(replace(server, known_good=number > 0), endpoint, rules, spec)
            if as_json:
                print_json(result.model_dump(exclude={"type"}))
            else:
                print(printable(_summary(result)), flush=True)

    run(play_matches)


def token(address: str, /, *, name: str) -> None:
    """Show the token that proves your name on a server, for a teammate to give to `connect --token`.

    Example: `turnyard token 127.0.0.1:7400 --name ada`
    """
    saved = TokenFile(str(Endpoint.parse(address)), _checked_name(name))
    if (proof := saved.read()) is None:
        raise BadInput(f"no token is saved for {name} at {address}; spell both as you did for `connect`")
    print(proof)


async def _play_one(server: Server, endpoint: Endpoint, game: AnyGame, spec: BotSpec) -> Result:
    def complain(text: str) -> None:
        say(f"{spec.name} {text}")

    stderr_path = DEFAULT_LOG_FOLDER / f"connect-{time.time_ns() // 1000}.stderr.txt"
    launch = Launch(spec, complain, stderr_path)
    async with launched(game, [launch], patience_s=HELLO_PATIENCE_S, threaded=True) as (player,):
        if isinstance(player, ChildPlayer) and (player.death or not player.ready.is_set()):
            if player.death:
                player.report_crash()
            raise BadInput(f"{spec.name} did not start, so it was not entered; try it with `turnyard play`")
        with blaming(endpoint):
            return await play_remote(replace(server, on_receipt=ReceiptReader(complain).read), game, player)


def _checked_name(name: str) -> str:
    try:
        return check_name(name)
    except ValueError as error:
        raise BadInput(f"--name: {error}") from error


def _summary(result: Result) -> str:
    order = sorted(zip(result.ranks, result.names, result.scores, strict=False))
    places = ", ".join(f"{rank}. {name} ({score})" for rank, name, score in order)
    return f"{result.match}: {places}; {result.reason.replace('_', ' ')} after {result.turns} turns"
