"""From an upload to a program that plays: its build in the sandbox, and its trial."""

import io
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import trio
from pathspec import GitIgnoreSpec
from pydantic import Field

from turnyard_adapters.kaggle import PREFIX as KAGGLE
from turnyard_adapters.kaggle.agents import agent_arguments
from turnyard_protocol.model import ClosedModel
from turnyard_rules.errors import BadInput, Unsupported, WorkerLost, error_context, quoted
from turnyard_rules.game import AnyGame
from turnyard_rules.match.creation import MatchPlan
from turnyard_runtime.players.launch import BotSpec, check_protocol, kaggle_file, split_protocol
from turnyard_runtime.players.process_tree import ProcessTree
from turnyard_runtime.players.shell import SH, ShellCommand
from turnyard_server.submissions.archives import Member, file_member, unpack, within_limits, write_archive
from turnyard_server.submissions.languages import MANIFEST, Commands, commands_for, languages_of, name_rank
from turnyard_server.submissions.recipes import TITLE_CHARS_MAX
from turnyard_server.submissions.sandbox import BOT_FOLDER, Sandbox, is_sandbox_failure, verdict_of
from turnyard_server.submissions.settings import SubmissionSettings
from turnyard_server.submissions.toolchains import (
    KAGGLE_HELPER,
    PYTHON,
    Access,
    access_for,
    filled,
    with_engine_of,
)
from turnyard_server.submissions.trial import find_protocol, play_trial

COMMAND_CHARS_MAX = 2000
HEAD_BYTES, TAIL_BYTES = 12 * 1024, 12 * 1024
"""What a log keeps of a compiler's output, and again of a bot's."""

_UNPACKED_AT = (
    946_684_800  # Every uploaded file gets this time, which tells it from those that a build makes.
)
_INTERMEDIATE = GitIgnoreSpec.from_lines(
    [
        *(
            "*.o",
            "*.d",
            "*.gch",
            "*.pch",
            "*.rmeta",
            "*.rlib",
            "CMakeFiles/",
            "CMakeCache.txt",
            "__pycache__/",
        ),
        *("**/target/*/deps/", "**/target/*/build/", "**/target/*/incremental/", ".fingerprint/"),
    ]
)
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ", b"#!")
_LIBRARY_SUFFIXES = frozenset({".so", ".dylib", ".dll"})


class Program(ClosedModel):
    """How to run a build. A team has a hand in it, so it is only ever run in the sandbox or by its author."""

    command: Annotated[str, Field(min_length=1, max_length=COMMAND_CHARS_MAX, pattern=r"^[^\x00]*$")]
    """For sh, in the build's folder."""
    classic: Annotated[str, Field(max_length=40)] | None = None
    """Its classic protocol, or None for JSON."""
    language: Annotated[str, Field(max_length=TITLE_CHARS_MAX)] | None = None
    """The only toolchain that it needs. None stands for any."""


class Build(NamedTuple):
    """What became of an upload. If the bot has failed there is no program, and the log says why."""

    program: Program | None
    archive: bytes
    log: str


