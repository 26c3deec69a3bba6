"""The starter kits: their files, and the commands that build and run them.

A kit is a folder of files that every game shares, with a bot for each game under `bots/`.
"""

import os
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from turnyard_protocol.schema import schema_of
from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.game import AnyGame
from turnyard_rules.turn_based import TurnBasedGame
from turnyard_runtime.players.launch import house_bot
from turnyard_runtime.players.process_tree import join_command
from turnyard_server.starter.typescript import declarations

ANY_GAME = "any"
"""The name of the bot for a game that has none of its own."""
TURN_BASED = "turn_based"
"""Likewise for a `TurnBasedGame`, whose views list the legal moves."""

_OPPONENTS = ("greedy", "random")
_BESIDE_PACKAGES = Path(__file__).parents[2]
_GSON = ("gson.jar",) if sys.platform == "win32" else ("gson.jar", "/usr/share/java/gson.jar")


@dataclass(frozen=True)
class Kit:
    """The starter kit of one language."""

    name: str
    title: str
    source: str
    """Its folder under clients/ in a checkout."""
    bot_file: str
    needs: str
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    types_file: str | None = None
    more_ways: str = ""
    """For the README: other ways to play on a server."""
    debugging: str = ""
    """For the README of a download: how to print, and how to mark the replay."""

    @property
    def folder(self) -> Path:
        installed = _BESIDE_PACKAGES / "turnyard_kits" / self.name
        return installed if installed.is_dir() else _BESIDE_PACKAGES.parent / "clients" / self.source

    @property
    def bot_command(self) -> str:
        program, *arguments = self.run
        return join_command([_python() if program == "python" else program, *arguments])

    def bots(self) -> dict[str, Path]:
        """Return the kit's bots by game."""
        return {path.stem: path for path in self.folder.glob(f"bots/*{Path(self.bot_file).suffix}")}

    def bot_for(self, game: AnyGame) -> Path:
        bots = self.bots()
        return bots.get(game.name, bots[TURN_BASED if isinstance(game, TurnBasedGame) else ANY_GAME])

    def files(self, game: AnyGame) -> dict[str, str]:
        """Return the text of each file of a new bot, by name."""
        columns = ", ".join(game.dialect.order_columns)
        order = f"a row of {columns}" if columns else "a JSON value, as the schema describes it"
        bot = self.bot_for(game).read_text("utf-8").replace("{{game}}", game.name).replace("{{order}}", order)
        shared = {path.name: path.read_text("utf-8") for path in self.folder.iterdir() if path.is_file()}
        files = {self.bot_file: bot, **shared, "README.md": self._readme(game)}
        if self.types_file:
            files[self.types_file] = declarations(schema_of(game.title, game.dialect))
        return files

    def commands(self, game: AnyGame) -> list[str]:
        """Return the lines that build the bot and play it here, from its folder."""
        opponents = [self._opponent(game)] * (game.seat_counts[0] - 1)
        play = _turnyard("play", game.name, self.bot_command, *opponents)
        return [join_command(self.build), play] if self.build else [play]

    def _opponent(self, game: AnyGame) -> str:
        return next((f"house:{name}" for name in _OPPONENTS if house_bot(game, name)), self.bot_command)

    def _readme(self, game: AnyGame) -> str:
        commands = "\n".join([*self.commands(game), _turnyard("view", "turnyard-logs")])
        connect = _turnyard("connect", "HOST:PORT", self.bot_command, "--name", "NAME")
        batch = _turnyard("batch", game.name, self.bot_command, self._opponent(game), "--sprt")
        return (
            f"# A bot for {game.title} in {self.title}\n\n"
            f"The strategy is in `{self.bot_file}`. {self.needs}\n\n"
            f"Play a match and watch it:\n\n```sh\n{commands}\n```\n\n"
            f"Play until it is clear which bot is better:\n\n```sh\n{batch}\n```\n\n"
            f"Play on a server:\n\n```sh\n{connect} --game {game.name}\n```\n\n"
            f"{self.more_ways}"
            "What the bot prints is kept in `turnyard-logs`, in a file that ends in `stderr.txt`.\n"
            f"`turnyard schema {game.name}` describes every message.\n"
        )


def _python() -> str:
    """Name the Python that has Turnyard: briefly if the shell would find it, or else in full."""
    found = shutil.which("python")
    return "python" if found and Path(found).parent == Path(sys.executable).parent else sys.executable


def _turnyard(*arguments: str) -> str:
    script = Path(sysconfig.get_path("scripts"), "turnyard")
    return join_command(["turnyard" if shutil.which("turnyard") else str(script), *arguments])


KITS = (
    Kit(
        "python",
        "Python",
        source="python/starter",
        bot_file="bot.py",
        needs="It needs only the Python in which Turnyard is installed.",
        debugging='`print(...)` is safe to use. `self.note("text", unit=ID)`, or with `x=` and `y=`, '
        "marks the replay. `self.time_left_ms()` is the time left for this turn.",
        run=("python", "bot.py"),
        aliases=("py", "python3"),
    ),
    Kit(
        "javascript",
        "JavaScript",
        source="javascript",
        bot_file="bot.js",
        needs="It needs Node.js 18 or later.",
        debugging="`console.log(...)` is safe to use. `match.note({ text, unit })`, or with `x` and `y`, "
        "marks the replay.",
        run=("node", "bot.js"),
        aliases=("js", "node", "typescript", "ts"),
        types_file="protocol.d.ts",
        more_ways="Or play from a browser tab. Serve this folder, and open http://127.0.0.1:8000:\n\n"
        "```console\npython3 -m http.server --bind 127.0.0.1 8000\n```\n\n",
    ),
    Kit(
        "cpp",
        "C++",
        source="cpp",
        bot_file="bot.cpp",
        needs="It needs make, a C++17 compiler and nlohmann/json: install nlohmann-json3-dev (apt) or "
        "nlohmann-json (brew), or copy the folder include/nlohmann of https://github.com/nlohmann/json here.",
        debugging="`std::cout` and `std::cerr` are safe to use, but `printf` breaks the bot's answers. "
        "`match.note_unit(id, text)` and `match.note_square(x, y, text)` mark the replay.",
        build=("make",),
        run=("build/bot",),
        aliases=("c++", "cxx"),
    ),
    Kit(
        "java",
        "Java",
        source="java",
        bot_file="Bot.java",
        needs="It needs JDK 17 and Gson 2.10 or later: install libgoogle-gson-java (apt), or save the jar "
        "that https://github.com/google/gson links to as gson.jar.",
        debugging="`System.out.println(...)` is safe to use. "
        '`match.note(Map.of("text", text, "unit", id))`, or with `"x"` and `"y"`, marks the replay.',
        build=("javac", "-cp", os.pathsep.join((".", *_GSON)), "-d", "build", "Bot.java", "Match.java"),
        run=("java", "-cp", os.pathsep.join(("build", *_GSON)), "Bot"),
    ),
)


def find_kit(language: str) -> Kit:
    for kit in KITS:
        if language.strip().lower() in (kit.name, *kit.aliases):
            return kit
    names = ", ".join(kit.name for kit in KITS)
    raise BadInput(f"there is no kit for {quoted(language)}; choose from {names}")
