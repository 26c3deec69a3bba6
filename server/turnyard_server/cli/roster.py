"""The roster of `connect`: the bots that an organiser has collected, each in its folder."""

import re
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from turnyard_client.players.launch import BotSpec, parse_bot
from turnyard_client.players.process_tree import join_command, split_command
from turnyard_client.tokens import check_token
from turnyard_protocol.messages import Name, name_key
from turnyard_protocol.model import ClosedModel
from turnyard_rules.errors import BadInput, blaming, quoted
from turnyard_rules.game import AnyGame
from turnyard_server.cli.config import read_toml, with_plain_keys
from turnyard_server.ladder.labels import checked_version, version_of_folder
from turnyard_server.store.files import using

TEAMS_MAX = 1000


class Entry(NamedTuple):
    name: str
    spec: BotSpec
    folder: Path | None = None
    """Where its command runs."""
    version: str | None = None
    token: str | None = None


class _Listing(ClosedModel):
    name: Name
    bot: str
    folder: str | None = None
    version: str | None = None
    token: str | None = None


def read_roster(path: Path, game: AnyGame, wrap: str | None) -> list[Entry]:
    with blaming("--wrap"):
        wrapper = _words(wrap) if wrap is not None else None
    entries: dict[str, Entry] = {}
    with using(path):
        teams = read_toml(path)
        if not 0 < len(teams) <= TEAMS_MAX:
            raise BadInput(f'a roster has 1 to {TEAMS_MAX} teams, each under a heading such as ["Red Ants"]')
        for name, table in teams.items():
            with blaming(f"team {quoted(name)}"):
                if not isinstance(table, dict):
                    raise BadInput(
                        'this must be a heading such as ["Red Ants"], with bot = "COMMAND" under it'
                    )
                if name_key(name) in entries:
                    raise BadInput("it is listed twice; keep one")
                listing = _Listing(name=name, **with_plain_keys(table, list(_Listing.model_fields)[1:]))
                entries[name_key(name)] = _entry(listing, path.parent, game, wrapper)
    return list(entries.values())


def _entry(listing: _Listing, beside: Path, game: AnyGame, wrapper: list[str] | None) -> Entry:
    version = listing.version and checked_version(listing.version)
    token = listing.token and check_token(listing.token)
    if listing.bot.startswith("house:"):
        return Entry(listing.name, parse_bot(listing.bot, game), None, version, token)
    folder = (beside / Path(listing.folder or listing.name).expanduser()).absolute()
    if not folder.is_dir():
        raise BadInput(f'there is no folder {folder}; give its path as folder = "PATH"')
    version = version or version_of_folder(folder, listing.bot)
    if wrapper is None:
        with chdir(folder):
            return Entry(listing.name, parse_bot(listing.bot, game), folder, version, token)
    # The wrapper does not start in the team's folder, where a file could pass for one of the organiser's.
    prefix, command = re.match(r"(classic[\w-]*:)?(.*)", listing.bot, re.DOTALL).groups("")  # type: ignore[union-attr]
    values = {"{folder}": str(folder), "{team}": listing.name}
    outer = [re.sub(r"\{(folder|team)\}", lambda found: values[found[0]], word) for word in wrapper]
    spec = parse_bot(prefix + join_command([*outer, *_words(command)]), game)
    return Entry(listing.name, replace(spec, name="its bot"), None, version, token)


def _words(command: str) -> list[str]:
    try:
        if words := split_command(command):
            return words
    except ValueError as error:
        raise BadInput(f"{str(error).lower()}; check its quotes") from error
    raise BadInput("the command is empty")