class Excerpt:
    """The start and the end of some output, however long it is."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self._size = 0

    def add(self, data: bytes) -> None:
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]
        self._size += len(data)

    def __str__(self) -> str:
        left_out = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{left_out} bytes left out]\n".encode() if left_out else b""
        return (self._head + gap + self._tail).decode(errors="replace").rstrip()


async def build(
    source: bytes, plan: MatchPlan, sandbox: Sandbox, scratch: Path, *, cores: Sequence[int] = ()
) -> Build:
    """Build a canonical archive and play its trial, in a folder under `scratch` that it removes again.

    Raises `WorkerLost` if the machine fails, never for the bot's fault. Cancelling it ends its processes.
    """
    log: list[str] = []
    own = scratch / "build"
    building, playing, stderr = own / "building", own / "playing", own / "stderr.txt"
    try:
        commands = await compile_source(
            source, building, sandbox.settings, sandbox, log, cores, plan.game.name
        )
        run = await trio.to_thread.run_sync(run_command, commands, building)
        archive = await trio.to_thread.run_sync(_pack_build, building, sandbox.settings, log)
        await trio.to_thread.run_sync(unpack, archive, playing)  # The trial plays just what the matches will.
        program = program_for(commands, run, plan.game)
        spec = bot_spec(program, playing, plan.game, sandbox, cores=cores)
        if program.classic is None:
            program = program.model_copy(update={"classic": await find_protocol(spec, plan)})
        log.append(f"Running {filled(run.replace(PYTHON, 'python'), sandbox.settings)}")
        trial = await play_trial(replace(spec, classic=program.classic), plan, stderr)
        log += [*_standard_error(stderr), trial.report]
        return Build(program, archive, _joined(log)) if trial.passed else Build(None, b"", _joined(log))
    except WorkerLost:
        raise
    except (Unsupported, OSError) as error:
        raise WorkerLost(f"a build cannot be run: {error}") from error
    except BadInput as error:
        return Build(None, b"", _joined([*log, f"The build failed: {error}."]))
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(shutil.rmtree, own, True)


def bot_spec(
    program: Program, folder: Path, game: AnyGame, sandbox: Sandbox, *, cores: Sequence[int] = ()
) -> BotSpec:
    """Return the bot that plays an unpacked build in the sandbox."""
    check_protocol(program.classic, game)
    env, readable = with_engine_of(game, _access(program.language, sandbox.settings, playing=True))
    words = words_of(program, sandbox.settings)
    command = sandbox.for_play(words, folder, cores=cores, env=env, readable=readable)
    return BotSpec("bot", command=tuple(command), classic=program.classic, explain_exit=verdict_of)


def words_of(program: Program, settings: SubmissionSettings) -> list[str]:
    """Use a shell only where the command needs one."""
    command = filled(program.command, settings)
    if not (shell := ShellCommand.parse(command, {})).is_needed:
        with suppress(ValueError):  # The shell then says what is wrong with the quotes.
            if words := shlex.split(command):
                return words
    return [SH, "-c", shell.script]


async def compile_source(
    source: bytes,
    folder: Path,
    settings: SubmissionSettings,
    sandbox: Sandbox | None,
    log: list[str],
    cores: Sequence[int] = (),
    game: str = "",
) -> Commands:
    """Unpack an archive and run its build. Raises `BadInput` if that fails; the output is then in `log`."""
    commands = await trio.to_thread.run_sync(commands_for, source, settings, game)
    await trio.to_thread.run_sync(_unpack_as_old, source, folder)
    if commands.main:
        log.append(f"This is a bot in {commands.language}, which starts in {commands.main}.")
    if not commands.build:
        return commands
    script, output = filled(commands.build, settings), Excerpt()
    log.append(f"Building with {script[:COMMAND_CHARS_MAX]}")
    command = ["sh", "-ec", 'exec >&2; eval "$(cat)"']  # On standard input, a script may have any length.
    if sandbox:
        env, readable = _access(None if commands.by_author else commands.language, settings)
        command = sandbox.for_build(command, folder, cores=cores, env=env, readable=readable)
    status = await _run_script(command, script, folder, output)
    log += filter(None, [str(output)])
    verdict = verdict_of(status, str(output)) if sandbox else status and f"it exited with status {status}"
    if verdict:
        raise (WorkerLost if is_sandbox_failure(str(verdict)) else BadInput)(str(verdict))
    return commands


def run_command(commands: Commands, folder: Path) -> str:
    """Return what starts the bot: the recipe's command, or else the program that the build has made."""
    if commands.run is not None:
        return commands.run
    made = [file for file in _files(folder) if _is_new_program(folder / file)]
    made = [file for file in made if not _INTERMEDIATE.match_file(f"{file.parent}/")]
    ranked = sorted((name_rank(file.stem), len(file.parts), file.as_posix()) for file in made)
    advice = f'name it in a {MANIFEST}, as in run = "./MyBot"'
    if not ranked:
        raise BadInput(f"it made no program; {advice}")
    if len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]:
        either = " or ".join(quoted(name, 100) for *_, name in ranked[:2])
        raise BadInput(f"the bot could be {either}; {advice}")
    return shlex.quote(f"./{ranked[0][2]}")


def program_for(commands: Commands, run: str, game: AnyGame) -> Program:
    """Its protocol is the one that `run` names, if any."""
    classic, command = split_protocol(run)
    with error_context("the command that runs the bot"):
        check_protocol(classic, game)
        if run.startswith(KAGGLE):
            command = f"{KAGGLE_HELPER} {shlex.join(agent_arguments(game, kaggle_file(run)))}"
        language = None if commands.by_author else commands.language
        return Program(command=command.strip(), classic=classic, language=language)


