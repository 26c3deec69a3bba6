"""The `turnyard` command. A command's module is imported only when it runs, so that starting is quick."""

import gc
import io
import linecache
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

_COMMANDS = {
    "demo": ("demo:demo", "Watch house bots play a match on a real server."),
    "play": ("play:play", "Play one match between bots on this machine."),
    "batch": ("batch:batch", "Play many matches, and say which bot is better."),
    "tune": ("tune:tune", "Search for a bot's best parameters, and test them."),
    "losses": ("losses:losses", "Break down a bot's results, and list its worst losses."),
    "league": ("league:app", "Keep every version of a bot, and rate them against each other."),
    "report": ("report:report", "Write a page on a batch, a tuning run or a league, with charts."),
    "view": ("view:view", "Watch a log, an official replay or a folder of them in the browser."),
    "fork": ("play:fork", "Play on from any turn of a log with other bots."),
    "new": ("new:new", "Write a starter bot in Python, JavaScript, C++ or Java."),
    "serve": ("serve:serve", "Host matches for bots that connect over TCP."),
    "connect": ("connect:connect", "Play a bot on a server."),
    "submit": ("submit:submit", "Upload a bot to a server, which builds and plays it."),
    "hash": ("submit:source_hash", "Print the hash that a server records of a bot's files."),
    "token": ("connect:token", "Show the token that proves your name on a server."),
    "fetch": ("fetch:fetch", "Download your team's logs and notes from a server."),
    "contest": ("contest:app", "Run tournaments, and pause, void, replay or ban."),
    "standings": ("standings:standings", "Print or export the standings of a data folder or a bundle."),
    "teams": ("teams:app", "Issue and revoke the tokens of a closed contest."),
    "organiser": ("organiser:app", "Issue the token of the organiser's page, or shut the page."),
    "backup": ("backup:backup", "Copy a server's data folder into one file, even while it runs."),
    "restore": ("backup:restore", "Unpack a backup into a new data folder."),
    "log": ("log:app", "Show, feed, diff, verify, import and export logs."),
    "map": ("games:write_map", "Generate a map file."),
    "games": ("games:games", "List the games, or one game's settings and house bots."),
    "new-game": ("new:new_game", "Write a game of your own, as a package."),
    "check-game": ("new:check_game", "Try a game against the laws that every game must keep."),
    "schema": ("games:schema", "Print the JSON Schema of a game's messages."),
}
_LONG_COMMANDS = ("batch", "tune", "league", "serve")


def build_app(chosen: str | None) -> App:
    app = App(
        name="turnyard",
        help="A server for programming-game contests. Start with `turnyard demo`.",
        version=_version,
        version_flags=() if chosen in _COMMANDS else "--version",
        default_parameter=Parameter(negative=()),
        result_action="return_none",
    )
    for place, (name, (target, summary)) in enumerate(_COMMANDS.items()):
        if name == chosen:  # Its own docstring says more than the summary.
            module, _, attribute = target.partition(":")
            app.command(getattr(import_module(f"{__name__}.{module}"), attribute), name=name)
        else:
            app.command(f"{__name__}.{target}", name=name, help=summary, sort_key=place)
    return app


def main(arguments: list[str] | None = None) -> int:
    """Run a command. A user's mistake is one sentence on standard error and status 2."""
    # Our arrays are small, and a BLAS thread pool would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    own_process, arguments = arguments is None, sys.argv[1:] if arguments is None else arguments
    if own_process:
        _let_output_take_any_text()
    chosen = next(iter(arguments), None)
    if own_process and chosen in _LONG_COMMANDS:
        _say_if_interpreted()
    try:
        with _sparing_the_collector(tidy=chosen in _LONG_COMMANDS) if own_process else nullcontext():
            app = build_app(chosen)
        with _naming_flags(chosen):
            app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        error.verbose = False
        command = " ".join(["turnyard", *(error.command_chain or ())])
        return _refuse(f"{' '.join(str(error).split())} See `{command} --help`.")
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Such as `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        return _explain(error)
    return 0


def _let_output_take_any_text() -> None:
    """Windows redirects output in a code page such as cp1252, which lacks most of the world's letters."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _say_if_interpreted() -> None:
    from turnyard_compiled import why_interpreted

    if reason := why_interpreted():
        print(f"The rules run interpreted, which is many times slower: {reason}.", file=sys.stderr)


@contextmanager
def _sparing_the_collector(*, tidy: bool) -> Iterator[None]:
    """Modules never die, so looking for garbage among them is time lost, now and in each later collection.

    Importing does leave some, and a long command has the time to be `tidy`.
    """
    gc.disable()
    try:
        yield
    finally:
        if tidy:
            linecache.clearcache()  # Pydantic has read the models' sources, for their docstrings.
            gc.collect()
        gc.freeze()
        gc.enable()


def _naming_flags(chosen: str | None) -> AbstractContextManager[None]:
    """Have the library's messages name each parameter by its flag."""
    if chosen not in _COMMANDS:  # So that `turnyard --help` does not load pydantic.
        return nullcontext()
    from turnyard_rules.errors import spelling_parameters

    return spelling_parameters(lambda name: "--" + name.replace("_", "-"))


def _explain(error: Exception) -> int:
    from turnyard_rules.errors import BadInput

    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BadInput):
        return _refuse(str(error))
    if isinstance(error, OSError) and error.strerror:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    raise error


def _refuse(sentence: str) -> int:
    from turnyard_server.cli.text import printable

    print(f"turnyard: {printable(sentence)}", file=sys.stderr)
    return 2


def _version() -> str:
    from importlib.metadata import version

    _say_if_interpreted()
    return version("turnyard")
