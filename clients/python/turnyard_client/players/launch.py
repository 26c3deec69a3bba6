"""From the BOT of a command line to a running player."""

import os
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trio

from turnyard_client.bot import Bot
from turnyard_client.mind import Mind
from turnyard_client.players.child import Child, ChildPlayer
from turnyard_client.players.classic_child import ClassicChild
from turnyard_client.players.json_child import JsonChild
from turnyard_client.players.player import Complain, Player
from turnyard_client.players.process_tree import ProcessTree, split_command
from turnyard_client.players.python_bot import InlineBot, ThreadedBot
from turnyard_client.players.stderr import StderrFile
from turnyard_client.tasks import open_tasks
from turnyard_protocol.messages import tidy_name
from turnyard_rules.errors import BadInput, blaming, quoted
from turnyard_rules.game import AnyGame
from turnyard_rules.registry import plugins

_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".jar", ".rb", ".pl", ".sh", ".php", ".lua")


@dataclass(frozen=True)
class BotSpec:
    """A bot that is known to exist: a Python class, or a command and perhaps its classic protocol."""

    name: str
    bot_class: type[Bot[Any, Any]] | None = None
    command: tuple[str, ...] = ()
    classic: str | None = None


@dataclass(frozen=True)
class Launch:
    """One bot to start for one match."""

    spec: BotSpec
    complain: Complain
    stderr_path: Path | None = None
    folder: Path | None = None
    """Its working directory, if not ours."""


def house_bot_names(game: AnyGame) -> list[str]:
    names = {entry.partition(".")[2] for entry in plugins("turnyard.house_bots")}
    return sorted(name for name in names if house_bot(game, name) is not None)


def house_bot(game: AnyGame, name: str) -> type[Bot[Any, Any]] | None:
    """Find the class registered as GAME.NAME, or ask the function registered as any.NAME for one."""
    entries, found = plugins("turnyard.house_bots"), None
    if (own := entries.get(f"{game.name}.{name}")) is not None:
        found = own.load()
    elif (general := entries.get(f"any.{name}")) is not None:
        found = general.load()(game)
    return found


def parse_bot(text: str, game: AnyGame) -> BotSpec:
    """Read `house:NAME`, `classic:COMMAND` or `COMMAND`."""
    prefix, _, rest = text.partition(":")
    with blaming(f"bot {quoted(text, 100)}"):
        if prefix == "house":
            if (bot_class := house_bot(game, rest)) is None:
                offered = ", ".join(f"house:{name}" for name in house_bot_names(game)) or "none"
                raise BadInput(f"there is no such house bot; {game.title} has {offered}")
            return BotSpec(text, bot_class=bot_class)
        if rest and prefix.split("-")[0] == "classic":
            if prefix not in game.classic:
                raise BadInput(
                    f"{game.title} has no such protocol; it has {', '.join(game.classic) or 'none'}"
                )
            command = _checked_command(rest)
            return BotSpec(_name_of(command), command=command, classic=prefix)
        command = _checked_command(text)
        return BotSpec(_name_of(command), command=command)


@asynccontextmanager
async def launched(
    game: AnyGame,
    launches: Sequence[Launch],
    *,
    patience_s: float,
    threaded: bool = False,
    notes: bool = True,
) -> AsyncIterator[list[Player]]:
    """Start bots for one match, and leave nothing of them behind.

    It waits up to `patience_s` for JSON bots to say hello, so that starting up is not thinking time.
    """
    children: list[ChildPlayer] = []
    async with open_tasks() as processes, open_tasks() as threads:
        players: list[Player] = []
        for launch in launches:
            if launch.spec.bot_class is None:
                children.append(child := await _start_child(game, launch))
                processes.start_soon(child.run)
                players.append(child)
                continue
            mind = Mind(launch.spec.bot_class, game, notes=notes)
            if threaded:
                players.append(bot := ThreadedBot(mind, game, launch.complain))
                threads.start_soon(bot.run)
            else:
                players.append(InlineBot(mind, game, launch.complain))
        await _await_hellos(children, patience_s)
        yield players
        for child in children:
            child.dismiss()
        threads.cancel_scope.cancel()
    for child in children:
        child.report_stderr()


async def _start_child(game: AnyGame, launch: Launch) -> ChildPlayer:
    try:
        tree = await ProcessTree.start(launch.spec.command, launch.folder)
    except OSError as error:
        program = quoted(launch.spec.command[0], 100)
        raise BadInput(
            f"{program} cannot be started ({error.strerror}); a script needs its interpreter"
        ) from error
    child = Child(tree, StderrFile(launch.stderr_path), launch.complain)
    if launch.spec.classic is None:
        return JsonChild(game, child)
    return ClassicChild(game, child, game.classic[launch.spec.classic])


async def _await_hellos(children: Sequence[ChildPlayer], patience_s: float) -> None:
    with trio.move_on_after(patience_s):
        for child in children:
            await child.ready.wait()
    for child in children:
        if not child.ready.is_set():
            child.complain(
                f"has not said hello in {patience_s:g} s; flush each line, "
                "or put classic: before the command of an original contest bot"
            )


def _checked_command(text: str) -> tuple[str, ...]:
    try:
        words = split_command(text)
    except ValueError as error:
        raise BadInput(f"{str(error).lower()}; check its quotes") from error
    if not words:
        raise BadInput("the command is empty")
    if shutil.which(words[0]) is None:
        raise BadInput(_why_not_runnable(words[0], text))
    for word in words[1:2]:
        if word.endswith(_SCRIPT_SUFFIXES) and not word.startswith("-") and not os.path.exists(word):  # noqa: PTH110
            raise BadInput(f"there is no file {quoted(word, 100)}; check the path")
    return tuple(words)


def _why_not_runnable(program: str, command: str) -> str:
    exists = os.path.isfile  # Unlike pathlib, it takes any text.
    if not exists(program) and exists(command):
        return "the path has spaces, so it needs quotes of its own inside the command"
    if not exists(program):
        return f"there is no program {quoted(program, 100)}; check the path, or use house:NAME"
    if program.endswith(".py"):
        return f'it is not executable; write "python {program}", quotes included'
    if os.access(program, os.X_OK):
        return f"a program in this folder is written ./{program}"
    return "it is not executable; put its interpreter first, or run chmod +x on it"


def _name_of(command: Sequence[str]) -> str:
    """Name a bot after its script or program, and the arguments that follow."""
    start = next((i for i, word in enumerate(command) if word.endswith(_SCRIPT_SUFFIXES)), 0)
    words = " ".join(word.replace("\\", "/").rpartition("/")[2] for word in command[start:])
    return tidy_name(words) or "bot"