def _access(title: str | None, settings: SubmissionSettings, *, playing: bool = False) -> Access:
    languages = (one for name, one in languages_of(settings).items() if title in (None, name))
    return access_for(one for one in languages if not (playing and one.standalone))


def _unpack_as_old(source: bytes, folder: Path) -> None:
    unpack(source, folder)
    for file in _files(folder):
        os.utime(folder / file, (_UNPACKED_AT, _UNPACKED_AT))


async def _run_script(command: Sequence[str], script: str, folder: Path, output: Excerpt) -> int:
    tree = await ProcessTree.start(command, folder)
    process = tree.process
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018

    async def read(stream: trio.abc.ReceiveStream) -> None:
        async for data in stream:
            output.add(bytes(data))

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(read, process.stderr)
            with suppress(trio.BrokenResourceError):
                await process.stdin.send_all(script.encode())
            await process.stdin.aclose()
            status = await process.wait()
            nursery.cancel_scope.relative_deadline = 1  # A compiler's daemon may hold the pipe open.
        return status
    finally:
        await tree.close()


def _files(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder, relative to it, and follow no link."""
    return (Path(parent, name).relative_to(folder) for parent, _, names in os.walk(folder) for name in names)


def _is_new(file: Path) -> bool:
    return file.lstat().st_mtime != _UNPACKED_AT


def _is_new_program(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or not _is_new(file) or not os.access(file, os.X_OK):
        return False
    with file.open("rb") as content:
        return content.read(4).startswith(_PROGRAM_STARTS) and _LIBRARY_SUFFIXES.isdisjoint(file.suffixes)


def _pack_build(folder: Path, settings: SubmissionSettings, log: list[str]) -> bytes:
    """Pack what a build has left. A link becomes a copy, or is left out if it leads outside."""
    outside: list[str] = []
    try:
        members = within_limits(_members(folder.resolve(), Path(), Path(), outside), settings)
    except BadInput as error:
        raise BadInput(f"what it left cannot be kept, since {error}") from error
    if outside:
        log.append(f"Links that lead to no file of the bot are left out, such as {quoted(outside[0], 100)}.")
    return write_archive(members)


def _members(top: Path, folder: Path, shown_as: Path, outside: list[str]) -> Iterator[Member]:
    """Links to folders can make this endless, so `within_limits` must be what reads it."""
    for path in sorted((top / folder).iterdir()):
        name = shown_as / path.name
        if (real := _followed(top, path)) is None or (top / folder).is_relative_to(real):
            outside.append(name.as_posix())
        elif real.is_dir():
            if not _INTERMEDIATE.match_file(f"{name}/"):
                yield Member(f"{file_member(name.as_posix(), real).name}/", 0, io.BytesIO)
                yield from _members(top, real.relative_to(top), name, outside)
        elif real.is_file() and not _is_intermediate(name, real):
            yield file_member(name.as_posix(), real)


def _is_intermediate(name: Path, file: Path) -> bool:
    return _INTERMEDIATE.match_file(name.name) and _is_new(file) and not _is_new_program(file)


def _followed(top: Path, path: Path) -> Path | None:
    """Return where a path leads, as the build saw it, or None if that is not under `top`."""
    if not path.is_symlink():
        return path
    if (target := path.readlink()).is_relative_to(BOT_FOLDER):
        path = top / target.relative_to(BOT_FOLDER)
    with suppress(OSError, RuntimeError):  # It is broken, or a loop.
        if (real := path.resolve(strict=True)).is_relative_to(top):
            return real
    return None


def _standard_error(path: Path) -> list[str]:
    output = Excerpt()
    with suppress(FileNotFoundError):
        output.add(path.read_bytes())  # `StderrFile` has bounded it.
    return [f"The bot's standard error:\n{output}"] if str(output) else []


def _joined(log: Sequence[str]) -> str:
    """Keep a bot's control characters from the terminal of whoever reads the log."""
    return re.sub(r"\x1b\[[0-9;]*[mK]|[\0-\x08\x0b-\x1f\x7f-\x9f]", "", "\n".join(log)) + "\n"
